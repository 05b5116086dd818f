// MCP servers that others wrote, under `servers` in the config. Only tools that stay on this machine are called.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { typescript } from "../clients/apps.js";
import { Host, waitFor } from "../clients/host.js";
import { succeeded } from "./results.js";

/** @typedef {import("../clients/apps.js").App} App */

/** @type {(name: string) => string} */
const script = (name) => join(import.meta.dirname, "node_modules/@modelcontextprotocol", name, "dist/index.js");
const EVERYTHING = script("server-everything");
const EVERYTHING_TOOLS = 13;

/**
 * Runs a host with one server, which the player enables once it offers all its tools.
 * @param {string} plugin
 * @param {number} tools
 * @param {(folder: string) => Record<string, unknown>} fields Their JSON is also their RON.
 * @param {(host: Host, app: App, folder: string) => Promise<void>} use
 */
async function withServer(plugin, tools, fields, use) {
  const folder = mkdtempSync(join(tmpdir(), "xivmcp-servers-"));
  const entry = Object.entries({ plugin, ...fields(folder) }).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  writeFileSync(join(folder, "config.ron"), `(servers: [(${entry.join(", ")})])`);
  try {
    await Host.run(["serve", "--config", join(folder, "config.ron")], async (host) => {
      await host.enable(plugin, tools);
      const app = await typescript(host, "http");
      try {
        await use(host, app, folder);
      } finally {
        await app.close();
      }
      /** @type {{problem: boolean}[]} */
      const notes = (await host.card(plugin)).notes;
      assert.deepEqual(notes.filter((note) => note.problem), []);
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const READ_ONLY = ["echo", "get-*", "trigger-long-running-operation"];

/** @type {(host: Host, app: App) => Promise<void>} */
async function tryEverything(host, app) {
  /** @type {(tool: string, args?: Record<string, unknown>) => Promise<any>} */
  const call = async (tool, args = {}) => succeeded(await app.call(`everything_${tool}`, args)).result;
  assert.equal(await call("echo", { message: "鉄鉱" }), "Echo: 鉄鉱");
  assert.match(await call("get_sum", { a: "2", b: 3 }), /is 5/);
  assert.equal(typeof (await call("get_structured_content", { location: "Chicago" })).temperature, "number");
  assert.match(await call("get_tiny_image"), /\[Left out: image \(image\/png\)\]/);
  assert.match(await call("get_resource_links", { count: 1 }), /\[Left out: resource_link \(demo:/);
  const env = JSON.stringify(await call("get_env"));
  assert.ok(!env.includes(host.read("player.key")) && !env.includes("XIVMCP_"));
  assert.match((await app.call("everything_toggle_simulated_logging", {})).content[0].text, /game/i);

  assert.match(await call("trigger_long_running_operation", { duration: 0.3, steps: 3 }), /completed/);
  assert.match(app.heard.progress.join(), /1 of 3.*2 of 3/);
  const steps = [{ tool: "everything_trigger_long_running_operation", args: { duration: 600, steps: 6000 } }];
  const { id } = succeeded(await app.call("start_job", { name: "Long", steps })).job;
  await waitFor("progress", async () => /of 6000/.test((await host.api(`jobs/${id}`)).job.log.join()));
  succeeded(await app.call("cancel_job", { id }));
  await waitFor("the call's end", async () => (await host.card("Everything")).callsInFlight === 0);
  assert.equal(await call("echo", { message: "still here" }), "Echo: still here");
}

test("server-everything over stdio", async () => {
  const fields = () => ({ command: [process.execPath, EVERYTHING, "stdio"], read_only: READ_ONLY });
  await withServer("Everything", EVERYTHING_TOOLS, fields, tryEverything);
});

test("server-everything over HTTP", async () => {
  const preload = ["--import", join(import.meta.dirname, "loopback.js")];
  const server = spawn(process.execPath, [...preload, EVERYTHING, "streamableHttp"], {
    env: {},
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  let port = "";
  createInterface(server.stdout).on("line", (line) => {
    port ||= /"port":(\d+)/.exec(line)?.[1] ?? "";
  });
  try {
    const url = `http://127.0.0.1:${await waitFor("the server's port", () => port)}/mcp`;
    await withServer("Everything", EVERYTHING_TOOLS, () => ({ url, read_only: READ_ONLY }), tryEverything);
  } finally {
    server.kill("SIGKILL");
    await ended;
  }
});

test("server-memory keeps what a job tells it, in the file that env names", async () => {
  /** @type {(folder: string) => Record<string, unknown>} */
  const fields = (folder) => ({
    command: [process.execPath, script("server-memory")],
    env: { MEMORY_FILE_PATH: join(folder, "memory.jsonl") },
    read_only: ["*"],
  });
  await withServer("Memory", 9, fields, async (_, app, folder) => {
    const entities = [{ name: "Pipin", entityType: "retainer", observations: ["Sells ore"] }];
    const steps = [
      { id: "made", tool: "memory_create_entities", args: { entities } },
      { tool: "memory_search_nodes", args: { query: "{{made.entities.0.name}}" } },
    ];
    const { id } = succeeded(await app.call("start_job", { name: "Remember", steps })).job;
    const { job } = succeeded(await app.call("get_job", { id, wait_seconds: 30 }));
    assert.deepEqual(job.steps[1].result?.entities, entities, JSON.stringify(job));
    assert.match(readFileSync(join(folder, "memory.jsonl"), "utf8"), /Sells ore/);
  });
});

test("mcp-server-time gives JSON in its text, and its errors are its words", async () => {
  const fields = () => ({ command: ["mcp-server-time", "--local-timezone", "UTC"], read_only: ["*"] });
  await withServer("Time", 2, fields, async (_, app) => {
    const noon = { source_timezone: "UTC", time: "12:00", target_timezone: "Asia/Tokyo" };
    assert.match(succeeded(await app.call("time_convert_time", noon)).result.target.datetime, /T21:00/);
    const failed = await app.call("time_get_current_time", { timezone: "Eorzea" });
    assert.ok(failed.isError);
    assert.match(failed.content[0].text, /third-party plugin Time.*Eorzea/s);
  });
});
