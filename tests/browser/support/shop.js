// A plugin that really spends the character's gil, for the tests of limits, the report and holds.

/** @import { Host } from "./host.js" */
/** @import { Peer } from "./peers.js" */
import { plugin, tool } from "./peers.js";

/**
 * Each of its tools is allowed, and leaves the game in the state that its arguments give.
 * `shop_buy` declares spending and `shop_wave` does not.
 * @param {Host} host
 * @param {Peer} link
 */
export async function shop(host, link) {
  const tools = [tool("shop_buy", ["spend_gil", "spend_currency"]), tool("shop_wave", ["game_ui"])];
  const peer = await plugin(host, "Shop", tools);
  peer.handlers.Invoke = ({ args }) => {
    link.notify("State", args);
    return { result: {} };
  };
  await host.enableAll();
  for (const { name } of tools) await host.api("action", { action: "set_tool", tool: name, mode: "allow" });
  return peer;
}
