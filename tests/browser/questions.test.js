import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, button, clickTwice, goTo, part, press, see, unfold } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { scene } from "./support/scene.js";

/**
 * @param {import("node:test").TestContext} t
 * @param {string} [config]
 */
async function farm(t, config) {
  const { host, page, link } = await scene(t, { config });
  const tools = [tool("farm_buy", ["spend_gil"]), tool("farm_bin", ["discard_items"]), tool("farm_wave", ["game_ui"])];
  const peer = await plugin(host, "Farm", tools);
  await host.enableAll();
  return { host, page, link, peer, question: page.getByRole("dialog") };
}

test("a question shows who asks, the risk, the very arguments and the time left, on any tab", async (t) => {
  const { host, page, question } = await farm(t);
  await goTo(page, "Connect");
  const call = host.call("farm_buy", { item: "Potion\u202e", count: 3 });
  await see(question, "The assistant wants to run farm_buy");
  await see(question, "Spend gil · high risk");
  await see(question, /^Declines by itself in 1:\d\d$/);
  assert.equal(await question.locator("pre").innerText(), 'item: "Potion\\u202e"\ncount: 3');
  await answer(page, "Allow once");
  assert(!(await call).failed);

  const again = host.call("farm_buy");
  await answer(page, "Decline");
  assert((await again).failed);
});

for (const [label, listed] of [
  ["Allow for this session", "This session"],
  ["Always allow", "Always"],
]) {
  test(`“${label}” is remembered, listed on the card and revoked there`, async (t) => {
    const { host, page } = await farm(t);
    await Promise.all([host.call("farm_buy"), answer(page, label)]);
    assert(!(await host.call("farm_buy")).failed);

    const grants = await unfold(page, "Farm", "Remembered answers and spending approvals");
    await see(part(grants, "farm_buy"), listed);
    await press(button(grants, "Revoke"));
    await see(grants, /^None yet/);
    const [call] = await Promise.all([host.call("farm_buy"), answer(page, "Decline")]);
    assert(call.failed);
  });
}

test("destroying items offers only once and decline", async (t) => {
  const { host, page, question } = await farm(t);
  const call = host.call("farm_bin");
  await see(question, "Destroy items · critical risk");
  assert.deepEqual(await question.getByRole("button").allInnerTexts(), ["Allow once", "Decline"]);
  await Promise.all([call, answer(page, "Decline")]);
});

test("“Allow for this job” approves the later steps that the question lists", async (t) => {
  const { host, page, question } = await farm(t);
  const steps = [{ tool: "farm_wave" }, { tool: "farm_buy", args: { item: "Ether" } }];
  await host.call("start_job", { name: "Shopping", steps });
  await see(part(question, "farm_buy"), 'item: "Ether"');
  await answer(page, "Allow for this job");
  await goTo(page, "Jobs");
  await see(part(page, "Shopping"), "Completed");
});

test("a spending approval is asked for by the assistant, or given on the card", async (t) => {
  const { host, page, question } = await farm(t);
  await host.api("action", { action: "set_tool", tool: "request_spending_approval", mode: "allow" });
  const asked = host.call("request_spending_approval", {
    currency: "gil",
    amount: 700,
    minutes: 5,
    tools: ["farm_buy"],
  });
  await see(question, /700 gil/);
  await answer(page, "Approve");
  assert(!(await asked).failed);
  const grants = await unfold(page, "Farm", "Remembered answers and spending approvals");
  await press(button(part(grants, "Up to 700 gil"), "Revoke"));

  await press(button(grants, "Give a spending approval…"));
  await grants.getByRole("textbox", { name: "Up to" }).fill("lots");
  await press(button(grants, "Give approval"));
  await see(page, /"lots" is not an amount/);
  await grants.getByRole("textbox", { name: "Up to" }).fill("2,500");
  await press(button(grants, "Give approval"));
  await part(grants, "Up to 2,500 gil").waitFor();
  assert(!(await host.call("farm_buy")).failed);
});

test("“Was that you?” takes each of its three answers", async (t) => {
  const { host, page, link, peer, question } = await farm(t, "long_call_secs: 1");
  await host.api("action", { action: "set_tool", tool: "farm_wave", mode: "allow" });
  const { promise: invoked, resolve } = Promise.withResolvers();
  peer.handlers.Invoke = () => {
    resolve(null);
    return { pending: true };
  };
  await host.call("start_job", { name: "Waving", steps: [{ tool: "farm_wave" }] });
  await invoked;

  link.notify("State", { gil: 99_500 });
  await see(question, "Was that you?");
  await see(question, /500 gil/);
  await answer(page, "That was me");
  link.notify("State", { gil: 99_000 });
  await answer(page, "Me, all through this call");
  link.notify("State", { gil: 98_000, chatSent: 1 });
  await see(question, /chat/i);
  await see(part(page, "Farm"), "Enabled");
  await answer(page, "Not me: suspend it");
  await see(part(page, "Farm"), "Suspended");
});

test("no question slides under the pointer in place of another", async (t) => {
  const { host, page, question } = await farm(t);
  const withdrawal = new AbortController();
  const first = host.call("farm_wave", {}, withdrawal.signal).catch(() => "withdrawn");
  await button(question, "Allow once").hover();
  const second = host.call("farm_buy");
  await see(question, "Question 1 of 2");
  await see(question, "The assistant wants to run farm_wave");

  withdrawal.abort();
  assert.equal(await first, "withdrawn");
  await see(question, "That question is gone");

  await clickTwice(button(question, "Show the next question"), button(question, "Allow once"));
  await answer(page, "Decline");
  assert((await second).failed);
});
