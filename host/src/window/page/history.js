// Makes each place that the player goes to an entry of the browser's history.

/** @typedef {{ view: string, scrollTop: number }} Place */

/**
 * @param {Place} from
 * @param {string} view Where the player has gone.
 */
export function leave(from, view) {
  if (view === from.view) return;
  history.replaceState(from, "");
  history.pushState({ view, scrollTop: 0 }, "");
}

/** @param {(place: Place) => void} returned Called for Back and Forward. */
export function onReturn(returned) {
  addEventListener("popstate", ({ state }) => state && returned(state));
}
