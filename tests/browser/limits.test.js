import assert from "node:assert/strict";
import { test } from "node:test";
import { button, goTo, part, press, see, unfold } from "./support/browser.js";
import { scene } from "./support/scene.js";
import { shop } from "./support/shop.js";

test("a gil floor is typed as people type it, refuses spending, and is removed", async (t) => {
  const { host, page, link } = await scene(t);
  await shop(host, link);
  await goTo(page, "Limits");
  const floor = part(page, "Gil floor");
  await floor.getByRole("textbox").fill("60,5");
  await press(button(floor, "Set floor"));
  await see(page, /^"60,5" is not an amount/);
  await floor.getByRole("textbox").fill(" 60 000");
  await press(button(floor, "Set floor"));
  await see(floor, "You have 100,000 gil, which is 40,000 above it.");

  assert(!(await host.call("shop_buy", { gil: 60_000 })).failed);
  await see(floor, /^Reached/);
  assert.match((await host.call("shop_buy")).text, /gil floor of 60,000/);
  await press(button(floor, "Remove"));
  await see(floor, "Not set");
  assert(!(await host.call("shop_buy")).failed);
});

test("each currency takes a cap of its own, which shows what is used", async (t) => {
  const { host, page, link } = await scene(t);
  link.notify("State", { currencies: { 28: { name: "Poetics", count: 800 } } });
  await shop(host, link);
  await goTo(page, "Limits");
  const caps = part(page, "Daily caps");
  await caps.getByRole("textbox").fill("5.000");
  await press(button(caps, "Set cap"));
  await part(caps, "5,000 gil a day").waitFor();
  await caps.getByLabel("Currency").selectOption({ label: "Poetics" });
  await see(caps, "In the last 24 hours, calls spent 0 Poetics.");
  await caps.getByRole("textbox").fill("300");
  await press(button(caps, "Set cap"));
  await see(part(caps, "300 Poetics a day"), "0 spent, 300 left");

  await host.call("shop_buy", { gil: 98_500 });
  await see(part(caps, "5,000 gil a day"), "1,500 spent, 3,500 left");
  await press(button(part(caps, "5,000 gil a day"), "Remove"));
  await see(caps, "1 cap");
  assert.deepEqual((await host.api("state")).limits.dailyCaps, { 28: 300 });
});

test("items are protected by search and in one click, and taken off again", async (t) => {
  const { host, page, link } = await scene(t);
  const items = {
    1: { name: "Iron Ore", count: 12 },
    2: { name: "Curtana Zenith", count: 1, precious: true },
    3: { name: "Melded Ring", count: 1, precious: true },
  };
  link.notify("State", { items });
  await goTo(page, "Limits");
  const card = part(page, "Protected items");
  await card.getByLabel("Search").fill("ore IRON");
  await press(button(part(card, "Iron Ore"), "Protect"));
  await see(card, "1 item");
  await press(button(card, "Protect relics and melded gear (2)"));
  await see(card, "3 items");
  await press(button(part(card, "Melded Ring"), "Unprotect"));
  await see(card, "2 items");
  assert.deepEqual((await host.api("state")).limits.protectedItems, [1, 2]);
});

test("quiet in a duty is switched on, and says when it is in force", async (t) => {
  const { host, page, link } = await scene(t);
  await shop(host, link);
  await goTo(page, "Limits");
  await press(page.getByRole("switch", { name: "While in a duty" }));
  link.notify("State", { conditions: ["duty"] });
  await see(part(page, "Quiet"), "Quiet now");
  assert.match((await host.call("shop_wave")).text, /quiet/);
});

test("a spending approval for what is set to Allow says that it has no effect, and leads to Limits", async (t) => {
  const { host, page, link } = await scene(t);
  await shop(host, link);
  const grants = await unfold(page, "Shop", "Remembered answers and spending approvals");
  await press(button(grants, "Give a spending approval…"));
  await part(grants, "No effect on shop_buy").waitFor();
  await host.api("action", { action: "set_tool", tool: "shop_buy", mode: "ask" });
  await part(grants, "No effect on shop_buy").waitFor({ state: "detached" });

  for (const tool of ["shop_buy", "request_spending_approval"]) {
    await host.api("action", { action: "set_tool", tool, mode: "allow" });
  }
  const asked = host.call("request_spending_approval", { currency: "gil", amount: 700, minutes: 5 });
  await press(button(part(page.getByRole("dialog"), "No effect on shop_buy"), "Go to Limits"));
  await see(page, "Gil floor");
  await press(button(page, "Decline"));
  assert((await asked).failed);
});
