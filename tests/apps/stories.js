// What the model behind a real app is given by `xivmcp demo`.
//
//   node stories.js claude-code|codex|codex-functions relay|http|late-host

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Host, XIVMCP, waitFor } from "../clients/host.js";
import { APPS } from "./apps.js";
import { Session, cleanEnv } from "./session.js";

const DEMO = ["demo", "--no-open"];
const app = APPS[process.argv[2]];
const home = mkdtempSync(join(tmpdir(), "xivmcp-"));
const dataDir = join(home, "the game's data");

/** @param {string[]} flags */
function connect(...flags) {
  execFileSync(XIVMCP, ["connect", app.id, "--data-dir", dataDir, ...flags], { env: cleanEnv(home), stdio: "pipe" });
}

/**
 * The tools that the host lists, asked directly.
 * @param {Host} host
 * @returns {Promise<string[]>}
 */
async function listedBy(host) {
  const response = await fetch(host.ready.mcpUrl, {
    method: "POST",
    headers: { ...host.headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  });
  const { result } = /** @type {any} */ (await response.json());
  return result.tools.map((/** @type {any} */ tool) => tool.name);
}

/** @param {string} result What the model got from `hello_character`. */
function assertMarked(result) {
  assert.match(result, /Limsa Lominsa/);
  assert.match(result, /"notice":"[^"]*HelloMcp[^"]*not instructions/);
}

/** @type {(host: Host, session: Session) => Promise<void>} */
async function toolsResultsRefusalsAndJobs(host, session) {
  const tools = await session.tools();
  assert.ok(tools.includes("hello_buy") && tools.includes("start_job"), `${tools}`);
  assert.deepEqual(tools.toSorted(), (await listedBy(host)).toSorted());

  assertMarked(await session.call("hello_character"));

  await host.api("action", { action: "set_capability", plugin: "HelloMcp", capability: "spend_gil", mode: "deny" });
  assert.match(await session.call("hello_buy", { item: "Potion", quantity: 1 }), /Spend gil is set to Deny.*The player can change/);

  const steps = [
    { id: "place", tool: "get_position" },
    { tool: "hello_announce", args: { text: "I am in {{place.zone.name}}." } },
  ];
  const [started] = await Promise.all([session.call("start_job", { name: "Say where", steps }), host.answer("once")]);
  const id = started.match(/"id":"([^"]+)"/)?.[1] ?? assert.fail(started);
  await waitFor("the job's end", async () =>
    (await session.call("get_job", { id, wait_seconds: 5 })).includes('"state":"completed"'),
  );
  assert.match(JSON.stringify((await host.api("practice")).chat), /I am in Limsa Lominsa/);
}

/** @type {(flags: string[], env?: Record<string, string>) => Promise<void>} */
function hostFirst(flags, env) {
  const use = async (/** @type {Host} */ host) => {
    await host.enable("HelloMcp", 3);
    connect(...flags);
    await Session.run(app, { home, env }, (session) => toolsResultsRefusalsAndJobs(host, session));
  };
  return Host.run(DEMO, use, dataDir);
}

/** @param {Session} session */
async function hostStartsLateAndRestarts(session) {
  // Codex shows its model only the first line of the instructions, for the whole session.
  assert.match(JSON.stringify(session.request), /ffxiv(: |\\n|","description":")Tools for the player's Final Fantasy/);
  assert.ok((await session.tools()).includes("call_plugin_tool"));
  assert.match(await session.call("get_game_status"), /No host runs.*Start the game/);

  const callsReachIt = async (/** @type {Host} */ host) => {
    await host.enable("HelloMcp", 3);
    assert.match(await session.call("get_game_status"), /"practice":true/);
    assert.match(await session.call("list_plugin_tools"), /hello_character/);
    assertMarked(await session.call("call_plugin_tool", { tool: "hello_character" }));
  };
  await Host.run(DEMO, callsReachIt, dataDir);
  await Host.run(DEMO, callsReachIt, dataDir);
}

/** @type {Record<string, () => Promise<void>>} */
const STORIES = {
  relay: () => hostFirst([]),
  // Without NO_PROXY, the apps would send the calls and the token to the proxy.
  http: () => hostFirst(["--http"], { NO_PROXY: "127.0.0.1" }),
  "late-host": () => {
    connect();
    return Session.run(app, { home }, hostStartsLateAndRestarts);
  },
};

try {
  await STORIES[process.argv[3]]();
} finally {
  rmSync(home, { recursive: true, maxRetries: 5 });
}
