// Every tab with content, wide and at 380 px. The page has one colour scheme, which is dark.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { answer, button, goTo, NARROW, part, press, see, unfold, WIDE } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { bare, scene } from "./support/scene.js";

/**
 * Fails if axe finds anything, or if anything reaches past the side of a narrow screen.
 * @param {Page} page
 * @param {string} name
 */
async function check(page, name) {
  /** @type {axe.AxeResults} */
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(found, [], name);

  await page.setViewportSize(NARROW);
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll("html, #app, header, .tabs, aside, .panel, .question > .inside")]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.outerHTML.slice(0, 80)),
  );
  assert.deepEqual(tooWide, [], name);
  await page.setViewportSize(WIDE);
}

test("no tab and no question breaks a rule of axe, or scrolls sideways at 380 px", async (t) => {
  const { host, page } = await bare(t, { command: ["demo", "--no-open"] });
  await page.evaluate(axe.source);
  await check(page, "Practice, and a notification");
  await goTo(page, "Third-party plugins");
  await check(page, "new plugins");

  await host.enableAll();
  const fortune = host.call("lucky_fortune");
  await button(page, "Allow once").click({ trial: true });
  await check(page, "a question");
  await answer(page, "Allow once");
  await fortune;
  await host.api("action", { action: "set_limits", gilFloor: 5000, dailyCaps: { gil: 50_000 } });
  const steps = [
    { tool: "get_position" },
    { repeat: { times: 2 }, steps: [{ tool: "wait", args: { seconds: 3600 } }] },
  ];
  await host.call("save_job", { name: "Saved", inputs: { what: null }, steps });
  await host.call("start_job", { name: "Running", steps });

  /** What to open on each tab. @type {Record<string, () => Promise<unknown>>} */
  const tabs = {
    Practice: async () => {},
    Report: () => see(page, "By whom"),
    "Third-party plugins": async () => {
      await unfold(page, "Hello MCP", "Spend gil", "hello_buy");
      await unfold(page, "Hello MCP", "Recent activity");
      await press(
        button(
          await unfold(page, "Hello MCP", "Remembered answers and spending approvals"),
          "Give a spending approval…",
        ),
      );
      await see(page, "New spending approval");
    },
    Jobs: async () => {
      await unfold(page, "Running", "get_position");
      await press(button(await unfold(page, "Saved jobs"), "Schedule…"));
      await see(page, "Set the schedule");
    },
    Modules: () => unfold(part(page, "Market"), "Changes"),
    Limits: async () => {},
    Activity: () => see(page, "Flagged"),
    Connect: () => unfold(page, "Cursor"),
  };
  assert.equal(await page.getByRole("tab").count(), Object.keys(tabs).length);
  for (const [name, fill] of Object.entries(tabs)) {
    await goTo(page, name);
    await fill();
    await check(page, name);
  }
});

test("at 380 px, news moves neither Stop everything, nor a tab, nor the top of the page", async (t) => {
  const { host, page } = await scene(t);
  await page.setViewportSize(NARROW);
  const places = () =>
    page
      .locator("header button, .panel")
      .evaluateAll((all) => all.map((one) => [one.getBoundingClientRect().x, one.getBoundingClientRect().y]));
  const before = await places();
  await plugin(host, "Farm", [tool("farm_look")]);
  await host.call("start_job", { name: "Walk", steps: [{ tool: "wait_until_arrived", args: { x: 30, y: 30 } }] });
  await see(page, "1 plugin waiting");
  await see(page, "1 job waiting for you");
  assert.deepEqual(await places(), before);
});
