// One headless run of a real app, in which the test plays the model.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

import { Model } from "./model.js";

/** @typedef {import("./apps.js").App} App */

/**
 * All that an app or `xivmcp connect` gets of the environment.
 * @param {string} home
 */
export const cleanEnv = (home) => ({ HOME: home, PATH: "/usr/bin:/bin" });

export class Session {
  #app;
  #nextTurn;
  #turn;

  /**
   * @param {App} app
   * @param {import("./model.js").Turn} first
   * @param {() => Promise<import("./model.js").Turn>} nextTurn
   */
  constructor(app, first, nextTurn) {
    this.#app = app;
    this.#turn = first;
    this.#nextTurn = nextTurn;
  }

  /**
   * Starts the app, gives `use` the session at the model's first turn, and lets the app end.
   * @param {App} app
   * @param {{home: string, env?: Record<string, string>}} user
   * @param {(session: Session) => Promise<void>} use
   */
  static async run(app, { home, env }, use) {
    const model = new Model();
    await model.listen(app.path);
    const [script, ...args] = app.command(model.url);
    const proxies = { HTTP_PROXY: model.url, HTTPS_PROXY: model.url };
    const child = spawn(process.execPath, [join(import.meta.dirname, "node_modules", script), ...args], {
      cwd: home,
      env: { ...cleanEnv(home), ...proxies, ...app.env(model.url), ...env },
      stdio: ["ignore", "pipe", "pipe"],
      // A process group of its own, since the script starts the real program.
      detached: true,
    });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    const ended = once(child, "exit");
    const overdue = () => once(AbortSignal.timeout(60_000), "abort").then(() => assert.fail("the app hangs"));
    const nextTurn = () => Promise.race([model.nextTurn(), ended.then(() => assert.fail("the app ended")), overdue()]);
    try {
      const session = new Session(app, await nextTurn(), nextTurn);
      await use(session);
      session.#turn.answer(app.end());
      assert.deepEqual(await Promise.race([ended, overdue()]), [0, null]);
      assert.deepEqual(model.otherRequests, []);
    } catch (error) {
      console.error(`The app's output:\n${output}`);
      if (child.pid && child.exitCode === null) process.kill(-child.pid, "SIGKILL");
      throw error;
    } finally {
      model.close();
    }
  }

  /** What the app last sent to the model. */
  get request() {
    return this.#turn.body;
  }

  tools() {
    return this.#app.tools(this);
  }

  /**
   * Calls one of this server's tools, and gives the text that the model gets back.
   * @param {string} tool
   * @param {object} [args]
   */
  call(tool, args = {}) {
    return this.answer(this.#app.call(tool, args));
  }

  /** @param {{type: string}[]} events An answer of the model that calls a tool. */
  async answer(events) {
    this.#turn.answer(events);
    this.#turn = await this.#nextTurn();
    return this.#app.result(this.request);
  }
}
