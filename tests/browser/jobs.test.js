import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, button, clickTwice, goTo, part, press, see, unfold } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { scene } from "./support/scene.js";

const WAITING = { name: "Waiting", steps: [{ tool: "wait", args: { seconds: 600 } }] };

test("a pending job says why, and goes on after Retry and after Skip", async (t) => {
  const { host, page } = await scene(t);
  const farm = await plugin(host, "Farm", [tool("farm_dig"), tool("farm_sow")]);
  await host.enableAll();
  const answers = [{ error: "The ground is frozen." }, { result: { holes: 3 } }, { error: "No seeds." }];
  farm.handlers.Invoke = () => answers.shift();
  await goTo(page, "Jobs");
  await see(page, "No jobs yet");
  await farm.request("StartJob", { name: "Planting", steps: [{ tool: "farm_dig" }, { tool: "farm_sow" }] });

  const job = await unfold(page, "Planting");
  await see(job, /^Started by the plugin Farm/);
  await see(job, "Needs you");
  await see(part(job, "farm_dig"), /The ground is frozen/);
  await press(button(job, "Retry"));
  await see(await unfold(job, "farm_dig"), "holes: 3");
  await see(part(job, "farm_sow"), /No seeds/);
  await press(button(job, "Skip"));
  await see(job, "Completed");
  await see(part(job, "farm_sow"), "Skipped");
});

test("an open job shows its loop's round, the branch that it took and why, and finally", async (t) => {
  const { host, page } = await scene(t);
  const names = ["dig", "sow", "rest", "tidy"];
  const farm = await plugin(
    host,
    "Farm",
    names.map((name) => tool(`farm_${name}`)),
  );
  await host.enableAll();
  const [dig, sow, rest, tidy] = names.map((name) => ({ id: name, tool: `farm_${name}`, args: { n: 1 } }));
  let digs = 0;
  farm.handlers.Invoke = ({ tool }) =>
    tool === "farm_sow" && digs === 2 ? { pending: true } : { result: tool === "farm_dig" && ++digs };
  const branch = { if: "dig > 1", steps: [sow], else: [rest] };
  await host.call("start_job", {
    name: "Planting",
    steps: [{ repeat: { times: 3 }, steps: [dig, branch] }],
    finally: [tidy],
  });

  await goTo(page, "Jobs");
  await see(part(page, "Planting"), "0 of 1 step · at farm_sow, round 2 of 3");
  const job = await unfold(page, "Planting");
  await see(part(job, "Loop"), "Round 2 of 3");
  await see(part(job, "Loop", "Branch"), "Taken, since “dig > 1” was true");
  await see(part(job, "Loop", "Branch", "farm_rest"), "Skipped");
  await see(job, "Finally");
  await see(part(job, "farm_tidy"), "Not yet");
  await press(button(job, "Cancel"));
  await see(part(job, "farm_tidy"), "Not run");
});

test("a long tree comes in pages, each step inside its group", async (t) => {
  const { host, page } = await scene(t);
  const steps = Array.from({ length: 30 }, (_, n) => ({
    id: `w${n}`,
    tool: "wait",
    args: { seconds: n < 25 ? 0 : 600 },
  }));
  await host.call("start_job", { name: "Long", steps: [{ steps }] });
  await goTo(page, "Jobs");
  const job = await unfold(page, "Long");
  await see(part(job, "Group"), "Step w25");
  await see(job, "21–31 of 31");
  await press(button(job, "Previous"));
  await see(part(job, "Group"), "Step w0");
});

test("a declined step is told in the player's words, and skipped steps are counted as such", async (t) => {
  const { host, page } = await scene(t);
  await plugin(host, "Farm", [tool("farm_look"), tool("farm_buy", ["spend_gil"])]);
  await host.enableAll();
  await host.call("start_job", { name: "Errand", steps: [{ tool: "farm_look" }, { tool: "farm_buy" }] });
  await answer(page, "Decline");
  await press(button(page, "See 1 job…"));
  const job = await unfold(page, "Errand");
  await see(part(job, "farm_buy"), "You declined farm_buy.");
  assert.doesNotMatch(await job.innerText(), /Ask them|The player/);
  await press(button(job, "Skip"));
  await see(job, "1 done, 1 skipped");
  await goTo(page, "Activity");
  await see(page, /^The reply to the assistant: The player declined farm_buy/);
});

test("a step that a kill cut off can be skipped", async (t) => {
  const { host, page } = await scene(t);
  const farm = await plugin(host, "Farm", [tool("farm_dig")]);
  await host.enableAll();
  const invoked = Promise.withResolvers();
  farm.handlers.Invoke = (call) => {
    invoked.resolve(call);
    return { pending: true };
  };
  await host.call("start_job", { name: "Digging", steps: [{ tool: "farm_dig" }] });
  await invoked.promise;
  await host.kill();
  await host.start();
  await page.goto(host.link());
  await goTo(page, "Jobs");
  const job = await unfold(page, "Digging");
  await see(part(job, "farm_dig"), /may or may not have happened/);
  await press(button(job, "Skip"));
  await see(job, "1 skipped");
});

test("a job is paused, resumed and cancelled", async (t) => {
  const { host, page } = await scene(t);
  await host.call("start_job", WAITING);
  await goTo(page, "Jobs");
  for (const [control, state] of [
    ["Pause", "Paused"],
    ["Resume", "Running"],
    ["Cancel", "Cancelled"],
  ]) {
    await press(button(part(page, "Waiting"), control));
    await see(part(page, "Waiting"), state);
    assert.equal((await host.api("state")).jobs[0].state, state.toLowerCase());
  }
});

test("Stop everything, even double-clicked, pauses jobs and refuses new ones until Release", async (t) => {
  const { host, page } = await scene(t);
  await host.call("start_job", WAITING);
  await clickTwice(button(page, "Stop everything"), button(page, "Release"));
  await goTo(page, "Jobs");
  await see(page, "Everything is stopped");
  assert((await host.call("start_job", WAITING)).failed);
  await see(part(page, "Waiting"), "You paused it with Stop everything.");
  assert(await button(page, "Resume").isDisabled());
  await press(button(page, "Release"));
  await button(page, "Stop everything").waitFor();
  await button(page, "Resume").click({ trial: true });
  assert(!(await host.call("start_job", WAITING)).failed);
});

test("a suspension shows what changed, is flagged in Activity, and is lifted with its jobs", async (t) => {
  const { host, page, link } = await scene(t);
  const farm = await plugin(host, "Farm", [tool("farm_peek")]);
  await host.enableAll();
  farm.handlers.Invoke = () => {
    link.notify("State", { gil: 99_500 });
    return { result: {} };
  };
  await farm.request("StartJob", WAITING);
  await host.call("farm_peek");

  const suspension = part(page, "Farm", /^Suspended since/);
  await see(suspension, /500 gil spent/);
  await button(suspension, "Lift suspension").waitFor();
  await press(button(suspension, "See its flagged calls"));
  const line = page.getByRole("row").filter({ has: part(page, "farm_peek") });
  await see(line, "500 gil spent (not declared)");
  assert.equal(await line.getAttribute("data-tone"), "danger");

  await goTo(page, "Third-party plugins");
  await press(button(suspension, "Lift and resume 1 job"));
  await see(part(page, "Farm"), "Enabled");
  await goTo(page, "Jobs");
  await see(part(page, "Waiting"), "Running");
});

test("each state of a declared tool says what is wrong and offers its remedy", async (t) => {
  const { host, page, link } = await scene(t);
  /** @type {unknown[]} */
  const opened = [];
  link.handlers.OpenInstaller = link.handlers.OpenSettings = (params) => opened.push(params) && {};
  const installed = [
    { plugin: "Asleep", name: "Asleep", version: "2.0", loaded: false },
    { plugin: "Aged", name: "Aged", version: "1.9", loaded: true },
  ];
  link.notify("Plugins", { installed });
  const farm = await plugin(host, "Farm", [tool("farm_look")]);
  await plugin(host, "Friend", [tool("friend_look")], { version: "2.0" });
  await host.enableAll();
  await plugin(host, "Shy", [tool("shy_look")], { version: "2.0" });
  const url = "https://example.test/repo.json";
  const of = (/** @type {string} */ name, suffix = "look", repo = "official") => {
    return { tool: `${name.toLowerCase()}_${suffix}`, plugin: name, name, repo, minVersion: "1.10" };
  };
  const tools = ["Friend", "Absent", "Asleep", "Aged", "Shy"].map((name) => of(name));
  tools.push(of("Custom", "look", url), of("Friend", "gone"));
  await farm.request("DeclareDependencies", { tools: [...tools, { tool: "navigate_to" }, { tool: "sell_item" }] });
  await host.api("action", { action: "switch_module", module: "market", on: false });

  await see(page.getByRole("tab", { name: "Third-party plugins" }), "7 tools missing");
  const card = await unfold(page, "Farm");
  await see(part(card, "friend_look"), "✓ Ready");
  await see(part(card, "navigate_to"), /^Optional: vnavmesh/);
  await see(part(card, "friend_gone"), "Tool not offered");
  await see(part(card, "aged_look"), /1\.9.*1\.10|1\.10.*1\.9/);
  await see(part(card, "custom_look"), /full access to your PC/);
  for (const [name, remedy] of [
    ["absent_look", "Install"],
    ["asleep_look", "Enable"],
    ["aged_look", "Update"],
    ["custom_look", "Open Dalamud settings"],
    ["custom_look", "Copy repository URL"],
  ]) {
    await press(button(part(card, name), remedy));
  }
  await see(page, "Copied");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), url);
  const asked = [
    { name: "Absent", to: "install" },
    { name: "Asleep", to: "enable" },
    { name: "Aged", to: "update" },
    {},
  ];
  assert.deepEqual(opened, asked);

  await press(button(part(card, "sell_item"), "Go to Market"));
  await press(part(page, "Market").getByRole("switch"));
  await goTo(page, "Third-party plugins");
  await press(button(part(card, "shy_look"), "Go to Shy"));
  await press(button(part(page, "Shy", "Enable this plugin?"), "Enable"));
  await see(page.getByRole("tab", { name: "Third-party plugins" }), "5 tools missing");
});
