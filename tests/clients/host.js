// The real host in a temporary folder, and its player.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

export const XIVMCP = process.env.XIVMCP_BIN ?? assert.fail("Set XIVMCP_BIN, or use scripts/test.");

/**
 * Looks again and again until `look` finds something.
 * @template T
 * @param {string} what
 * @param {() => T | Promise<T>} look
 * @returns {Promise<NonNullable<T>>}
 */
export async function waitFor(what, look) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await setTimeout(20)) {
    const found = await look();
    if (found) return found;
  }
  assert.fail(`waited in vain for ${what}`);
}

export class Host {
  /** @param {{mcpUrl: string, windowUrl: string, ipc: string, dataDir: string}} ready */
  constructor(ready) {
    this.ready = ready;
    this.headers = { Authorization: `Bearer ${this.read("assistant.token")}` };
  }

  /**
   * Starts a host, gives it to `use`, and stops it again.
   * @param {string[]} command
   * @param {(host: Host) => Promise<void>} use
   * @param {string} [kept] A data folder that outlives the host, in place of a temporary one.
   */
  static async run(command, use, kept) {
    const folder = kept ?? mkdtempSync(join(tmpdir(), "xivmcp-"));
    const child = spawn(XIVMCP, [...command, "--data-dir", folder, "--port", "0", "--json"], {
      env: { ...process.env, RUST_LOG: "error" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const ended = once(child, "exit");
    try {
      const first = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
      await use(new Host(JSON.parse(first.value ?? assert.fail("the host did not start"))));
    } finally {
      child.kill();
      await ended;
      if (!kept) rmSync(folder, { recursive: true });
    }
  }

  /** @param {string} file */
  read(file) {
    return readFileSync(join(this.ready.dataDir, file), "utf8").trim();
  }

  /** @param {string[]} command */
  cli(command) {
    return spawnSync(XIVMCP, [...command, "--data-dir", this.ready.dataDir]);
  }

  /**
   * The player's API: a GET, or with a body a POST.
   * @param {string} path
   * @param {object} [body]
   * @returns {Promise<any>}
   */
  async api(path, body) {
    const response = await fetch(`${this.ready.windowUrl}api/${path}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${this.read("player.key")}` },
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    assert.equal(response.status, 200, JSON.stringify(answer));
    return answer;
  }

  /** @param {string} plugin */
  async card(plugin) {
    /** @type {any[]} */
    const cards = (await this.api("state")).plugins;
    return cards.find((card) => card.plugin === plugin);
  }

  /**
   * Enables a plugin once it has registered that many tools.
   * @param {string} plugin
   * @param {number} tools
   */
  async enable(plugin, tools) {
    await waitFor(plugin, async () => (await this.card(plugin))?.tools.length === tools);
    await this.api("action", { action: "enable", plugin, shown: (await this.card(plugin)).shown });
  }

  /**
   * Waits for a question, answers it, and gives it.
   * @param {string} answer
   */
  async answer(answer) {
    const question = await waitFor("a question", async () => (await this.api("state")).questions[0]);
    await this.api("action", { action: "answer", question: question.id, answer });
    return question;
  }
}
