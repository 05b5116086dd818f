import assert from "node:assert/strict";
import { test } from "node:test";
import { button, clickTwice, goTo, part, press, see, unfold } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { scene } from "./support/scene.js";

const TOOLS = [tool("farm_look"), tool("farm_buy", ["spend_gil"])];

test("Enable in the notification makes a new plugin's tools callable", async (t) => {
  const { host, page } = await scene(t);
  await see(page, "No plugin has offered tools yet");
  await plugin(host, "Farm", TOOLS);
  const notification = part(page, "New plugin: Farm");
  await see(notification, "Spend gil · high risk");
  assert((await host.call("farm_look")).failed);

  await press(button(notification, "Enable"));
  await see(part(page, "Farm"), "Enabled");
  await notification.waitFor({ state: "detached" });
  assert(!(await host.call("farm_look")).failed);
});

test("Review leads to the card, where Keep disabled holds until the switch is flipped", async (t) => {
  const { host, page } = await scene(t);
  await goTo(page, "Connect");
  await plugin(host, "Farm", TOOLS);
  await press(button(part(page, "New plugin: Farm"), "Review…"));
  const card = part(page, "Farm");
  await see(part(card, "Enable this plugin?"), "farm_buy");

  await press(button(card, "Keep disabled"));
  await see(card, "Disabled");
  assert((await host.call("farm_look")).failed);
  await press(card.getByRole("switch"));
  await see(card, "Enabled");
});

test("a notification's body only opens the card, and closing it decides nothing", async (t) => {
  const { host, page } = await scene(t);
  await plugin(host, "Farm", TOOLS);
  const notification = part(page, "New plugin: Farm");
  await notification.getByRole("heading").click();
  await see(page, "What it may do");
  await press(button(notification, "Decide later"));
  await notification.waitFor({ state: "detached" });
  assert.equal((await host.api("state")).plugins[0].state, "undecided");
});

test("a plugin that grows is asked about the additions alone", async (t) => {
  const { host, page } = await scene(t);
  const farm = await plugin(host, "Farm", TOOLS);
  await host.enableAll();
  await farm.request("RegisterTool", tool("farm_chat", ["chat_send"]));
  await press(button(part(page, "Farm wants to do more"), "Review…"));
  const choice = part(page, "Farm", "It wants to do more than before");
  await see(choice, "farm_chat");
  assert.doesNotMatch(await choice.innerText(), /farm_buy|Spend gil/);
  assert((await host.call("farm_look")).failed);

  await press(button(choice, "Enable"));
  await see(part(page, "Farm"), "Enabled");
  assert(!(await host.call("farm_look")).failed);
});

test("Keep as it was hides the additions alone, until they are enabled on the card", async (t) => {
  const { host, page } = await scene(t);
  const farm = await plugin(host, "Farm", TOOLS);
  await host.enableAll();
  await farm.request("RegisterTool", tool("farm_peek"));
  await press(button(part(page, "Farm wants to do more"), "Keep as it was"));
  const hidden = part(page, "Farm", "1 tool hidden");
  await see(hidden, "farm_peek");
  assert(!(await host.call("farm_look")).failed);
  assert((await host.call("farm_peek")).failed);

  await press(button(hidden, "Enable"));
  await hidden.waitFor({ state: "detached" });
  assert(!(await host.call("farm_peek")).failed);
});

test("a plugin that was kept disabled shows every tool that Enable would turn on", async (t) => {
  const { host, page } = await scene(t);
  const farm = await plugin(host, "Farm", [tool("farm_buy", ["spend_gil"])]);
  const card = part(page, "Farm");
  await press(button(card, "Keep disabled"));
  await see(card, "Its switch turns on:");
  await farm.request("RegisterTool", tool("farm_look"));
  for (const place of [card, part(page, "Farm wants to do more")]) {
    await see(place, /farm_buy, farm_look/);
    await see(place, "Spend gil · high risk");
  }
});

test("many plugins share one notification, and a double click on Enable enables one of them", async (t) => {
  const { host, page } = await scene(t);
  for (const name of ["Aaa", "Bbb", "Ccc", "Ddd", "Eee"]) await plugin(host, name, [tool(name.toLowerCase())]);
  await press(button(part(page, "5 plugins wait for your decision"), "Review…"));
  await page.getByRole("button", { name: "Need you (5)", pressed: true }).waitFor();
  await clickTwice(
    button(part(page, "Aaa"), "Enable"),
    button(part(page, "Bbb"), "Enable"),
    part(page, "4 plugins wait for your decision"),
  );
  await goTo(page, "Jobs");
  const states = (await host.api("state")).plugins.map((/** @type {{ state: string }} */ { state }) => state);
  assert.deepEqual(states.slice(0, 2), ["enabled", "undecided"]);
});

test("a changed description shows old and new until the player has seen it", async (t) => {
  const { host, page } = await scene(t);
  const farm = await plugin(host, "Farm", [tool("farm_look", [], "Looks.")]);
  await host.enableAll();
  await farm.request("RegisterTool", tool("farm_look", [], "Stares."));
  const notice = part(page, "1 tool changed");
  await press(button(notice, "See what changed"));
  await see(part(notice, "Before"), "Looks.");
  await see(part(notice, "Now"), "Stares.");
  await press(button(notice, "Accept the changes"));
  await notice.waitFor({ state: "detached" });
});

test("a section decides its tools, and a tool can be set alone and back", async (t) => {
  const { host, page } = await scene(t);
  await plugin(host, "Farm", [tool("farm_buy", ["spend_gil", "trade_items"])]);
  await host.enableAll();
  const section = await unfold(page, "Farm", "Spend gil");
  const buy = part(section, "farm_buy");
  await see(buy, "Sell or trade items · high risk");
  await press(button(section, "Deny"));
  await buy.getByRole("button", { name: "Deny", pressed: true }).waitFor();
  assert.match((await host.call("farm_buy")).text, /Deny/);

  await press(button(buy, "Allow"));
  await see(section, "1 set alone");
  assert(!(await host.call("farm_buy")).failed);

  await press(button(buy, "Follow its section"));
  await buy.getByRole("button", { name: "Deny", pressed: true }).waitFor();
});

test("Forget asks first, then erases the consent", async (t) => {
  const { host, page } = await scene(t);
  await plugin(host, "Farm", TOOLS);
  await host.enableAll();
  const card = await unfold(page, "Farm");
  await press(button(card, "Forget…"));
  assert(!(await host.call("farm_look")).failed);
  await press(button(card, "Forget it"));
  await card.getByText("Enabled", { exact: true }).waitFor({ state: "detached" });
  assert((await host.call("farm_look")).failed);
});

test("a module is found by search, set and switched off", async (t) => {
  const { host, page } = await scene(t);
  await goTo(page, "Modules");
  await page.getByLabel("Search").fill("get_currencies");
  await part(page, "Plugin tools").waitFor({ state: "detached" });
  const module = part(page, "Game data");
  await press(button(part(module, "get_currencies"), "Deny"));
  await see(module, "Set alone");
  assert.match((await host.call("get_currencies")).text, /Deny/);

  assert(!(await host.call("get_game_status")).failed);
  await press(module.getByRole("switch", { name: "Game data" }));
  await see(module, "Off");
  assert((await host.call("get_game_status")).failed);
});

test("a searched module's choice names all that it sets, and the module's own words are searched", async (t) => {
  const { page } = await scene(t);
  await goTo(page, "Modules");
  await see(part(page, "Navigation", "Changes"), /^Covers: .*Spend gil/);
  await page.getByLabel("Search").fill("get_currencies");
  await see(part(page, "Game data", "Reading"), /^This choice also sets: .*get_inventory/);
  await page.getByLabel("Search").fill("apps that never refresh");
  await part(page, "Game data").waitFor({ state: "detached" });
  await part(page, "Plugin tools").waitFor();
});

test("a plugin that still waits after a restart is counted, although it raises no notification", async (t) => {
  const { host, page } = await scene(t);
  await plugin(host, "Farm", TOOLS);
  await see(page, "New plugin: Farm");
  await host.stop();
  await see(page, "xivmcp is not answering");
  await host.start();
  await plugin(host, "Farm", TOOLS);
  await see(page.getByRole("banner"), "1 plugin waiting");
  await see(page, "Something waits for you");
  assert.match(await page.title(), /^● /);
});
