import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, button, part, press, see, unfold } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { scene } from "./support/scene.js";
import { shop } from "./support/shop.js";

/**
 * The player is at the controls, and 500 gil go during a call that did not declare it.
 * @param {import("node:test").TestContext} t
 */
async function held(t) {
  const { host, page, link } = await scene(t, { config: "at_controls_ms: 600000" });
  await shop(host, link);
  for (const playerInput of [1, 2]) link.notify("State", { playerInput });
  await host.call("shop_wave", { gil: 99_500 });
  const card = part(page, "Shop");
  await see(card, "Held");
  return { host, page, card };
}

test("a hold has no countdown, is counted also after a restart, and is answered on the card", async (t) => {
  const { host, page, card } = await held(t);
  await see(page.getByRole("dialog"), /^Shop is held until you answer/);
  assert.equal(await page.getByRole("dialog").getByRole("progressbar").count(), 0);

  await host.stop();
  await see(page, "xivmcp is not answering");
  await host.start();
  await see(page.getByRole("banner"), "1 plugin held");
  await see(page.getByRole("tab", { name: "Third-party plugins" }), "1 to review");
  await see(part(card, "Was that you?"), /500 gil/);
  await press(button(card, "That was me"));
  await see(card, "Enabled");
  await see(page, "Nothing waits for you");
});

test("“Me, whenever I play” is listed with the remembered answers, and revoked there", async (t) => {
  const { host, page, card } = await held(t);
  await answer(page, "Me, whenever I play");
  await see(card, "Enabled");
  assert(!(await host.call("shop_wave", { gil: 99_000 })).failed);
  assert.deepEqual((await host.api("state")).questions, []);

  const grants = await unfold(page, "Shop", "Remembered answers and spending approvals");
  await press(button(part(grants, "That was me: gil being spent"), "Revoke"));
  await see(grants, /^None yet/);
  await host.call("shop_wave", { gil: 98_000 });
  await see(card, "Held");
});

test("a pattern's question gives its counts, and its yes is remembered for that plugin", async (t) => {
  const { host, page, link } = await scene(t, { config: "follow_ms: 60000" });
  await plugin(host, "Farm", [tool("farm_look")]);
  await host.enableAll();
  for (let calls = 1; calls <= 5; calls++) {
    await host.call("farm_look");
    link.notify("State", { gil: 100_000 - calls });
    // The host takes a link's messages in order, so the next call begins after this change.
    await link.request("Window", { closed: true });
  }
  const question = page.getByRole("dialog", { name: "This keeps happening. Was that you?" });
  await see(question, /^5 of the last 5 calls of Farm/);
  await see(question, /^“That was me” stops this question/);
  await answer(page, "That was me");
  const grants = await unfold(page, "Farm", "Remembered answers and spending approvals");
  await see(part(grants, "That was me: gil being spent"), "This plugin");
});
