// Forms and keys: Enter, double clicks, the focus, and Back.

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, goTo, part, press, see, unfold } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { scene } from "./support/scene.js";

const GRANTS = "Remembered answers and spending approvals";

/** @param {import("node:test").TestContext} t */
async function atGrants(t) {
  const { host, page, link } = await scene(t);
  link.notify("State", { characterName: "Mira Tidewalker" });
  const farm = await plugin(host, "Farm", [tool("farm_buy", ["spend_gil"])]);
  await host.enableAll();
  return { host, page, link, farm, grants: await unfold(page, "Farm", GRANTS) };
}

test("the keyboard alone gives one approval, and keeps its place", async (t) => {
  const { host, page, grants } = await atGrants(t);
  await button(grants, "Give a spending approval…").click({ trial: true });
  await button(grants, "Give a spending approval…").press("Enter");
  await grants.locator("input:focus").waitFor();
  host.stall(true);
  await page.keyboard.type("2500\n\n");
  host.stall(false);
  await see(part(grants, "Up to 2,500 gil"), /^For the assistant, on Mira Tidewalker, with farm_buy/);
  await grants.and(page.locator(":focus")).waitFor();
  await see(await unfold(page, "Farm", "Recent activity"), /^Approved for the assistant: up to 2,500 gil .* on Mira/);
  assert.equal((await host.api("state")).spending.length, 1);
});

test("Enter submits a row's field, which is then empty and still has the focus", async (t) => {
  const { page } = await scene(t);
  await goTo(page, "Limits");
  const field = page.getByLabel("Keep at least");
  await field.pressSequentially("700\n");
  await see(part(page, "Gil floor"), "700 gil");
  assert.equal(await field.and(page.locator(":focus")).inputValue(), "");
});

test("a double click acts once, also when the host answers between its halves", async (t) => {
  const { host, page } = await scene(t);
  await host.call("save_job", { name: "Look", steps: [{ tool: "get_game_status" }] });
  await goTo(page, "Jobs");
  const run = button(await unfold(page, "Saved jobs"), "Run");
  await press(run);
  await see(page, "Completed");
  await run.dispatchEvent("click", { detail: 2 });
  await goTo(page, "Limits");
  assert.equal((await host.api("state")).jobs.length, 1);
});

test("a card shows an approval for any tool, and the calls that spend under it", async (t) => {
  const { host, page, link, farm, grants } = await atGrants(t);
  await host.api("action", {
    action: "approve_spending",
    owner: "assistant",
    currency: "gil",
    amount: 5000,
    minutes: 5,
  });
  farm.handlers.Invoke = () => {
    link.notify("State", { gil: 98_800 });
    return { result: {} };
  };
  await host.call("farm_buy");
  await see(part(grants, "Up to 5,000 gil"), "1,200 spent");
  await see(await unfold(page, "Farm", "Recent activity"), "Under a spending approval");
});

test("Back and Forward go between the places that the player went to", async (t) => {
  const { host, page } = await scene(t);
  await goTo(page, "Modules");
  await page.getByLabel("Search").fill("e");
  await see(page, "get_inventory");
  await page.getByRole("tabpanel").evaluate((panel) => panel.scrollTo(0, 300));
  await goTo(page, "Limits");

  await page.goBack();
  await see(page, "get_inventory");
  assert.equal(await page.getByRole("tabpanel").evaluate((panel) => panel.scrollTop), 300);
  await page.goBack();
  await see(page, "No plugin has offered tools yet");
  await page.goForward();
  await see(page, "get_inventory");
  assert.equal(page.url(), host.addresses.windowUrl);
});
