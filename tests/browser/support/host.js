// The real binary, on a free port and a data folder of its own.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const BINARY = process.env.XIVMCP_BIN ?? assert.fail("Set XIVMCP_BIN, or run scripts/suites/browser.");
const PROTOCOL = "2026-07-28";

/**
 * @typedef {object} Setup
 * @property {string[]} [command] `serve` unless given.
 * @property {string} [config] What stands between the brackets of config.ron.
 * @property {(folder: string) => void} [prepare] Fills the data folder before the start.
 */

export class Host {
  folder = mkdtempSync(join(tmpdir(), "xivmcp-"));
  addresses = { mcpUrl: "", windowUrl: "", ipc: "", dataDir: "" };
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #process;
  #command;

  /** @param {Setup} setup */
  constructor({ command = ["serve"], config = "", prepare }) {
    this.#command = command;
    writeFileSync(join(this.folder, "config.ron"), `(${config})`);
    prepare?.(this.folder);
  }

  /** After a stop, it comes back on the same port. */
  async start() {
    const port = this.addresses.windowUrl ? new URL(this.addresses.windowUrl).port : "0";
    const args = [...this.#command, "--json", "--port", port, "--data-dir", this.folder];
    const child = spawn(BINARY, args, {
      env: { RUST_LOG: "error", ...process.env, HOME: this.folder },
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.#process = child;
    const ready = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
    assert(!ready.done, "the host did not start");
    this.addresses = JSON.parse(ready.value);
    return this;
  }

  async kill() {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  /** Unlike a kill, this lets it write everything first. */
  async stop() {
    if (this.#process?.kill("SIGTERM")) await once(this.#process, "exit");
  }

  /**
   * Makes its process stand still, or go on.
   * @param {boolean} stalled
   */
  stall(stalled) {
    this.#process?.kill(stalled ? "SIGSTOP" : "SIGCONT");
  }

  async remove() {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }

  /** @param {"player.key" | "assistant.token"} file */
  secret(file) {
    return readFileSync(join(this.addresses.dataDir, file), "utf8").trim();
  }

  /** The link that signs a browser in. */
  link() {
    return execFileSync(BINARY, ["window", "--print", "--data-dir", this.addresses.dataDir], {
      encoding: "utf8",
    }).trim();
  }

  /**
   * The player's API, for setting a scene up and for seeing what a click did.
   * @param {string} path
   * @param {object} [body]
   * @returns {Promise<any>}
   */
  async api(path, body) {
    const response = await fetch(`${this.addresses.windowUrl}api/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${this.secret("player.key")}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    assert(response.ok, text);
    return text && JSON.parse(text);
  }

  /** Enables every plugin that waits for it. */
  async enableAll() {
    for (const { plugin, shown } of (await this.api("state")).plugins) {
      await this.api("action", { action: "enable", plugin, shown });
    }
  }

  /**
   * Calls a tool as an AI app does.
   * @param {string} name
   * @param {object} [args]
   * @param {AbortSignal} [signal]
   * @returns {Promise<{ failed: boolean, text: string }>}
   */
  async call(name, args = {}, signal = undefined) {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": PROTOCOL,
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const response = await fetch(this.addresses.mcpUrl, {
      method: "POST",
      headers: {
        authorization: `Bearer ${this.secret("assistant.token")}`,
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        "mcp-protocol-version": PROTOCOL,
        "mcp-method": "tools/call",
        "mcp-name": name,
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args, _meta } }),
      signal,
    });
    const text = await response.text();
    const { result } = JSON.parse(text.match(/^(?:data: ?)?(\{.*"result".*)$/m)?.[1] ?? assert.fail(text));
    return { failed: result.isError === true, text: result.content[0].text };
  }
}
