// Talks to the host: signs in, sends requests one at a time, and hears of changes.

/** @import * as Tree from "./tree.js" */

const RETRY_MS = 1500;
const ANSWER_MS = 20_000;

/** The link's ticket, if it did not sign the browser in. */
let refusedTicket = "";

/**
 * @typedef {object} Listener
 * @property {(reply: Tree.Reply, request: Tree.Request) => void} replied
 * @property {(status: number) => void} failed With 0 if the host did not answer.
 */

/** Trades the link's ticket for a cookie and a proof. The ticket leaves the address bar first. */
export async function signIn() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (ticket === null) return;
  history.replaceState(null, "", location.pathname);
  // If this fails, the browser may be signed in already; the first request tells.
  const response = await redeem(ticket);
  if (response?.ok) localStorage.setItem("proof", await response.text());
  refusedTicket = response?.ok ? "" : ticket;
}

/** @param {string} ticket */
function redeem(ticket) {
  return fetch("/sign-in", { method: "POST", body: ticket, signal: AbortSignal.timeout(ANSWER_MS) }).catch(() => null);
}

/**
 * The host's own words, since only it knows the command for its data folder.
 * @returns {Promise<string>}
 */
export async function howToSignIn() {
  const refusal = await (await redeem(refusedTicket))?.json().catch(() => null);
  return refusal?.error ?? "Type /xivmcp in the game, or get a new link with: xivmcp window";
}

/**
 * @param {Tree.Request} request
 * @param {number} patienceMs
 * @returns {Promise<Tree.Reply | number>} The status if it failed, which is 0 if the host did not answer.
 */
export async function post(request, patienceMs) {
  const response = await fetch("/api/window", {
    method: "POST",
    headers: { "content-type": "application/json", "xivmcp-proof": localStorage.getItem("proof") ?? "" },
    body: JSON.stringify(request),
    signal: AbortSignal.timeout(patienceMs),
  }).catch(() => null);
  return response?.ok ? response.json().catch(() => 0) : (response?.status ?? 0);
}

/** Keeps the view, and sends one request at a time. */
export class Connection {
  #listener;
  #view = sessionStorage.getItem("view");
  /** The first is under way. @type {Tree.Request[]} */
  #queue = [];
  #retry = 0;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
    hearChanges(() => this.send());
  }

  /** @param {Tree.Request} [request] Without one, it redraws. */
  send(request = {}) {
    const [underWay, last] = [this.#queue.at(0), this.#queue.slice(1).at(-1)];
    if (last && !isAsked(request)) return;
    const isEdit = request.value !== undefined;
    // A control whose event is still unanswered sends no second one.
    if (request.event && !isEdit && this.#queue.findLast(isAsked)?.event === request.event) return;
    // A redraw, or an earlier edit of the same field, is overtaken.
    if (last && (!isAsked(last) || (isEdit && last.event === request.event))) this.#queue.pop();
    this.#queue.push(request);
    if (!underWay) this.#work();
  }

  /** Drops the requests that have not been sent. */
  dropWaiting() {
    this.#queue.splice(1);
  }

  async #work() {
    while (this.#queue.length > 0) {
      const [request] = this.#queue;
      const reply = await post({ ...request, view: this.#view }, ANSWER_MS);
      clearTimeout(this.#retry);
      try {
        if (typeof reply === "number") this.#fail(reply);
        else this.#show(reply, request);
      } catch (error) {
        reportError(error);
      }
      this.#queue.shift();
    }
  }

  /**
   * @param {Tree.Reply} reply
   * @param {Tree.Request} request
   */
  #show(reply, request) {
    this.#view = reply.view;
    sessionStorage.setItem("view", reply.view);
    this.#listener.replied(reply, request);
  }

  /** @param {number} status */
  #fail(status) {
    // A click must not take effect later, on a screen that the player has not seen.
    this.dropWaiting();
    this.#retry = setTimeout(() => this.send(), RETRY_MS);
    this.#listener.failed(status);
  }
}

/**
 * Whether the player caused it.
 * @param {Tree.Request} request
 */
export function isAsked({ event, returnTo }) {
  return Boolean(event ?? returnTo);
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
