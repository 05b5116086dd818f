import assert from "node:assert/strict";
import { test } from "node:test";
import { button, goTo, open, part, press, see } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { browser, scene } from "./support/scene.js";
import { shop } from "./support/shop.js";

test("the report draws gil, counts it by whom and by job, and leads to what needs the player", async (t) => {
  const { host, page, link } = await scene(t);
  await shop(host, link);
  await goTo(page, "Report");
  await page.getByRole("button", { name: "8 hours", pressed: true }).waitFor();
  await see(part(page, "What needs you now"), "Nothing.");

  const args = { gil: 98_500, items: { 1: { name: "Potion", count: 3 } } };
  await host.call("start_job", { name: "Shopping", steps: [{ tool: "shop_buy", args }] });
  const chart = page.getByRole("img", { name: /^Gil went from 100,000 to 98,500/ });
  assert.notEqual((await chart.locator("polyline").boundingBox())?.height ?? 0, 0);
  await see(part(page, "In total", "Gil"), "Down 1,500");
  await see(part(page, "By whom", "The plugin Shop"), "Items: +3 Potion");
  await see(part(page, "By job", "Shopping"), "Spent 1,500 gil");
  await press(button(page, "Last hour"));
  await see(part(page, "Time not linked"), /\((59 min|1 h 0 min)\)$/);

  await plugin(host, "Farm", [tool("farm_look")]);
  await press(button(part(page, "What needs you now", "Farm"), "Go to its card"));
  await part(page, "Enable this plugin?").waitFor();
});

test("the window opens on the report once, when calls changed something while the player was away", async (t) => {
  const { host, page, link } = await scene(t);
  const firstTab = async () => {
    const other = await open(browser, host);
    const name = await other.getByRole("tab", { selected: true }).innerText();
    await other.context().close();
    return name;
  };
  await shop(host, link);
  await host.call("shop_buy", { gil: 98_500 });
  assert.equal(await firstTab(), "Third-party plugins");

  await goTo(page, "Report");
  await see(page, "Down 1,500");
  await host.stop();
  await host.start();
  assert.equal(await firstTab(), "Report");
  assert.equal(await firstTab(), "Third-party plugins");
});
