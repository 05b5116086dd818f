// Talks to the host: signs in, sends requests one at a time, and hears of changes.

/** @import * as Tree from "./tree.js" */

const RETRY_MS = 1500;
const ANSWER_MS = 20_000;

/**
 * @typedef {object} Listener
 * @property {(reply: Tree.Reply, asked: boolean) => void} replied `asked`: an event caused it.
 * @property {(status: number) => void} failed With 0 if the host did not answer.
 */

/** Trades the link's ticket for a cookie and a proof. The ticket leaves the address bar first. */
export async function signIn() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (ticket === null) return;
  history.replaceState(null, "", location.pathname);
  // If this fails, the browser may be signed in already; the first request tells.
  const response = await fetch("/sign-in", { method: "POST", body: ticket }).catch(() => null);
  if (response?.ok) localStorage.setItem("proof", await response.text());
}

/**
 * @param {Listener} listener
 * @returns {(event?: string, value?: string) => void} Sends an event or, without one, redraws.
 */
export function connect(listener) {
  /** @type {Tree.Request[]} */
  const waiting = [];
  let view = sessionStorage.getItem("view") ?? undefined;
  let busy = false;
  let retry = 0;

  /** @param {Tree.Request} request */
  async function exchange(request) {
    const response = await fetch("/api/window", {
      method: "POST",
      headers: { "content-type": "application/json", "xivmcp-proof": localStorage.getItem("proof") ?? "" },
      body: JSON.stringify({ ...request, view }),
      signal: AbortSignal.timeout(ANSWER_MS),
    }).catch(() => null);
    /** @type {Tree.Reply | null} */
    const reply = response?.ok ? await response.json().catch(() => null) : null;
    clearTimeout(retry);
    if (reply) {
      view = reply.view;
      sessionStorage.setItem("view", view);
      listener.replied(reply, request.event !== undefined);
      return;
    }
    // A click must not take effect later, on a screen that the player has not seen.
    waiting.length = 0;
    retry = setTimeout(send, RETRY_MS);
    listener.failed(response?.status ?? 0);
  }

  /**
   * @param {string} [event]
   * @param {string} [value]
   */
  async function send(event, value) {
    const last = waiting.at(-1);
    if (last && event === undefined) return;
    // A redraw, or an earlier edit of the same field, is overtaken.
    if (last && (last.event === undefined || (value !== undefined && last.event === event))) waiting.pop();
    waiting.push({ event, value });
    if (busy) return;
    busy = true;
    try {
      for (let next = waiting.shift(); next; next = waiting.shift()) await exchange(next);
    } finally {
      busy = false;
    }
  }

  hearChanges(() => send());
  return send;
}

/**
 * A browser allows six connections to a host, so one tab listens and tells the others.
 * @param {() => void} changed
 */
function hearChanges(changed) {
  const tabs = new BroadcastChannel("changes");
  tabs.onmessage = changed;
  const tell = () => {
    changed();
    tabs.postMessage(null);
  };
  const listen = () => {
    const source = new EventSource("/api/window/changes");
    source.onmessage = tell;
    source.onerror = () => {
      source.close();
      tell();
      setTimeout(listen, RETRY_MS);
    };
  };
  navigator.locks.request("changes", () => new Promise(listen));
}
