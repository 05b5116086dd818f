/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, goTo, NARROW, part, press, see, unfold, WIDE } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { scene } from "./support/scene.js";

const MARKUP = `<img src=x onerror="document.title='run'"><b>"q" 'q' ##id %s %n</b>`;
const SAMPLES = {
  markup: MARKUP,
  "direction marks and Japanese": "鉄鉱を\u202eevil\u2066\u200f売る\u001b[31m שלום",
  "10,000 characters without a space": "W".repeat(10_000),
};

/**
 * Fails if, wide or narrow, any words became markup, kept a control character or left their box.
 * @param {Page} page
 */
async function assertOnlyText(page) {
  for (const size of [NARROW, WIDE]) {
    await page.setViewportSize(size);
    const faults = await page.evaluate(() => {
      const outside = [...document.querySelectorAll("#app *")].filter((element) => {
        const { left, right, width } = element.getBoundingClientRect();
        const box = element.parentElement?.closest("section, main, aside, #app")?.getBoundingClientRect();
        return (
          width > 1 && box && !element.closest(".tooltip, .spoken") && (left < box.left - 1 || right > box.right + 1)
        );
      });
      const unreachable = [...document.querySelectorAll(".answers, .top")].filter(
        (element) => element.getBoundingClientRect().bottom > innerHeight,
      );
      const markup = document.querySelectorAll("#app b, #app img:not(.brand img)");
      return [...outside, ...unreachable, ...markup].map((element) => element.outerHTML.slice(0, 120));
    });
    assert.deepEqual(faults, []);
  }
  assert.doesNotMatch((await page.locator("#app").textContent()) ?? "", /(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
}

for (const [kind, words] of Object.entries(SAMPLES)) {
  test(`a plugin's words with ${kind} stay text and break no layout`, async (t) => {
    const { host, page } = await scene(t);
    const farm = await plugin(host, "Farm", [tool("farm_say", ["chat_send"], words)], { name: words, version: words });
    await see(page, "Send chat · high risk");
    await assertOnlyText(page);

    await host.enableAll();
    await see(page, "Enabled");
    const card = page.locator("main .card");
    await press(card.locator(".fold"));
    const opened = await unfold(card, "Send chat", "farm_say");
    if (words === MARKUP || words.length === 10_000) await see(opened, words);
    await assertOnlyText(page);

    farm.handlers.Invoke = async ({ callId }) => {
      await farm.request("ReportProgress", { callId, text: words });
      return { error: words };
    };
    const step = { tool: "farm_say", args: { [words.slice(0, 99)]: words }, note: words.slice(0, 200) };
    await farm.request("StartJob", { name: words.slice(0, 100), steps: [step] });
    await page.getByRole("dialog").waitFor();
    await assertOnlyText(page);
    await answer(page, "Allow once");

    await goTo(page, "Jobs");
    await see(card, "Needs you");
    await press(card.locator(".fold"));
    await unfold(card, "farm_say");
    await assertOnlyText(page);
    await goTo(page, "Activity");
    await see(page, "Failed");
    await assertOnlyText(page);
  });
}

test("a description is shortened, and its tooltip lays all of it out", async (t) => {
  const { host, page } = await scene(t);
  const opening = "Digs a hole. ".repeat(20).trim();
  await plugin(host, "Farm", [tool("farm_dig", [], `${opening}\n\nRequires a spade. It finds:\n- iron\n- tin`)]);
  await host.enableAll();
  const dig = part(await unfold(page, "Farm", "Reading"), "farm_dig");
  await dig.getByText(/…$/).hover();
  const tooltip = dig.getByRole("tooltip");
  await tooltip.waitFor();
  const blocks = await tooltip.locator("p").evaluateAll((all) => all.map((p) => [p.className, p.textContent]));
  assert.deepEqual(blocks, [
    ["paragraph", opening],
    ["precondition", "Requires a spade."],
    ["paragraph", "It finds:"],
    ["bullet", "iron"],
    ["bullet", "tin"],
  ]);
});
