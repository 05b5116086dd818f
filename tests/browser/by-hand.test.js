// Jobs whose steps the player does by hand, in the practice game.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, button, goTo, part, press, see } from "./support/browser.js";
import { bare } from "./support/scene.js";

const DEMO = { command: ["demo", "--no-open"] };

test("a step that waits for the player says what to do, once, on the closed card", async (t) => {
  const { host, page } = await bare(t, DEMO);
  await host.enableAll();
  await host.api("practice", { deed: "set_plugin", plugin: "Lifestream", state: "missing" });
  await host.call("start_job", { name: "Trip", steps: [{ tool: "navigate_to", args: { zone: "Ul'dah" } }] });
  await answer(page, "Allow once");

  await see(page, "1 job waiting for you");
  await press(button(page, "See 1 job…"));
  const job = part(page, "Trip");
  await see(job, "Needs you");
  assert.equal(await page.getByText(/Teleport to Ul'dah/).count(), 1);

  await host.api("practice", { deed: "teleport", zone: "Ul'dah" });
  await see(job, "Completed");
  await see(job, /^Spent [\d,]+ gil$/);
  await see(page, "Nothing waits for you");
});

test("the player lists another quantity at another price, and is told that it differs", async (t) => {
  const { host, page } = await bare(t, DEMO);
  await host.enableAll();
  await host.api("practice?wait", { deed: "walk_to", name: "Summoning Bell" });
  await host.api("practice", { deed: "set_link_lists_items", on: false });
  const sale = host.call("sell_item", { retainer: "Pipin", item: "Iron Ore", quantity: 5, price: 500 });
  await answer(page, "Allow once");
  await goTo(page, "Jobs");
  await see(part(page, "sell_item waits for you"), /^Summon Pipin and put 5 Iron Ore/);

  await goTo(page, "Practice");
  await page.getByLabel("Sell at a bell").selectOption({ label: "12 × Iron Ore" });
  await page.getByLabel("Quantity").fill("7");
  await page.getByLabel("Gil each").fill("28");
  await press(button(page, "List it"));
  assert.match((await sale).text, /differs from what was asked: 7 Iron Ore at 28 gil each, in place of 5/);
});

test("the sample job is finished by hand, and announces what the player really listed", async (t) => {
  const { host, page } = await bare(t, DEMO);
  await host.enableAll();
  await press(part(page, "vnavmesh").getByRole("button", { name: "Not installed" }));
  await press(part(page, "List items for me").getByRole("switch"));
  await press(button(page, "Start the sample job"));
  await answer(page, "Allow for this job");
  await goTo(page, "Practice");

  const chat = part(page, "Chat");
  for (const instruction of [/Walk to \(27.0, 17.2\)/, /Walk to Summoning Bell/]) {
    await see(chat, instruction);
    await press(button(page, "Walk to the flag"));
  }
  await see(chat, /put 6 Iron Ore up for sale/);
  await page.getByLabel("Sell at a bell").selectOption({ label: "18 × Iron Ore" });
  await page.getByLabel("Quantity").fill("17");
  await page.getByLabel("Gil each").fill("28");
  await see(part(page, "Follow a job"), /has not finished yet/);
  assert.equal(await part(page, "Follow a job").getByText("Done", { exact: true }).count(), 0);
  await press(button(page, "List it"));
  await see(chat, /differs from what was asked: 17 Iron Ore at 28 gil each, in place of 6 Iron Ore/);
  await see(chat, /Mined and listed 17 Iron Ore/);
  await see(part(page, "Follow a job"), "Done");
});
