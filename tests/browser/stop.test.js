import assert from "node:assert/strict";
import { test } from "node:test";
import { button, press, see } from "./support/browser.js";
import { scene } from "./support/scene.js";

const LATE = "The stop has not arrived";

test("a stop that a stalled host has not taken says so, and is sent until it arrives", async (t) => {
  const { host, page } = await scene(t);
  await host.call("start_job", { name: "Waiting", steps: [{ tool: "wait", args: { seconds: 3600 } }] });
  host.stall(true);
  await press(page.getByRole("tab", { name: "Jobs" }));
  await press(button(page, "Stop everything"));
  await see(page.getByRole("alert"), LATE);
  host.stall(false);
  await see(page, "Everything is stopped");
  await page.getByText(LATE).waitFor({ state: "detached" });
  assert.equal((await host.api("state")).jobs[0].state, "paused");
});

test("a stop reaches a host that was away when it was pressed", async (t) => {
  const { host, page } = await scene(t);
  await host.kill();
  await see(page, "xivmcp is not answering");
  await press(button(page, "Stop everything"));
  await see(page, LATE);
  await host.start();
  await see(page, "Everything is stopped");
});
