// Draws what stands around the parts: the header, the tabs, the question and the notifications.

/** @import * as Tree from "./tree.js" */
/** @import { Shape } from "./patch.js" */
import { badge, button, nodes, progress } from "./parts.js";
import { h } from "./patch.js";

/**
 * @param {Tree.Reply} reply
 * @param {Tree.Label | null} toast
 * @param {boolean} stopIsLate
 * @returns {Shape[]}
 */
export function screen({ window, question, notifications }, toast, stopIsLate) {
  if (!window) return [];
  const calm = !question && notifications.length === 0;
  const title = window.tabs.find(({ selected }) => selected)?.label;
  return [
    h("header", {}, [
      h("div", { class: "top" }, [
        brand(),
        h("div", { class: "status" }, window.status.map(badge)),
        button(window.stop),
      ]),
      h("div", { class: "tabs", role: "tablist", "aria-label": "Sections" }, window.tabs.map(tab)),
      stopIsLate && lateStop(),
    ]),
    h("div", { class: "stage" }, [
      h("aside", { "aria-label": "Waiting for you", "data-calm": calm, tabindex: -1 }, [
        question && prompt(question),
        calm && placeholder(window.reminder),
        notifications.length > 0 && h("div", { class: "notifications" }, notifications.map(notification)),
      ]),
      h("main", {}, [
        h("div", { class: "panel", role: "tabpanel", "aria-label": title, tabindex: -1 }, nodes(window.body, 2)),
      ]),
      h("div", { class: "toasts", role: "status" }, [
        toast && h("div", { class: "toast", "data-tone": toast.tone }, [h("p", {}, toast.text), closer("Close", null)]),
      ]),
    ]),
    h("p", { class: "spoken", "aria-live": "polite" }, question?.title ?? ""),
  ];
}

/**
 * In place of the window, when there is none to show.
 * @param {{ title: string, nextStep: string }} failure
 * @param {Tree.Button | undefined} stop As it was last shown. A host that stalls may still be acting.
 * @param {boolean} stopIsLate
 */
export function curtain({ title, nextStep }, stop, stopIsLate) {
  return h("main", { class: "curtain" }, [
    brand(),
    h("div", { role: "alert" }, [h("h2", {}, title), h("p", {}, nextStep)]),
    stop?.style === "stop" && button(stop),
    stopIsLate && lateStop(),
  ]);
}

function lateStop() {
  return h("div", { class: "notice late", role: "alert", "data-tone": "danger" }, [
    h("h2", { class: "title" }, "The stop has not arrived"),
    h(
      "p",
      {},
      "xivmcp is not answering, so things may still be running. Leave this page open: it keeps sending the stop.",
    ),
  ]);
}

/**
 * @param {Tree.Countdown} countdown
 * @param {number} elapsedMs since the reply that brought it
 */
export function timeLeft({ text, leftMs, totalMs }, elapsedMs) {
  const left = Math.max(0, leftMs - elapsedMs);
  const seconds = Math.ceil(left / 1000);
  const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return progress(left, totalMs, `${text} ${clock}`, "muted");
}

/**
 * Stands where questions and notifications would.
 * @param {Tree.Button | null} reminder
 */
function placeholder(reminder) {
  return h("div", { class: "calm" }, [
    h("h2", {}, reminder ? "Something waits for you" : "Nothing waits for you"),
    reminder ? button(reminder) : h("p", {}, "Questions and new plugins appear here, whichever tab you are on."),
  ]);
}

function brand() {
  return h("h1", { class: "brand" }, [h("img", { src: "/assets/icon.svg", alt: "" }), h("span", {}, "xivmcp")]);
}

/** @param {Tree.Tab} tab */
function tab({ key, label, badges, selected, event }) {
  const attributes = {
    key,
    role: "tab",
    "aria-selected": `${selected}`,
    tabindex: selected ? 0 : -1,
    "data-event": event,
  };
  return h("button", attributes, [
    h("span", {}, label),
    badges.length > 0 && h("span", { class: "counts" }, badges.map(badge)),
  ]);
}

/** @param {Tree.Prompt} prompt */
function prompt({ key, title, tone, countdown, children, buttons }) {
  return h(
    "section",
    { key, class: "question", role: "dialog", "aria-label": title, tabindex: -1, "data-tone": tone },
    [
      h("h2", {}, title),
      h("div", { class: "inside", role: "group", "aria-label": "Details", tabindex: 0 }, nodes(children, 3)),
      h("div", { class: "answers", "data-guard": title }, buttons.map(button)),
      countdown && h("div", { class: "countdown" }, [timeLeft(countdown, 0)]),
    ],
  );
}

/** @param {Tree.ConsentPrompt} notification */
function notification({ key, title, text, badges, buttons, click, dismiss }) {
  return h(
    "section",
    { key, class: "notification", role: "group", "aria-label": title, tabindex: -1, "data-event": click },
    [
      h("h2", {}, title),
      h("p", {}, text),
      h("div", { class: "row" }, badges.map(badge)),
      h("div", { class: "row", "data-guard": title + text }, buttons.map(button)),
      closer("Decide later", dismiss),
    ],
  );
}

/**
 * @param {string} name
 * @param {string | null} event
 */
function closer(name, event) {
  return h("button", { class: "closer", "aria-label": name, title: name, "data-event": event }, "×");
}
