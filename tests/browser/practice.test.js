// The Practice tab: playing by hand, and the tour.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { answer, button, goTo, part, press, see } from "./support/browser.js";
import { bare } from "./support/scene.js";

const DEMO = { command: ["demo", "--no-open"] };

/**
 * @param {Page} page
 * @param {string} menu
 * @param {string} option
 * @param {string} action
 */
async function choose(page, menu, option, action) {
  await page.getByLabel(menu, { exact: true }).selectOption({ label: option });
  await press(button(page, action));
}

test("choosing from a list does nothing, and Enter sends what is said", async (t) => {
  const { host, page } = await bare(t, DEMO);
  const items = (await host.api("practice")).items;
  for (const list of await part(page, "Be the player").getByRole("combobox").all()) {
    await list.press("ArrowDown");
  }
  await page.getByLabel("Say").fill("Well met");
  await page.getByLabel("Say").press("Enter");
  await see(part(page, "Chat"), /: Well met/);
  const world = await host.api("practice?wait", { deed: "earn", gil: 1 });
  assert.deepEqual([world.items, world.gil, world.position], [items, 100_001, { x: 9.5, y: 11.2 }]);

  await choose(page, "Discard", "1 × Curtana", "Discard one");
  await page.getByRole("button", { name: "Discard one", disabled: true }).waitFor();
  assert.equal(Object.keys((await host.api("practice")).items).length, Object.keys(items).length - 1);
});

test("the player reaches every place, mines, crafts, eats, clears a duty and starts afresh", async (t) => {
  const { page } = await bare(t, DEMO);
  const character = part(page, "Wren Tester");
  const standAt = async (/** @type {string} */ place) => {
    await see(character, place);
    await character.getByText(/^(Loading|On the way)$/).waitFor({ state: "hidden" });
  };
  await page.getByLabel("X", { exact: true }).fill("12");
  await page.getByLabel("Y", { exact: true }).fill("11,5");
  await choose(page, "On foot to", "Limsa Lominsa Upper Decks", "Go");
  await standAt("Limsa Lominsa Upper Decks (12.0, 11.5)");
  await choose(page, "Teleport to", "Western Thanalan, 340 gil", "Teleport");
  await standAt("Western Thanalan (22.8, 16.9)");
  await choose(page, "Walk to", "Mineral Deposit", "Walk there");
  await standAt("Western Thanalan (27.0, 17.2)");
  await press(button(page, "Mine one ore"));
  await see(character, /13 × Iron Ore/);

  await choose(page, "Craft", "Iron Ingot (3 Iron Ore, 1 Fire Shard)", "Craft one");
  await see(character, /1 × Iron Ingot/);
  await character.getByText("Crafting").waitFor({ state: "hidden" });
  await choose(page, "Eat or drink", "5 × Potion", "Use one");
  await see(character, /4 × Potion/);
  await choose(page, "Duty", "Sastasha", "Enter the duty");
  await standAt("Sastasha (11.0, 12.0)");
  await press(button(page, "Fight Denn the Orcatoothed"));
  await see(character, "100,660 gil");
  await press(button(page, "Leave the duty"));
  await standAt("Western Thanalan (27.0, 17.2)");

  await press(button(page, "Start the world afresh…"));
  await press(button(page, "Start afresh"));
  await see(character, "100,000 gil");
});

test("a stop of the tour is done when that thing happened, and stays so over a kill", async (t) => {
  const { host, page } = await bare(t, { ...DEMO, config: "handover_after_secs: 1" });
  const done = async () => {
    const stops = part(page, "See how it works, in two minutes", /./);
    const isDone = page.getByText("Done", { exact: true });
    return stops.filter({ has: isDone }).getByRole("heading").allInnerTexts();
  };
  await host.call("start_job", { name: "Other", steps: [{ tool: "get_position" }] });
  await host.enableAll();
  await press(button(page, "Buy a Potion"));
  await see(part(page, "Be the assistant"), "Went on as a job");
  await see(part(page, "Enable the sample plugins"), "Done");
  assert.deepEqual(await done(), ["Enable the sample plugins"]);

  await answer(page, "Allow once");
  await answer(page, "Allow once");
  await see(part(page, "Answer a question"), "Done");
  await press(button(page, "Ask for a fortune"));
  await answer(page, "Allow once");
  await see(part(page, "Catch a plugin that cheats"), "Done");

  await host.api("action", { action: "lift_suspension", plugin: "LuckyCharm" });
  await host.api("action", { action: "forget", plugin: "OreMiner" });
  await host.api("practice", { deed: "start_afresh" });
  await host.kill();
  rmSync(join(host.folder, "audit.jsonl"));
  await host.start();
  await page.goto(host.link());
  await goTo(page, "Practice");
  await see(part(page, "Catch a plugin that cheats"), "Done");
  assert.deepEqual(await done(), ["Enable the sample plugins", "Answer a question", "Catch a plugin that cheats"]);
});
