import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { button, goTo, part, press, see, unfold } from "./support/browser.js";
import { plugin, tool } from "./support/peers.js";
import { bare, browser, scene } from "./support/scene.js";

test("the link signs the browser in, and leaves no secret in the address bar or to scripts", async (t) => {
  const { host, page } = await scene(t);
  assert.equal(page.url(), host.addresses.windowUrl);
  assert.equal(await page.evaluate(() => document.cookie), "");
  const [cookie] = await page.context().cookies();
  assert(!`${cookie.value} ${host.link()}`.includes(host.secret("player.key")));

  /** @type {string[]} */
  const loaded = [];
  page.on("request", (request) => loaded.push(request.url()));
  await page.reload();
  await see(page, "Game connected");
  assert(loaded.length > 0 && loaded.every((url) => url.startsWith(host.addresses.windowUrl)));
});

test("a browser without a good link sees nothing, and is told how to get one", async (t) => {
  const { host } = await scene(t);
  const stranger = await browser.newPage();
  t.after(() => stranger.close());
  await stranger.goto(`${host.link()}0`);
  await see(stranger, "This browser is not signed in");
  const advice = `Type /xivmcp in the game, or get a new link with: xivmcp window --data-dir "${host.folder}"`;
  await see(stranger, `This link has run out, or is for another host. ${advice}`);
  await stranger.reload();
  await see(stranger, advice);
  assert.match(await (await fetch(`${host.addresses.windowUrl}api/state`)).text(), /xivmcp window --data-dir/);
  await stranger.goto(host.link());
  await see(stranger, "Game connected");
});

test("a page on another port can neither post to the window nor frame it", async (t) => {
  const { host, page } = await scene(t);
  const { windowUrl } = host.addresses;
  const site = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(`<iframe src="${windowUrl}"></iframe>`),
  );
  t.after(() => site.close());
  await once(site.listen(0, "127.0.0.1"), "listening");
  const other = await page.context().newPage();
  await other.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (site.address()).port}/`);
  assert.match(other.frames()[1].url(), /^chrome-error:/);

  const event = await button(page, "Stop everything").getAttribute("data-event");
  for (const [path, body] of [
    ["window", JSON.stringify({ event })],
    ["action", '{"action":"stop_all"}'],
  ]) {
    const post = (/** @type {string[]} */ [url, body]) =>
      fetch(url, { method: "POST", body, mode: "no-cors", credentials: "include" }).then(String, String);
    await other.evaluate(post, [`${windowUrl}api/${path}`, body]);
  }
  assert.equal((await host.api("state")).stopped, false);
});

test("the token is never on screen, is copied, and can be replaced", async (t) => {
  const { host, page } = await scene(t);
  const token = host.secret("assistant.token");
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await goTo(page, "Connect");
  await see(part(page, "Assistant"), "Not connected");
  const app = await unfold(page, "Cursor");
  assert(!(await page.content()).includes(token));
  assert(existsSync(join(host.folder, "relay", "xivmcp")));
  await press(button(app, "Copy settings"));
  await see(page, "Copied");
  assert.equal(JSON.parse(await clipboard()).mcpServers.ffxiv.command, join(host.folder, "relay", "xivmcp"));

  await press(button(page, "New token…"));
  await press(button(page, "Make a new token"));
  await see(page, /^The old token no longer works/);
  await press(button(page, "Copy token"));
  await see(page, "Copied");
  assert.notEqual(await clipboard(), token);
  assert.equal(await clipboard(), host.secret("assistant.token"));
  await host.call("get_game_status");
  await see(part(page, "Assistant"), "Connected");
});

test("Last heard from follows the assistant's requests, also those that change nothing", async (t) => {
  const { host, page } = await scene(t);
  await goTo(page, "Connect");
  const headers = { authorization: `Bearer ${host.secret("assistant.token")}` };
  const heard = part(page, "Assistant").getByText(/^Last heard from at/);
  await fetch(host.addresses.mcpUrl, { headers });
  const first = await heard.innerText();
  const asking = setInterval(() => fetch(host.addresses.mcpUrl, { headers }).catch(() => {}), 200);
  t.after(() => clearInterval(asking));
  await heard.filter({ hasNotText: first }).waitFor();
});

test("an AI app is set up with one click, and settings that cannot be read are left alone", async (t) => {
  const { host, page } = await scene(t);
  const file = join(host.folder, ".cursor", "mcp.json");
  await goTo(page, "Connect");
  await press(button(await unfold(page, "Cursor"), "Set it up for me"));
  await see(page, /^Set up\. Quit Cursor/);
  await see(part(page, "Cursor"), "Set up");
  await see(page, `In a terminal: xivmcp connect cursor --data-dir "${host.folder}"`);
  assert.equal(JSON.parse(readFileSync(file, "utf8")).mcpServers.ffxiv.args.at(-1), host.folder);

  writeFileSync(file, "{ oops");
  await press(button(page, "Set it up for me"));
  await see(page.getByRole("status"), /mcp\.json/);
  assert.equal(readFileSync(file, "utf8"), "{ oops");
});

test("the demo asks before it replaces another host's entry", async (t) => {
  const { host, page } = await bare(t, { command: ["demo", "--no-open"] });
  const file = join(host.folder, ".cursor", "mcp.json");
  execFileSync(process.env.XIVMCP_BIN ?? "", ["connect", "cursor", "--data-dir", join(host.folder, "real")], {
    env: { HOME: host.folder },
    stdio: "ignore",
  });
  const real = readFileSync(file, "utf8");
  await goTo(page, "Connect");
  await see(part(page, "Cursor"), "Not for this host");
  await press(button(await unfold(page, "Cursor"), "Set it up for me"));
  await see(page, "Cursor will then reach the practice game, and no other.");
  assert.equal(readFileSync(file, "utf8"), real);

  await press(button(page, "Replace it"));
  await see(part(page, "Cursor"), "Set up");
  assert.equal(JSON.parse(readFileSync(file, "utf8")).mcpServers.ffxiv.args.at(-1), host.folder);
});

test("the cookie alone, which other local servers may see, reads but cannot post", async (t) => {
  const { page } = await scene(t);
  const post = async (/** @type {Record<string, string>} */ headers) =>
    (await page.request.post(`${page.url()}api/window`, { data: {}, headers })).status();
  const origin = new URL(page.url()).origin;
  const proof = await page.evaluate(() => localStorage.proof);
  assert((await page.request.get(`${page.url()}api/state`)).ok());
  assert.equal(await post({ origin }), 401);
  assert.equal(await post({ origin, "xivmcp-proof": (await page.context().cookies())[0].value }), 401);
  assert.equal(await post({ "xivmcp-proof": proof }), 403);
  assert.equal(await post({ origin, "xivmcp-proof": proof }), 200);
});

test("when the game started the host, the browser grants only once the game's switch says so", async (t) => {
  const { host, page, link } = await scene(t, { command: ["serve", "--in-game"] });
  await plugin(host, "Farm", [tool("farm_look")]);
  await see(page, "This browser can look, refuse and stop");
  await press(button(part(page, "Farm"), "Enable"));
  await page.getByRole("status").getByText(/game/).waitFor();
  assert.equal((await host.api("state")).plugins[0].state, "undecided");
  await goTo(page, "Connect");
  assert.equal(await page.getByRole("switch").count(), 0);
  await page.getByRole("status").getByText(/game/).waitFor({ state: "detached" });
  await press(button(page, "Copy token"));
  await see(page, /^The browser can only look, refuse and stop/);

  const closed = await link.request("Window", { closed: true });
  assert.equal(closed.window, null);
  const reviewed = await link.request("Window", { closed: true, event: closed.notifications[0].click });
  assert(reviewed.open);
  const { body } = (await link.request("Window", { event: reviewed.window.tabs.at(-1).event })).window;
  await link.request("Window", { event: body.at(-1).controls[0].event });
  await part(page, "This browser can look, refuse and stop").waitFor({ state: "detached" });
  await press(button(part(page, "New plugin: Farm"), "Enable"));
  await see(page, "Nothing waits for you");
});
