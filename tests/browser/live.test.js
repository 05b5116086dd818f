import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, button, goTo, part, press, see, unfold } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { bare, scene } from "./support/scene.js";

test("a live update keeps the scroll, the focus, what is typed and what is open", async (t) => {
  const { host, page } = await scene(t);
  for (let number = 0; number < 9; number++) await plugin(host, `Farm${number}`, [tool(`farm_${number}`)]);
  await host.enableAll();
  await unfold(page, "Farm1", "Reading");
  const search = page.getByLabel("Search");
  await search.pressSequentially("fam");
  await part(page, "Farm8").waitFor({ state: "detached" });
  await search.press("ArrowLeft");
  await search.press("r");
  await part(page, "Farm8").waitFor();
  await page.getByRole("tabpanel").evaluate((main) => main.scrollTo(0, 40));

  await plugin(host, "Farm9", [tool("farm_9")]);
  await part(page, "Farm9").waitFor();
  assert.equal(await page.getByRole("tabpanel").evaluate((main) => main.scrollTop), 40);
  await page.keyboard.type("X");
  assert.equal(await search.inputValue(), "farXm");
  await page.keyboard.press("Backspace");
  await see(part(page, "Farm1", "Reading"), "farm_1");
});

test("the keyboard alone changes tabs and sets a permission", async (t) => {
  const { host, page } = await scene(t);
  await page.getByRole("tab", { selected: true }).focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await see(page, "Game data");
  // Past the search, the module's switch, the fold, Allow and Ask.
  for (let stop = 0; stop < 6; stop++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.locator(":focus[aria-pressed=true]").waitFor();
  assert.match((await host.call("get_game_status")).text, /Deny/);
});

test("the window says when the host is gone, and comes back signed in where it was", async (t) => {
  const { host, page } = await scene(t);
  await goTo(page, "Jobs");
  await host.kill();
  await see(page, "xivmcp is not answering");
  await host.start();
  await see(page, "No jobs yet");
  await see(page, "Game not connected");
});

test("more tabs than a browser has connections all stay live", async (t) => {
  const { host, page } = await scene(t);
  const tabs = [];
  for (let count = 0; count < 7; count++) {
    tabs.push(await page.context().newPage());
    await tabs[count].goto(host.addresses.windowUrl);
  }
  await page.close();
  await host.api("action", { action: "stop_all" });
  for (const tab of tabs) await see(tab, "Everything is stopped");
});

test("the demo's tour shows a newcomer consent, a question, a suspension and a job", async (t) => {
  // The purchase, while it is still watched, would explain the gil that the fortune costs.
  const { page } = await bare(t, { command: ["demo", "--no-open"], config: "settle_ms: 200" });
  await see(page.getByRole("banner"), /^Practice game/);
  await press(button(page, "Look at them"));
  for (const name of ["Hello MCP", "Lucky Charm", "Ore Miner"]) {
    await press(button(part(page, name), "Enable"));
  }
  await goTo(page, "Practice");
  await see(part(page, "Enable the sample plugins"), "Done");

  await press(button(page, "Buy a Potion"));
  await answer(page, "Allow once");
  await see(page.getByRole("dialog"), /Buy 1 × Potion/);
  await answer(page, "Allow once");
  await see(part(page, "Answer a question"), "Done");

  await press(button(page, "Ask for a fortune"));
  await answer(page, "Allow once");
  await press(button(page, "See why"));
  await press(button(page, "Lift suspension"));
  await see(part(page, "Lucky Charm"), "Enabled");

  await goTo(page, "Practice");
  await press(button(page, "Start the sample job"));
  await answer(page, "Allow for this job");
  await page.getByText("Completed").waitFor({ timeout: 120_000 });
});

test("the tour's cheat is held, not suspended, when the player has just played", async (t) => {
  const { host, page } = await bare(t, { command: ["demo", "--no-open"] });
  await host.enableAll();
  await press(page.getByRole("switch", { name: "Stay in PvP" }));
  await page.getByRole("switch", { name: "Stay in PvP", checked: true }).waitFor();

  await press(button(page, "Ask for a fortune"));
  await answer(page, "Allow once");
  const stop = part(page, "Catch a plugin that cheats");
  await see(stop, /^Lucky Charm is held/);
  await see(stop, "Done");
  await answer(page, "Not me: suspend it");
  await see(stop, "Lucky Charm is suspended.");
});

test("in the demo the player acts, and calls any tool as the assistant", async (t) => {
  const { page } = await bare(t, { command: ["demo", "--no-open"] });
  await press(button(page, "Spend 1,000 gil"));
  await see(page, "99,000 gil");
  await page.getByLabel("Say").fill("Well met");
  await press(button(page, "Send"));
  await see(part(page, "Chat"), /: Well met/);

  const caller = part(page, "Be the assistant");
  await caller.getByLabel("Tool", { exact: true }).selectOption({ label: "get_currencies" });
  await caller.getByRole("textbox").fill("{oops");
  await press(button(caller, "Call it"));
  await see(page, /^The arguments are not JSON/);
  await caller.getByRole("textbox").fill("");
  await press(button(caller, "Call it"));
  await see(part(caller, "get_currencies"), /99000/);
});
