// Plays the demo up to a moment that shows much of the window, and takes its picture.

import { answer, button, goTo, launch, open, see, unfold } from "../support/browser.js";
import { Host } from "../support/host.js";

const host = new Host({ command: ["demo", "--no-open"] });
const browser = await launch();
try {
  const page = await open(browser, await host.start(), {
    viewport: { width: 1280, height: 900 },
    deviceScaleFactor: 1.5,
  });
  await host.enableAll();
  await goTo(page, "Third-party plugins");
  await Promise.all([host.call("lucky_fortune"), answer(page, "Allow once")]);
  await see(page, "Suspended");
  await unfold(page, "Ore Miner");

  const call = host.call("hello_buy", { item: "Potion", quantity: 3 });
  await button(page, "Allow once").click({ trial: true });
  await page.mouse.move(0, 0);
  await page.screenshot({ path: process.argv[2] });
  await Promise.all([call, answer(page, "Decline")]);
} finally {
  await browser.close();
  await host.remove();
}
