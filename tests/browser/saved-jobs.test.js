import assert from "node:assert/strict";
import { test } from "node:test";
import { button, goTo, part, press, see, unfold } from "./support/browser.js";
import { scene } from "./support/scene.js";

const REMINDER = {
  name: "Reminder",
  inputs: { what: null, times: 2 },
  steps: [{ tool: "notify", args: { text: "{{inputs.what}} {{inputs.times + 1}}" } }],
};

test("a saved job runs with typed inputs, and its notification stays text", async (t) => {
  const { host, page } = await scene(t);
  await host.call("save_job", REMINDER);
  await goTo(page, "Jobs");
  const saved = part(await unfold(page, "Saved jobs"), "Reminder");
  await press(button(saved, "Run…"));
  await press(button(saved, "Run"));
  await see(page, /needs a value for these inputs: "what"/);
  await saved.getByLabel("what").fill("<b>Feed</b>");
  await saved.getByLabel("times").fill("1,000");
  await press(button(saved, "Run"));
  await see(page, "The assistant says: <b>Feed</b> 1001");
  await see(page, "Completed");
});

test("a schedule is set on the steps shown, and ends when they change", async (t) => {
  const { host, page } = await scene(t);
  await host.call("save_job", REMINDER);
  await goTo(page, "Jobs");
  const saved = part(await unfold(page, "Saved jobs"), "Reminder");
  await press(button(saved, "Schedule…"));
  await see(saved, /- tool: "notify"/);
  await saved.getByLabel("Time", { exact: true }).fill("7:30 pm");
  await saved.getByLabel("what").fill("Feed");
  await press(button(saved, "Set the schedule"));
  await see(saved, "Runs daily at 19:30");
  await see(saved, /^Next run: .*19:30, on /);

  await press(button(saved, "Schedule…"));
  await button(saved, "Set the schedule").waitFor();
  await host.call("save_job", { ...REMINDER, inputs: { what: "Sell", times: 2 } });
  await see(page, /no longer runs daily at 19:30, since the assistant changed it/);
  await button(saved, "Set the schedule").waitFor({ state: "detached" });

  await press(button(saved, "Delete…"));
  await press(button(saved, "Delete it"));
  await saved.waitFor({ state: "detached" });
  assert.deepEqual((await host.api("state")).savedJobs, []);
});
