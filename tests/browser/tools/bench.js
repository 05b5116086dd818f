// Times the window from a click to the frame that shows its result, on a very full host.

/** @import { Locator } from "playwright-core" */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, goTo, launch, open, part, unfold } from "../support/browser.js";
import { Host } from "../support/host.js";
import { game, plugin, tool } from "../support/peers.js";

const PLUGINS = 100;
const TOOLS = 50;
const AUDIT_LINES = 100_000;
const ROUNDS = 20;
const CAPABILITIES = [[], ["spend_gil"], ["move_character"]];
const DESCRIPTION = `${"Does one useful thing in the game. ".repeat(8)}\n\nRequires a character.\n- one\n- two`;

const name = (/** @type {number} */ number) => `Plugin${String(number % PLUGINS).padStart(2, "0")}`;

/**
 * Only the oldest line is flagged, so that “Flagged only” has to search them all.
 * @param {string} folder
 */
function writeLog(folder) {
  let prev = "0".repeat(64);
  const lines = Array.from({ length: AUDIT_LINES }, (_, place) => {
    const line = JSON.stringify({
      v: 1,
      seq: place + 1,
      time: new Date(Date.now() - (AUDIT_LINES - place) * 1000),
      prev,
      kind: "call",
      plugin: name(place),
      tool: place === 0 ? "the_oldest" : `${name(place).toLowerCase()}_0`,
      asker: "assistant",
      callId: `call-${place.toString(16).padStart(15, "0")}`,
      args: { item: "Iron Ore", quantity: place % 99 },
      decision: "allow",
      outcome: "ok",
      durationMs: 3,
      observed: true,
      flagged: place === 0,
    });
    prev = createHash("sha256").update(line).digest("hex");
    return `${line}\n`;
  });
  writeFileSync(join(folder, "audit.jsonl"), lines.join(""));
}

/**
 * Clicks, and waits until the control itself shows its new state and that frame has been drawn.
 * @param {Locator} control
 * @returns {Promise<number>} Milliseconds.
 */
function time(control) {
  return control.evaluate(async (/** @type {HTMLElement} */ element) => {
    const start = performance.now();
    await new Promise((changed) => {
      new MutationObserver(changed).observe(element, {
        attributeFilter: ["data-event", "aria-selected", "aria-pressed"],
      });
      element.click();
    });
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    return performance.now() - start;
  });
}

/**
 * @param {string} what
 * @param {Locator} control
 * @param {Locator} undo
 */
async function measure(what, control, undo = control) {
  // A control that slides under the pointer would ignore the next click.
  await control.click({ trial: true });
  await control.page().mouse.move(0, 0);
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    times.push(await time(control));
    await time(undo);
  }
  times.sort((a, b) => a - b);
  const [median, worst] = [times[ROUNDS / 2], times[ROUNDS - 1]].map((ms) => ms.toFixed(0).padStart(6));
  console.log(`${what.padEnd(40)}${median} ms${worst} ms`);
}

const host = new Host({ prepare: writeLog });
const browser = await launch();
try {
  await game(await host.start());
  for (let number = 0; number < PLUGINS; number++) {
    const nth = (/** @type {unknown} */ _, /** @type {number} */ place) =>
      tool(`${name(number).toLowerCase()}_${place}`, CAPABILITIES[place % CAPABILITIES.length], DESCRIPTION);
    await plugin(host, name(number), Array.from({ length: TOOLS }, nth));
  }
  await host.enableAll();
  const page = await open(browser, host);
  const tab = (/** @type {string} */ name) => page.getByRole("tab", { name });
  const card = part(page, name(0));

  console.log(
    `${PLUGINS} plugins of ${TOOLS} tools, ${AUDIT_LINES.toLocaleString("en")} audit lines, ${ROUNDS} clicks each`,
  );
  console.log(`${"".padEnd(40)}   median    worst`);
  await measure("Next page of plugins", button(page, "Next"), button(page, "Previous"));
  await measure("Open a plugin's card", button(card, name(0)));
  await unfold(page, name(0));
  await measure("Open a section", button(card, "Spend gil"));
  const section = await unfold(card, "Spend gil");
  await measure("Set it to Deny (stored on disk)", button(section, "Deny"), button(section, "Ask"));
  await measure("Open the card's recent activity", button(card, "Recent activity"));
  await measure("Go to Activity", tab("Activity"), tab("Third-party plugins"));
  await goTo(page, "Activity");
  await measure("Older page of Activity", button(page, "Older"), button(page, "Newer"));
  await measure("Flagged only (searches every line)", page.getByRole("switch"));
  await time(page.getByRole("switch"));
  assert.equal(await part(page, "the_oldest").count(), 1, "the search did not reach the oldest line");
} finally {
  await browser.close();
  await host.remove();
}
