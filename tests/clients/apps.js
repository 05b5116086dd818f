// The official MCP clients, behind one small interface.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

import { XIVMCP } from "./host.js";

/**
 * @typedef {object} App
 * @property {{listChanged: boolean, progress: string[]}} heard
 * @property {() => Promise<string[]>} tools
 * @property {(name: string, args: Record<string, unknown>) => Promise<any>} call
 * @property {() => Promise<void>} close
 */

/** @typedef {import("./host.js").Host} Host */

/**
 * @param {Host} host
 * @param {string} transport `http` or `stdio`
 */
function server(host, transport) {
  const { mcpUrl, dataDir } = host.ready;
  return transport === "stdio"
    ? { stdio: { command: XIVMCP, args: ["stdio", "--data-dir", dataDir] } }
    : { url: mcpUrl, headers: host.headers };
}

/**
 * @param {Host} host
 * @param {string} transport
 * @returns {Promise<App>}
 */
export async function typescript(host, transport) {
  const { stdio, url, headers } = server(host, transport);
  /** @type {App["heard"]} */
  const heard = { listChanged: false, progress: [] };
  const client = new Client({ name: "test", version: "1" });
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
    heard.listChanged = true;
  });
  await client.connect(
    stdio
      ? new StdioClientTransport(stdio)
      : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
  );
  assert.equal(client.getServerVersion()?.name, "ffxiv");
  return {
    heard,
    tools: async () => (await client.listTools()).tools.map((tool) => tool.name),
    call: (name, args) =>
      client.callTool({ name, arguments: args }, undefined, {
        onprogress: ({ message }) => heard.progress.push(message ?? ""),
      }),
    close: () => client.close(),
  };
}

/**
 * @param {Host} host
 * @param {string} transport
 * @param {string} version The protocol version that the client must end up speaking.
 * @returns {Promise<App>}
 */
export async function python(host, transport, version) {
  const child = spawn("python", [join(import.meta.dirname, "python_app.py")], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  /** @type {App["heard"]} */
  const heard = { listChanged: false, progress: [] };
  /** @type {(answer: any) => void} */
  let answered = assert.fail;
  createInterface(child.stdout).on("line", (line) => {
    const event = JSON.parse(line);
    if (event.listChanged) heard.listChanged = true;
    else if (event.progress) heard.progress.push(event.progress);
    else answered(event.answer);
  });
  /** @type {(order: object) => Promise<any>} */
  const ask = (order) => {
    child.stdin.write(`${JSON.stringify(order)}\n`);
    const died = ended.then(() => assert.fail("the Python client ended"));
    return Promise.race([new Promise((resolve) => (answered = resolve)), died]);
  };
  assert.deepEqual(await ask({ ...server(host, transport), version }), ["ffxiv", version]);
  return {
    heard,
    tools: () => ask({}),
    call: (name, args) => ask({ name, args }),
    close: async () => {
      child.stdin.end();
      assert.deepEqual(await ended, [0, null]);
    },
  };
}
