// Holds back controls that a redraw has put under the pointer, or has given another meaning.

import { CLICK_GUARD_MS } from "./limits.js";

const REFUSING = "[data-style=danger], [data-style=stop]";

let pointer = { x: -1, y: -1 };
// As of the last draw: each guarded row's position, and each control's label and event.
const places = new WeakMap();
const wordings = new WeakMap();
const purposes = new WeakMap();
const timers = /** @type {WeakMap<Element, number>} */ (new WeakMap());

for (const name of /** @type {const} */ (["pointermove", "pointerdown"])) {
  addEventListener(name, ({ x, y }) => {
    pointer = { x, y };
  });
}

/**
 * Call it before a redraw, and call its result afterwards.
 * @param {Element} app
 * @param {boolean} asked Whether the player caused the redraw.
 */
export function guardChanges(app, asked) {
  const wasDrawn = app.querySelector("main") !== null;
  const aimedAt = underPointer();
  return () => {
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
      if ((reworded || ((repurposed || arrived) && !asked)) && !control.matches(REFUSING)) guard(control);
    }
  };
}

function underPointer() {
  return document.elementFromPoint(pointer.x, pointer.y)?.closest("main button");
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
  clearTimeout(timers.get(control));
  timers.set(
    control,
    setTimeout(() => control.removeAttribute("aria-disabled"), CLICK_GUARD_MS),
  );
}
