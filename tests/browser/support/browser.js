// Headless Chromium, and the window's parts as a player would name them.

/** @import { Browser, Locator, Page } from "playwright-core" */
/** @import { Host } from "./host.js" */
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

export const WIDE = { width: 1280, height: 860 };
export const NARROW = { width: 380, height: 760 };
const PRESSES = 5;

export function launch() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? assert.fail("Set CHROMIUM, or run scripts/suites/browser."),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

/**
 * A signed-in window in a browser profile of its own.
 * @param {Browser} browser
 * @param {Host} host
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function open(browser, host, options = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: WIDE, permissions, reducedMotion: "reduce", ...options });
  await context.addInitScript(countClicks);
  const page = await context.newPage();
  await page.goto(host.link());
  await page.getByRole("tablist").waitFor();
  return page;
}

/** Runs in the page, and counts the clicks that reach a button which takes them. */
function countClicks() {
  let taken = 0;
  Reflect.set(globalThis, "clicksTaken", () => taken);
  const count = (/** @type {Event} */ { target }) => {
    if (target instanceof Element && target.closest("button:not([aria-disabled])")) taken++;
  };
  document.addEventListener("click", count, { capture: true });
}

/**
 * Clicks a button as a player does: again, if it moved at that very moment and so ignored the click.
 * @param {Locator} control
 */
export async function press(control) {
  const taken = () => control.page().evaluate("clicksTaken()");
  const before = await taken();
  for (let count = 0; count < PRESSES; count++) {
    await control.click();
    if ((await taken()) !== before) return;
  }
  assert.fail(`${control} ignored ${PRESSES} clicks`);
}

/**
 * The card, section, notice or notification with the last title, inside those before it.
 * @param {Page | Locator} within
 * @param {...(string | RegExp)} titles
 * @returns {Locator}
 */
export function part(within, ...titles) {
  const [name, ...inner] = titles;
  const found = within.getByRole("group", { name, exact: true }).and(within.locator("section"));
  return inner.length > 0 ? part(found, ...inner) : found;
}

/**
 * The first such button. A part's own controls come before those of the parts in it.
 * @param {Page | Locator} within
 * @param {string | RegExp} name
 */
export function button(within, name) {
  return within.getByRole("button", { name, exact: true }).first();
}

/**
 * Opens each of these parts in turn, and gives the last.
 * @param {Page | Locator} within
 * @param {...string} titles
 */
export async function unfold(within, ...titles) {
  for (const [place, name] of titles.entries()) {
    const group = part(within, ...titles.slice(0, place + 1));
    if ((await button(group, name).getAttribute("aria-expanded")) === "false") await press(button(group, name));
    await group.getByRole("button", { name, exact: true, expanded: true }).waitFor();
  }
  return part(within, ...titles);
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function goTo(page, name) {
  await press(page.getByRole("tab", { name }));
  await page.getByRole("tab", { name, selected: true }).waitFor();
}

/**
 * Waits until the text is on screen.
 * @param {Page | Locator} within
 * @param {string | RegExp} text
 */
export function see(within, text) {
  return within.getByText(text, { exact: true }).filter({ visible: true }).first().waitFor();
}

/**
 * Answers the question on screen, and waits until it has gone.
 * @param {Page} page
 * @param {string} name
 */
export async function answer(page, name) {
  const control = button(page.getByRole("dialog"), name);
  const ofThisQuestion = await control.elementHandle();
  await press(control);
  await ofThisQuestion.waitForElementState("hidden");
}

/**
 * A double click whose second half lands on what the first brought up. The page's clock stands
 * still meanwhile, so it is quick enough on any machine.
 * @param {Locator} first
 * @param {Locator} second
 * @param {Locator} result What shows that the first half has taken effect.
 */
export async function clickTwice(first, second, result = second) {
  const { clock } = first.page();
  await first.click({ trial: true });
  await first.hover();
  await clock.install({ time: 0 });
  await clock.pauseAt(60_000);
  await first.dispatchEvent("click");
  await result.waitFor();
  await second.dispatchEvent("click");
  await clock.resume();
}
