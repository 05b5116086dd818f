// Runs one of the official checkers against the real host.
//
//   node conformance.js VERSION     the conformance suite, for that protocol version
//   node conformance.js schemas     the inspector's strict check of the tools' schemas

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { promisify } from "node:util";

import { startFixture } from "./fixture.js";
import { Host } from "./host.js";

/**
 * The suite sends no token. This adds it, and leaves all else as it is, Host and Origin too.
 * @param {Host} host
 */
async function startProxy(host) {
  const proxy = createServer((asked, answer) => {
    const headers = [...asked.rawHeaders, ...Object.entries(host.headers).flat()];
    const onward = request(host.ready.mcpUrl, { method: asked.method, headers, agent: false });
    onward.on("error", () => answer.destroy());
    onward.on("response", (response) => {
      answer.writeHead(response.statusCode ?? 502, response.headers).flushHeaders();
      pipeline(response, answer, () => {});
    });
    answer.on("close", () => onward.destroy());
    asked.pipe(onward);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy.unref();
}

/** @type {(host: Host, version: string) => Promise<void>} */
async function checkConformance(host, version) {
  const fixture = await startFixture(host);
  const { port } = /** @type {import("node:net").AddressInfo} */ ((await startProxy(host)).address());
  const expected = join(import.meta.dirname, "expected-failures", `${version}.yaml`);
  const target = ["--url", `http://127.0.0.1:${port}/mcp`, "--requirements", version];
  const args = ["server", ...target, "--expected-failures", expected];
  const [code] = await once(spawn("conformance", args, { stdio: "inherit" }), "exit");
  process.exitCode = code ?? 1;
  fixture.destroy();
}

/** @type {(host: Host) => Promise<void>} */
async function checkSchemas(host) {
  for (const [plugin, tools] of Object.entries({ HelloMcp: 3, LuckyCharm: 1, OreMiner: 1 })) {
    await host.enable(plugin, tools);
  }
  const header = `Authorization: ${host.headers.Authorization}`;
  const target = ["--cli", host.ready.mcpUrl, "--transport", "http", "--header", header];
  const args = [...target, "--method", "tools/list", "--strict"];
  const env = { ...process.env, MCP_INSPECTOR_SECRET_STORE: "memory" };
  const { stdout, stderr } = await promisify(execFile)("mcp-inspector", args, { env });
  assert.match(stdout, /miner_mine/);
  // Its warnings leave the exit code at 0.
  assert.doesNotMatch(stderr, /Warning: tool/);
}

const what = process.argv[2];
await (what === "schemas"
  ? Host.run(["demo", "--no-open"], checkSchemas)
  : Host.run(["serve"], (host) => checkConformance(host, what)));
