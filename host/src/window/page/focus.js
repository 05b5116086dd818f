// Keeps the keyboard's place when a redraw removes or disables the control that had it.

const FORM_PARTS = ".panel .notice, .panel .notice input";

/**
 * Call it before a redraw, and call its result afterwards. The focus goes into a form that the
 * player has just opened, or else to what held the control. It never goes to another button,
 * which a second Enter would press.
 * @param {Element} app
 * @param {boolean} asked Whether the player caused the redraw.
 */
export function keepFocus(app, asked) {
  const focused = document.activeElement;
  if (!focused || !app.contains(focused)) return () => {};
  const holders = [...app.querySelectorAll("section, aside")].filter((one) => one.contains(focused)).reverse();
  const known = new Set(app.querySelectorAll(FORM_PARTS));
  return () => {
    if (focused.isConnected && !focused.matches(":disabled")) return;
    const holder = holders.find((one) => one.isConnected);
    const opened = [...(holder?.querySelectorAll(FORM_PARTS) ?? [])].filter((one) => asked && !known.has(one));
    const places = [opened.find((one) => one.matches("input")), opened[0], holder, app.querySelector(".panel")];
    const place = places.find((one) => one?.checkVisibility());
    if (place instanceof HTMLElement) place.focus({ preventScroll: !opened.includes(place) });
  };
}
