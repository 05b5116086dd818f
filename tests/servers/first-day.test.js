// "What do I lack for ten Iron Ingots? Gather it, craft them, look up the price on the market server,
// list them, and tell me what it cost", in `xivmcp demo`: lookups, then one job.

import assert from "node:assert/strict";
import { test } from "node:test";

import { typescript } from "../clients/apps.js";
import { Host, waitFor } from "../clients/host.js";
import { succeeded } from "./results.js";

const PLUGINS = { GatherBuddyRebornBridge: 1, ArtisanBridge: 3, Market: 1 };
/** To Horizon, and back to Limsa Lominsa. */
const TELEPORTS = 340 + 213;

/**
 * Says yes to each question until the job has completed, and gives the tools that were asked about.
 * @param {Host} host
 * @param {() => Promise<any>} getJob
 */
async function answerUntilDone(host, getJob) {
  /** @type {string[]} */
  const asked = [];
  await waitFor("the job's end", async () => {
    const [question] = (await host.api("state")).questions;
    if (question) asked.push((await host.answer(question.answers.includes("job") ? "job" : "once")).tool);
    const job = await getJob();
    assert.match(job.state, /queued|running|completed/, JSON.stringify(job));
    return job.state === "completed";
  });
  return asked;
}

/** @type {(host: Host, app: import("../clients/apps.js").App) => Promise<void>} */
async function tenIronIngots(host, app) {
  /** @type {(tool: string, args: Record<string, unknown>) => Promise<any>} */
  const call = async (tool, args) => succeeded(await app.call(tool, args));
  const wanted = ["gatherbuddy_gather", "artisan_craft", "market_get_price"];
  assert.deepEqual((await app.tools()).filter((tool) => wanted.includes(tool)), []);
  for (const [plugin, tools] of Object.entries(PLUGINS)) await host.enable(plugin, tools);
  assert.equal((await app.tools()).filter((tool) => wanted.includes(tool)).length, wanted.length);

  const [recipe] = (await call("lookup_item", { item: "Iron Ingot", quantity: 10 })).recipes;
  /** @type {{name: string, needed: number, lacking: number}[]} */
  const ingredients = recipe.ingredients;
  const lacking = ingredients.filter((it) => it.lacking > 0);
  assert.deepEqual(lacking.map((it) => [it.name, it.lacking]), [["Iron Ore", 18]]);
  const [retainer] = (await call("get_retainers", {})).retainers;
  const gilBefore = (await host.api("practice")).gil;

  const sale = { retainer: retainer.name, item: "Iron Ingot", quantity: "{{craft.crafted}}", price: "{{market.price}}" };
  const steps = [
    ...lacking.map(({ name, needed }) => ({ tool: "gatherbuddy_gather", args: { item: name, count: needed } })),
    { id: "craft", tool: "artisan_craft", args: { item: "Iron Ingot", count: recipe.crafts } },
    { id: "market", tool: "market_get_price", args: { item: "Iron Ingot" } },
    { tool: "navigate_to", args: { destination: "summoning_bell" } },
    { tool: "sell_item", args: sale },
  ];
  const { id } = (await call("start_job", { name: "Ten Iron Ingots", steps })).job;
  const asked = await answerUntilDone(host, async () => (await call("get_job", { id })).job);
  // Gathering may destroy items, so its answer is for that step alone. The next covers the rest of the job.
  assert.deepEqual(asked, ["gatherbuddy_gather", "artisan_craft"]);

  const { listings, gil } = await host.api("practice");
  assert.deepEqual(listings, [{ item: "Iron Ingot", quantity: 10, price: 68, hq: false }]);
  assert.equal(gilBefore - gil, TELEPORTS);
  /** @type {{jobs: any[], spent: object, needsYou: string[]}} */
  const report = await call("get_report", {});
  assert.deepEqual(report.jobs.find((job) => job.id === id).spent, { gil: TELEPORTS });
  assert.deepEqual(report.spent, { gil: TELEPORTS });
  assert.deepEqual(report.needsYou, []);
  assert.doesNotMatch(host.read("audit.jsonl"), /"flagged":true/);
}

test("ten Iron Ingots are gathered for, crafted, priced and listed, and the report gives the cost", async () => {
  await Host.run(["demo", "--no-open"], async (host) => {
    const app = await typescript(host, "http");
    try {
      await tenIronIngots(host, app);
    } finally {
      await app.close();
    }
  });
});
