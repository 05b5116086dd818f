// A model's API on loopback, whose answers the test gives.
//
// It is the app's proxy too, and forwards nothing. So it sees what the app would send anywhere else.

import { EventEmitter, on, once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * One request to the model.
 * @typedef {object} Turn
 * @property {any} body
 * @property {(events: {type: string}[]) => void} answer
 */

export class Model {
  url = "";
  /** @type {string[]} What the app asked of anything but the model. */
  otherRequests = [];
  #server = createServer();
  #events = new EventEmitter();
  #turns = on(this.#events, "turn");

  /** @param {string} path Where the app posts its turns. */
  async listen(path) {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${/** @type {any} */ (this.#server.address()).port}`;
    this.#server.on("connect", (request, socket) => {
      this.otherRequests.push(`CONNECT ${request.url}`);
      socket.destroy();
    });
    this.#server.on("request", async (request, response) => {
      const { origin, pathname } = new URL(request.url ?? "", this.url);
      if (origin !== this.url) this.otherRequests.push(`${request.method} ${request.url}`);
      if (origin !== this.url || pathname !== path) return void response.writeHead(404).end();

      /** @type {Turn["answer"]} */
      const answer = (events) => {
        response.writeHead(200, { "Content-Type": "text/event-stream" });
        response.end(events.map((it) => `event: ${it.type}\ndata: ${JSON.stringify(it)}\n\n`).join(""));
      };
      this.#events.emit("turn", { body: await json(request), answer });
    });
  }

  /** @returns {Promise<Turn>} */
  async nextTurn() {
    return (await this.#turns.next()).value[0];
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
