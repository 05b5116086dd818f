// Gives each test a host, a game link and a window, and clears them away after it.

/** @import { Setup } from "./host.js" */
import assert from "node:assert/strict";
import { after } from "node:test";
import { launch, open } from "./browser.js";
import { Host } from "./host.js";
import { game } from "./peers.js";

export const browser = await launch();
after(() => browser.close());

/**
 * The test also fails if the page throws, or breaks its own content security policy.
 * @param {import("node:test").TestContext} test
 * @param {Setup} [setup]
 */
export async function bare(test, setup = {}) {
  const host = new Host(setup);
  test.after(() => host.remove());
  const page = await open(browser, await host.start());
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (line) => /Content Security Policy/i.test(line.text()) && errors.push(line.text()));
  test.after(async () => {
    await page.context().close();
    assert.deepEqual(errors, []);
  });
  return { host, page };
}

/**
 * @param {import("node:test").TestContext} test
 * @param {Setup} [setup]
 */
export async function scene(test, setup) {
  const { host, page } = await bare(test, setup);
  return { host, page, link: await game(host) };
}
