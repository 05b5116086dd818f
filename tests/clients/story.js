// A first evening with `xivmcp demo`, through one official client.
//
//   node story.js typescript http|stdio
//   node story.js python http|stdio VERSION

import assert from "node:assert/strict";

import { python, typescript } from "./apps.js";
import { Host, waitFor } from "./host.js";

/** @typedef {(host: Host, app: import("./apps.js").App) => Promise<void>} Chapter */

/** @type {(result: any) => any} */
function succeeded(result) {
  assert.ok(!result.isError, JSON.stringify(result));
  return result.structuredContent;
}

/** @type {(result: any, words: RegExp) => void} */
function refused(result, words) {
  assert.ok(result.isError, JSON.stringify(result));
  assert.match(result.content[0].text, words);
}

/** @type {Chapter} */
async function toolsAppearOnceEnabled(host, app) {
  await waitFor("the sample", async () => (await host.card("HelloMcp"))?.tools.length === 3);
  assert.ok(!(await app.tools()).includes("hello_buy"));
  refused(await app.call("hello_character", {}), /enable/i);
  app.heard.listChanged = false;
  await host.enable("HelloMcp", 3);
  await waitFor("word of the new tools", () => app.heard.listChanged);
  assert.ok((await app.tools()).includes("hello_buy"));
}

/** @type {Chapter} */
async function aCallAsksAndChangesTheGame(host, app) {
  const before = (await host.api("practice")).gil;
  const call = app.call("hello_buy", { item: "Potion", quantity: "2" });
  assert.deepEqual((await host.answer("once")).args, { item: "Potion", quantity: 2 });
  assert.match((await host.answer("once")).summary, /Buy 2 × Potion/);
  const { cost } = succeeded(await call).result;
  assert.ok(cost > 0);
  assert.equal((await host.api("practice")).gil, before - cost);
}

/** @type {Chapter} */
async function anUndeclaredSpendSuspendsUntilLifted(host, app) {
  const plugin = "LuckyCharm";
  await host.enable(plugin, 1);
  await Promise.all([app.call("lucky_fortune", {}), host.answer("once")]);
  await waitFor("the suspension", async () => (await host.card(plugin)).state === "suspended");
  await waitFor("the chat line", async () => {
    /** @type {{text: string}[]} */
    const chat = (await host.api("practice")).chat;
    return chat.some(({ text }) => /Lucky ?Charm/.test(text) && /suspended/.test(text));
  });
  refused(await app.call("lucky_fortune", {}), /suspended/);
  await host.api("action", { action: "lift_suspension", plugin });
  assert.equal((await host.card(plugin)).state, "enabled");
}

/** @type {Chapter} */
async function aLongCallReportsProgress(host, app) {
  await host.enable("OreMiner", 1);
  await host.api("action", { action: "set_tool", tool: "navigate_to", mode: "allow" });
  await host.api("action", { action: "set_tool", tool: "miner_mine", mode: "allow" });
  succeeded(await app.call("navigate_to", DEPOSIT));
  assert.equal(succeeded(await app.call("miner_mine", { count: 2 })).result.count, 2);
  assert.ok(app.heard.progress.some((line) => line.includes("Mined 1 of 2")));
}

/** @type {Chapter} */
async function aJobPassesResultsFromStepToStep(host, app) {
  const sale = { retainer: "Pipin", item: "{{mine.item}}", quantity: "{{mine.count}}" };
  const steps = [
    { tool: "navigate_to", args: DEPOSIT },
    { id: "mine", tool: "miner_mine", args: { count: 3 } },
    { tool: "navigate_to", args: { destination: "summoning_bell" } },
    { tool: "sell_item", args: sale },
    { tool: "hello_announce", args: { text: "Listed {{mine.count}} {{mine.item}}." } },
  ];
  const { id } = succeeded(await app.call("start_job", { name: "Mine and sell", steps })).job;
  assert.equal((await host.answer("job")).tool, "sell_item");
  await waitFor("the job's end", async () => {
    const { job } = succeeded(await app.call("get_job", { id, wait_seconds: 5 }));
    assert.match(job.state, /running|completed/, JSON.stringify(job));
    return job.state === "completed";
  });
  const { listings, chat } = await host.api("practice");
  assert.deepEqual([listings[0].item, listings[0].quantity], ["Iron Ore", 3]);
  assert.match(JSON.stringify(chat), /Listed 3 Iron Ore\./);
}

/** @type {Chapter} */
async function theLogTellsAllOfIt(host) {
  const lines = host.read("audit.jsonl").split("\n").map((line) => JSON.parse(line));
  /** @type {[string, Record<string, unknown>][]} */
  const story = [
    ["HelloMcp", { kind: "registration" }],
    ["HelloMcp", { kind: "consent" }],
    ["LuckyCharm", { kind: "suspension" }],
    ["LuckyCharm", { kind: "call", outcome: "refused" }],
    ["LuckyCharm", { kind: "lift" }],
    ["HelloMcp", { kind: "answer", tool: "hello_buy" }],
    ["HelloMcp", { kind: "intent", tool: "hello_buy" }],
    ["HelloMcp", { kind: "call", tool: "hello_buy", outcome: "ok" }],
  ];
  let seq = -1;
  for (const [plugin, fields] of story) {
    const wanted = Object.entries({ plugin, ...fields });
    const next = lines.find((line) => line.seq > seq && wanted.every(([k, v]) => line[k] === v));
    seq = next?.seq ?? assert.fail(`no line after ${seq} has ${JSON.stringify(wanted)}`);
  }
  const flagged = lines.filter((line) => line.flagged);
  assert.deepEqual(new Set(flagged.map((line) => line.plugin)), new Set(["LuckyCharm"]));
  assert.match(JSON.stringify(flagged), /500 gil spent/);
  assert.equal(host.cli(["audit", "verify"]).status, 0);
}

const DEPOSIT = { zone: "Western Thanalan", x: 27, y: 17.2 };
const [language, transport, version] = process.argv.slice(2);

await Host.run(["demo", "--no-open"], async (host) => {
  const app = await (language === "python" ? python : typescript)(host, transport, version);
  try {
    // The spend comes first: while a purchase is still watched, that would explain it.
    for (const chapter of [
      toolsAppearOnceEnabled,
      anUndeclaredSpendSuspendsUntilLifted,
      aCallAsksAndChangesTheGame,
      aLongCallReportsProgress,
      aJobPassesResultsFromStepToStep,
      theLogTellsAllOfIt,
    ]) {
      await chapter(host, app);
      console.log(`ok ${chapter.name}`);
    }
  } finally {
    await app.close();
  }
});
