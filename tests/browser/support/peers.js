// A plugin and a game link, on the host's IPC.

/** @import { Host } from "./host.js" */
import { createConnection } from "node:net";
import { createInterface } from "node:readline";

export class Peer {
  /** How it answers the host's requests, by method. @type {Record<string, (params: any) => unknown>} */
  handlers = {};
  /** @type {Map<number, PromiseWithResolvers<any>>} */
  #asked = new Map();
  #socket;

  /** @param {Host} host */
  constructor(host) {
    this.#socket = createConnection(host.addresses.ipc);
    createInterface(this.#socket)
      .on("line", (line) => this.#receive(JSON.parse(line)))
      // Tests end by killing the host.
      .on("error", () => {});
  }

  /**
   * @param {string} method
   * @param {object} [params]
   */
  request(method, params = {}) {
    const [id, answer] = [this.#asked.size, Promise.withResolvers()];
    this.#asked.set(id, answer);
    this.#write({ id, method, params });
    return /** @type {Promise<any>} */ (answer.promise);
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  notify(method, params) {
    this.#write({ method, params });
  }

  /** @param {object} message */
  #write(message) {
    this.#socket.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** @param {any} message */
  async #receive({ id, method, params, result, error }) {
    if (method === undefined) {
      if (error) this.#asked.get(id)?.reject(new Error(error.message));
      else this.#asked.get(id)?.resolve(result);
    } else if (id !== undefined) {
      const handler = this.handlers[method];
      this.#write(handler ? { id, result: await handler(params) } : { id, error: { code: -32601, message: method } });
    }
  }
}

/**
 * @param {string} name
 * @param {string[]} capabilities None for a read-only tool.
 */
export function tool(name, capabilities = [], description = `Does what ${name} does.`) {
  const inputSchema = { type: "object", additionalProperties: true };
  return { name, description, capabilities, readOnly: capabilities.length === 0, inputSchema };
}

/**
 * Each of its tools answers with its arguments, until `handlers.Invoke` is replaced.
 * @param {Host} host
 * @param {string} id
 * @param {object[]} tools
 * @param {object} [hello] What to say differently in Hello.
 */
export async function plugin(host, id, tools, hello = {}) {
  const peer = new Peer(host);
  peer.handlers.Invoke = ({ args }) => ({ result: args });
  const secret = "a secret of sixteen or more";
  await peer.request("Hello", {
    role: "plugin",
    apiVersion: 2,
    plugin: id,
    name: id,
    version: "1.0.0",
    secret,
    ...hello,
  });
  await Promise.all(tools.map((one) => peer.request("RegisterTool", one)));
  return peer;
}

/**
 * A character who stands still with 100,000 gil.
 * @param {Host} host
 */
export async function game(host) {
  const peer = new Peer(host);
  peer.handlers.Sync = () => ({});
  await peer.request("Hello", { role: "game", apiVersion: 2, playerKey: host.secret("player.key") });
  peer.notify("State", {
    loggedIn: true,
    character: "1",
    zone: { id: 129, name: "Limsa Lominsa Lower Decks" },
    world: { id: 33, name: "Twintania" },
    gil: 100_000,
    currencies: {},
    items: {},
    chatSent: 0,
  });
  return peer;
}
