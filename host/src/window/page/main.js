// Ties the page together: the player's input goes to the host, and its replies go on screen.

/** @import * as Tree from "./tree.js" */
import { keepFocus } from "./focus.js";
import { guardChanges } from "./guards.js";
import { leave, onReturn } from "./history.js";
import { Connection, howToSignIn, isAsked, signIn } from "./host.js";
import { curtain, screen, timeLeft } from "./layout.js";
import { patch } from "./patch.js";
import { deliverStop } from "./stop.js";

const TOAST_MS = 3000;
const TICK_MS = 250;

const app = /** @type {HTMLElement} */ (document.getElementById("app"));
/** @type {Tree.Reply | null} */
let shown = null;
let shownAt = 0;
/** Why the last request failed, if it did. @type {{ title: string, nextStep: string } | null} */
let failure = null;
/** @type {"none" | "sent" | "late"} */
let stop = "none";
/** @type {Tree.Label | null} */
let toast = null;
let toastTimer = 0;
let ticker = 0;
/** The field in which Enter was last pressed. @type {{ field: HTMLInputElement, text: string } | null} */
let submitted = null;

await signIn();
const host = new Connection({ replied, failed });
host.send();

/**
 * @param {Tree.Reply} reply
 * @param {Tree.Request} request
 */
function replied(reply, request) {
  const asked = isAsked(request);
  if (shown && asked && reply.rewind) leave({ view: shown.view, scrollTop: panel()?.scrollTop ?? 0 }, reply.view);
  [shown, shownAt, failure] = [reply, performance.now(), null];
  if (reply.toast || (asked && toast?.tone !== "good")) announce(reply.toast);
  draw(asked, request.returnTo ? history.state?.scrollTop : reply.rewind ? 0 : undefined);

  if (submitted && request.event === submitted.field.dataset.submit) {
    // The host may have emptied it. What was typed since then stays.
    if (submitted.field.value === submitted.text) submitted.field.value = submitted.field.defaultValue;
    submitted = null;
  }
  if (reply.clipboard !== null) copy(reply.clipboard);
  const waiting = waitingFor(reply);
  document.title = waiting ? `● ${waiting} · xivmcp` : "xivmcp";
  clearInterval(ticker);
  if (reply.question?.countdown) ticker = setInterval(tick, TICK_MS);
}

/** @param {Tree.Reply} reply */
function waitingFor({ question, notifications, window }) {
  if (question) return "Question";
  if (notifications.length > 0) return "New plugin";
  return window?.reminder && "Waiting for you";
}

/** @param {number} status */
async function failed(status) {
  const before = shown;
  const nextStep =
    status === 401 ? await howToSignIn() : "Start the game, or xivmcp itself. This page comes back as soon as it runs.";
  if (shown !== before) return;
  failure = { title: status === 401 ? "This browser is not signed in" : "xivmcp is not answering", nextStep };
  document.title = "xivmcp";
  draw(false);
}

/** @param {string} event */
async function stopEverything(event) {
  if (stop !== "none") return;
  stop = "sent";
  host.dropWaiting();
  const reply = await deliverStop(event, () => {
    stop = "late";
    draw(false);
  });
  stop = "none";
  announce(reply.toast);
  draw(false);
  host.send();
}

/** @param {string} text */
function copy(text) {
  navigator.clipboard.writeText(text).catch(() => {
    announce({
      text: "The browser did not allow copying. Allow the clipboard for this page, and try again.",
      tone: "danger",
    });
    draw(true);
  });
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

/**
 * @param {boolean} asked Whether the player caused this draw.
 * @param {number} [scrollTop] Where the tab is scrolled to, unless it stays.
 */
function draw(asked, scrollTop) {
  const [guard, refocus] = [guardChanges(app, asked), keepFocus(app, asked)];
  const stopIsLate = stop === "late";
  if (failure) patch(app, [curtain(failure, shown?.window?.stop, stopIsLate)]);
  else if (shown) patch(app, screen(shown, toast, stopIsLate));
  tick();
  if (scrollTop !== undefined) panel()?.scrollTo(0, scrollTop);
  refocus();
  guard();
  markOverflow();
}

function panel() {
  return app.querySelector(".panel");
}

/** Says so when some of the question is out of sight. */
function markOverflow() {
  const box = app.querySelector(".question > .inside");
  box?.toggleAttribute("data-more", box.scrollHeight - box.scrollTop - box.clientHeight > 8);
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
  if (!event || control?.hasAttribute("aria-disabled")) return;
  if (control?.matches("[data-style=stop]")) stopEverything(event);
  // The second half of a double click does nothing.
  else if (click.detail < 2) host.send({ event });
});

app.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLSelectElement) host.send({ event: target.value });
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement)
    host.send({ event: target.dataset.event, value: target.value });
});

app.addEventListener("keydown", (key) => {
  if (key.key === "Enter") return pressEnter(key);
  if (key.key === "Escape") {
    within(key, ".description")?.closest("section")?.focus({ preventScroll: true });
    return closeToast();
  }
  const tab = within(key, "[role=tab]");
  if (!tab || key.altKey || key.metaKey) return;
  const tabs = [...app.querySelectorAll("[role=tab]")];
  const at = tabs.indexOf(tab);
  const index = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[key.key];
  const next = index !== undefined && tabs.at(index);
  if (!(next instanceof HTMLElement)) return;
  next.focus();
  next.click();
});

/** @param {KeyboardEvent} key */
function pressEnter(key) {
  const field = key.target;
  if (field instanceof HTMLTextAreaElement) return;
  // A key that is held down acts once.
  if (key.repeat) return key.preventDefault();
  // An input method takes Enter to accept a word.
  if (!(field instanceof HTMLInputElement) || !field.dataset.submit || key.isComposing) return;
  submitted = { field, text: field.value };
  host.send({ event: field.dataset.submit });
}

app.addEventListener("scroll", markOverflow, { capture: true });
addEventListener("resize", markOverflow);
app.addEventListener("pointerover", placeTooltip);
app.addEventListener("focusin", placeTooltip);
addEventListener("hashchange", () => signIn().then(() => host.send()));
onReturn(({ view }) => host.send({ returnTo: view }));
