// Ties the page together: the player's input goes to the host, and its replies go on screen.

/** @import * as Tree from "./tree.js" */
import { connect, signIn } from "./host.js";
import { curtain, screen, timeLeft } from "./layout.js";
import { CLICK_GUARD_MS } from "./limits.js";
import { patch } from "./patch.js";

const TOAST_MS = 3000;
const TICK_MS = 250;

const app = /** @type {HTMLElement} */ (document.getElementById("app"));
/** @type {Tree.Reply | null} */
let shown = null;
let shownAt = 0;
/** @type {Tree.Label | null} */
let toast = null;
let toastTimer = 0;
let ticker = 0;
let pointer = { x: -1, y: -1 };
// As of the last draw: each guarded row's position, and each control's label and event.
const places = new WeakMap();
const wordings = new WeakMap();
const purposes = new WeakMap();
const guards = /** @type {WeakMap<Element, number>} */ (new WeakMap());

await signIn();
const send = connect({ replied, failed });
send();

/**
 * @param {Tree.Reply} reply
 * @param {boolean} asked
 */
function replied(reply, asked) {
  shown = reply;
  shownAt = performance.now();
  if (reply.toast || (asked && toast?.tone !== "good")) announce(reply.toast);
  draw(asked, reply.rewind);

  if (reply.clipboard !== null) {
    navigator.clipboard.writeText(reply.clipboard).catch(() => {
      announce({
        text: "The browser did not allow copying. Allow the clipboard for this page, and try again.",
        tone: "danger",
      });
      draw(true);
    });
  }
  const waiting = reply.question ? "Question" : reply.notifications.length > 0 && "New plugin";
  document.title = waiting ? `● ${waiting} · xivmcp` : "xivmcp";
  clearInterval(ticker);
  if (reply.question?.countdown) ticker = setInterval(tick, TICK_MS);
}

/** @param {number} status */
function failed(status) {
  shown = null;
  document.title = "xivmcp";
  patch(app, [
    status === 401
      ? curtain("This browser is not signed in", "Run “xivmcp window” for a fresh link, or type /xivmcp in the game.")
      : curtain(
          "xivmcp is not answering",
          "Start the game, or xivmcp itself. This page comes back as soon as it runs.",
        ),
  ]);
}

/** @param {Tree.Label | null} label */
function announce(label) {
  toast = label;
  clearTimeout(toastTimer);
  if (label?.tone === "good") toastTimer = setTimeout(closeToast, TOAST_MS);
}

function closeToast() {
  announce(null);
  draw(true);
}

/** @param {boolean} asked Whether the player caused this draw. */
function draw(asked, rewind = false) {
  if (!shown) return;
  const wasDrawn = app.querySelector("main") !== null;
  const aimedAt = underPointer();
  patch(app, screen(shown, toast));
  tick();
  if (rewind) app.querySelector("main")?.scrollTo(0, 0);
  const slidIn = underPointer();
  if (slidIn && slidIn !== aimedAt) guard(slidIn);
  for (const row of app.querySelectorAll("[data-guard]")) {
    const place = row.getBoundingClientRect().top + (row.closest(".notifications")?.scrollTop ?? 0);
    if (changed(places, row, `${row.getAttribute("data-guard")} ${Math.round(place)}`) !== false) {
      row.querySelectorAll("button").forEach(guard);
    }
  }
  // A control that is new, or means something else now: Enable for a plugin that just grew, or Release
  // under the second half of a double click. Stopping is never held up.
  for (const control of app.querySelectorAll(".button, .switch")) {
    const wording = control.matches(".button") ? control.textContent : "";
    const reworded = changed(wordings, control, wording);
    const repurposed = changed(purposes, control, control.getAttribute("data-event") ?? "");
    const arrived = repurposed === undefined && wasDrawn && control.matches("[data-style=primary]");
    if ((reworded || ((repurposed || arrived) && !asked)) && !control.matches("[data-style=danger]")) guard(control);
  }
  markOverflow();
}

function underPointer() {
  return document.elementFromPoint(pointer.x, pointer.y)?.closest("main button");
}

/** Says so when some of the question is out of sight. */
function markOverflow() {
  const box = app.querySelector(".question > .inside");
  box?.toggleAttribute("data-more", box.scrollHeight - box.scrollTop - box.clientHeight > 8);
}

/**
 * @param {WeakMap<Element, string>} looks
 * @param {Element} element
 * @param {string} look
 * @returns {boolean | undefined} Undefined for an element that is new.
 */
function changed(looks, element, look) {
  const before = looks.get(element);
  looks.set(element, look);
  return before === undefined ? undefined : before !== look;
}

/**
 * Ignores clicks for a moment, since they were meant for what stood there before.
 * @param {Element} control
 */
function guard(control) {
  control.setAttribute("aria-disabled", "true");
  clearTimeout(guards.get(control));
  guards.set(
    control,
    setTimeout(() => control.removeAttribute("aria-disabled"), CLICK_GUARD_MS),
  );
}

function tick() {
  const [box, countdown] = [app.querySelector(".countdown"), shown?.question?.countdown];
  if (box && countdown) patch(box, [timeLeft(countdown, performance.now() - shownAt)]);
}

/**
 * @param {Event} event
 * @param {string} selector
 */
function within(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/** Below its description, or above if there is more room, and never off the screen. */
function placeTooltip(/** @type {Event} */ event) {
  const description = within(event, ".description");
  const tooltip = description?.querySelector(".tooltip");
  if (!description || !(tooltip instanceof HTMLElement)) return;
  const { top, bottom, left } = description.getBoundingClientRect();
  const below = innerHeight - bottom > top;
  Object.assign(tooltip.style, {
    left: `${Math.max(8, Math.min(left, innerWidth - tooltip.offsetWidth - 8))}px`,
    top: below ? `${bottom}px` : "auto",
    bottom: below ? "auto" : `${innerHeight - top}px`,
    maxHeight: `${(below ? innerHeight - bottom : top) - 8}px`,
  });
  // Unless it must be scrolled, it lets the pointer through to what it covers.
  tooltip.style.pointerEvents = tooltip.scrollHeight > tooltip.clientHeight ? "auto" : "none";
}

app.addEventListener("click", (click) => {
  if (within(click, ".toast .closer")) return closeToast();
  const control = within(click, "button, .notification");
  const event = control?.getAttribute("data-event");
  if (event && !control?.hasAttribute("aria-disabled")) send(event);
});

app.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLSelectElement) send(target.value);
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement)
    send(target.dataset.event, target.value);
});

app.addEventListener("keydown", (key) => {
  if (key.key === "Escape") {
    if (key.target instanceof HTMLElement && within(key, ".description")) key.target.blur();
    return closeToast();
  }
  const tab = within(key, "[role=tab]");
  const tabs = [...app.querySelectorAll("[role=tab]")];
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key.key];
  const next = tab && step && tabs.at((tabs.indexOf(tab) + step) % tabs.length);
  if (!(next instanceof HTMLElement)) return;
  next.focus();
  next.click();
});

app.addEventListener("scroll", markOverflow, { capture: true });
addEventListener("resize", markOverflow);
for (const name of /** @type {const} */ (["pointermove", "pointerdown"])) {
  app.addEventListener(name, ({ x, y }) => {
    pointer = { x, y };
  });
}
app.addEventListener("pointerover", placeTooltip);
app.addEventListener("focusin", placeTooltip);
addEventListener("hashchange", () => signIn().then(() => send()));
