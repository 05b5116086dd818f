// A plugin with the tools that the conformance suite looks for.

import { createConnection } from "node:net";
import { createInterface } from "node:readline";

/**
 * Connects and registers. Destroy the socket that it gives to end the plugin.
 * @param {import("./host.js").Host} host
 */
export async function startFixture(host) {
  const socket = createConnection(host.ready.ipc);
  let lastId = 0;
  /** @type {(fields: object) => void} */
  const send = (fields) => void socket.write(`${JSON.stringify({ jsonrpc: "2.0", ...fields })}\n`);
  /** @type {(method: string, params: object) => void} */
  const request = (method, params) => send({ id: ++lastId, method, params });
  /** @type {(name: string) => void} */
  const register = (name) => request("RegisterTool", { name, description: name, readOnly: true });

  /** @type {Record<string, (callId: string) => object>} */
  const tools = {
    test_simple_text: () => ({ result: "This is a simple text response for testing." }),
    test_error_handling: () => ({ error: "This tool always fails." }),
    test_tool_with_progress: (callId) => {
      for (const text of ["0%", "50%", "100%"]) request("ReportProgress", { callId, text });
      return { result: "done" };
    },
    // A tool that goes and comes back changes the list, and needs no new consent.
    test_trigger_tool_change: () => {
      request("UnregisterTool", { name: "test_spare" });
      register("test_spare");
      return { result: "changed" };
    },
    test_spare: () => ({ result: null }),
  };

  createInterface(socket).on("line", (line) => {
    const { id, method, params, error } = JSON.parse(line);
    if (error) throw new Error(`the host refused the fixture: ${error.message}`);
    if (method === "Invoke") send({ id, result: tools[params.tool](params.callId) });
  });
  const plugin = "Conformance";
  request("Hello", { role: "plugin", apiVersion: 2, plugin, secret: crypto.randomUUID() });
  Object.keys(tools).forEach(register);
  await host.enable(plugin, Object.keys(tools).length);
  return socket;
}
