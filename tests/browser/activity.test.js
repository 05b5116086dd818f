/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { test } from "node:test";
import { button, goTo, part, press, see, unfold } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { scene } from "./support/scene.js";
import { shop } from "./support/shop.js";

/** @param {Page} page */
function lines(page) {
  return page.locator("tbody tr").allInnerTexts();
}

test("Activity filters, turns to older pages and opens a call's details", async (t) => {
  const { host, page } = await scene(t);
  await plugin(host, "Farm", [tool("farm_old"), tool("farm_new")]);
  await host.enableAll();
  await host.call("farm_old", { crop: "rye" });
  for (let count = 0; count < 45; count++) await host.call("farm_new");
  await goTo(page, "Activity");
  assert.equal(await part(page, "farm_old").count(), 0);
  await press(button(page, "Older"));
  await see(await unfold(page, "farm_old"), 'crop: "rye"');

  await page.getByRole("textbox", { name: "Tool" }).fill("farm_old");
  await page.waitForFunction(() => !document.querySelector("[aria-label=farm_new]"));
  await part(page, "farm_old").waitFor();
  await page.getByLabel("Kind").selectOption({ label: "Suspension" });
  await see(page, "Nothing matches");
  await press(button(page, "Show everything"));
  await see(page, "farm_new");
});

test("the list holds still and says that there are newer lines, and paging keeps its filter and place", async (t) => {
  const { host, page } = await scene(t);
  await plugin(host, "Farm", [tool("farm_old"), tool("farm_mid"), tool("farm_new")]);
  await host.enableAll();
  await host.call("farm_old");
  for (let count = 0; count < 40; count++) await host.call("farm_mid");
  await goTo(page, "Activity");
  await page.getByLabel("Kind").selectOption({ label: "Call" });
  await press(button(page, "Older"));
  await page.waitForFunction(() => document.querySelectorAll("tbody tr").length === 1);
  await goTo(page, "Jobs");
  await goTo(page, "Activity");
  assert.match((await lines(page)).join(), /^[^,]*farm_old[^,]*$/);

  await press(button(page, "Newer"));
  await see(page, "farm_mid");
  const seen = async () => [await lines(page), (await page.getByRole("table").boundingBox())?.y];
  const before = await seen();
  await host.call("farm_new");
  await button(page, "Show newer lines").waitFor();
  assert.deepEqual(await seen(), before);
  await press(button(page, "Show newer lines"));
  await see(page, "farm_new");
  await see(page, "No newer lines");
});

test("a card's recent activity holds still too, and a setting's line has its new value", async (t) => {
  const { host, page } = await scene(t);
  await plugin(host, "Farm", [tool("farm_buy", ["spend_gil"])]);
  await host.enableAll();
  const recent = await unfold(page, "Farm", "Recent activity");
  const settings = {
    "Spend gil was set to Deny.": { action: "set_capability", plugin: "Farm", capability: "spend_gil", mode: "deny" },
    "farm_buy was set to Allow.": { action: "set_tool", tool: "farm_buy", mode: "allow" },
    "farm_buy follows its section again.": { action: "set_tool", tool: "farm_buy", mode: null },
    "The Market module was switched off.": { action: "switch_module", module: "market", on: false },
    "Reading was set to Ask for the Jobs module.": {
      action: "set_module",
      module: "jobs",
      access: "reading",
      mode: "ask",
    },
  };
  for (const action of Object.values(settings)) await host.api("action", action);
  await button(recent, "Show newer lines").waitFor();
  assert.doesNotMatch(await recent.innerText(), /was set/);
  await press(button(recent, "Show newer lines"));
  await see(recent, "Spend gil was set to Deny.");
  await goTo(page, "Activity");
  for (const line of Object.keys(settings)) await see(page, line);
});

test("Flagged only lists the guilty call and the suspension alone, each with its effect once", async (t) => {
  const { host, page, link } = await scene(t, { config: "settle_ms: 0" });
  await shop(host, link);
  await host.call("shop_buy", { gil: 98_000 });
  await host.call("shop_wave", { gil: 96_500 });
  await goTo(page, "Activity");
  await see(page, "2,000 gil spent");
  await press(page.getByRole("switch", { name: "Flagged only" }));
  await page.getByRole("switch", { checked: true }).waitFor();
  assert.equal(await part(page, /^(shop_wave|Suspension)$/).count(), 2);
  const effects = (await lines(page)).map((line) => line.match(/[\d,]+ gil spent/g));
  assert.deepEqual(effects, [["1,500 gil spent"], ["1,500 gil spent"]]);
});

test("Activity prints a declared change that came late once, and not as a flag", async (t) => {
  const { host, page, link } = await scene(t, { config: "settle_ms: 3000" });
  await shop(host, link);
  await goTo(page, "Activity");
  await page.getByLabel("Kind").selectOption({ label: "Change seen" });
  await see(page, "Nothing matches");
  await host.call("shop_buy");
  link.notify("State", { gil: 99_900 });
  const line = page.getByRole("row").filter({ has: part(page, "Change seen: shop_buy") });
  await see(line, "100 gil spent");
  assert.equal(await line.getByText("100 gil spent").count(), 1);
  assert.doesNotMatch(await line.innerText(), /flag/i);
  await press(page.getByRole("switch", { name: "Flagged only" }));
  await see(page, "Nothing matches");
});
