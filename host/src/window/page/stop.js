// Stop everything. It waits behind no other request, and is sent until the host has answered.

/** @import * as Tree from "./tree.js" */
import { post } from "./host.js";

const LATE_MS = 1000;
const ANSWER_MS = 5000;
const RETRY_MS = 500;

/**
 * @param {string} event
 * @param {() => void} isLate Called once, if the answer takes long.
 * @returns {Promise<Tree.Reply>}
 */
export async function deliverStop(event, isLate) {
  const timer = setTimeout(isLate, LATE_MS);
  for (;;) {
    const reply = await post({ event, closed: true }, ANSWER_MS);
    if (typeof reply !== "number") {
      clearTimeout(timer);
      return reply;
    }
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}
