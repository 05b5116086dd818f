// What differs between the apps: how each is run headless, and how its model calls a tool.

import { randomUUID } from "node:crypto";

/** @typedef {import("./session.js").Session} Session */

/**
 * @typedef {object} App
 * @property {string} id Its name for `xivmcp connect`.
 * @property {string} path Where it posts to the model.
 * @property {(model: string) => string[]} command Its script under node_modules, and the arguments.
 * @property {(model: string) => Record<string, string>} env
 * @property {(session: Session) => Promise<string[]>} tools This server's, as the model can see them.
 * @property {(tool: string, args: object) => {type: string}[]} call The model's answer that calls a tool.
 * @property {(body: any) => string} result The newest tool result in a request to the model.
 * @property {() => {type: string}[]} end The model's last answer.
 */

const SERVER = "mcp__ffxiv";
const PROMPT = "Help me with the game.";

/** @type {(names: string[]) => string[]} */
const ours = (names) => names.flatMap((name) => name.split(`${SERVER}__`).slice(1));

/** @type {(content: string | {text: string}[]) => string} */
const textOf = (content) => (typeof content === "string" ? content : content.map((it) => it.text).join("\n"));

/** @type {(block: object, delta: object, reason: string) => any[]} */
function anthropicMessage(block, delta, reason) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model: "mock", content: [], usage };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: reason }, usage },
    { type: "message_stop" },
  ];
}

/** @type {App} */
const claudeCode = {
  id: "claude-code",
  path: "/v1/messages",
  command: () => ["@anthropic-ai/claude-code/cli-wrapper.cjs", "-p", PROMPT, "--tools", "", "--allowedTools", SERVER],
  env: (model) => ({
    ANTHROPIC_BASE_URL: model,
    ANTHROPIC_API_KEY: "dummy",
    // Telemetry, error reports and update checks.
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  }),
  tools: async ({ request }) => ours(request.tools.map((/** @type {any} */ tool) => tool.name)),
  call: (tool, args) =>
    anthropicMessage(
      { type: "tool_use", id: `toolu_${randomUUID()}`, name: `${SERVER}__${tool}`, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(args) },
      "tool_use",
    ),
  result: (body) => {
    /** @type {any[]} */
    const blocks = body.messages.flatMap((/** @type {any} */ message) => message.content);
    return textOf(blocks.findLast((block) => block.type === "tool_result").content);
  },
  end: () => anthropicMessage({ type: "text", text: "" }, { type: "text_delta", text: "Done." }, "end_turn"),
};

/** @type {(item: object) => any[]} */
function openAiResponse(item) {
  const response = { id: `resp_${randomUUID()}` };
  return [
    { type: "response.created", response },
    { type: "response.output_item.done", item },
    { type: "response.completed", response },
  ];
}

/** @type {(model: string, ...more: string[]) => string[]} */
function codexCommand(model, ...more) {
  const settings = [
    'model_provider="mock"',
    `model_providers.mock={name="mock", base_url="${model}/v1", wire_api="responses"}`,
    // Headless, Codex declines whatever it would ask its user about.
    'mcp_servers.ffxiv.default_tools_approval_mode="approve"',
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    "feedback.enabled=false",
    "features.apps=false",
    "features.plugins=false",
    "features.shell_tool=false",
    ...more,
  ];
  return ["@openai/codex/bin/codex.js", "exec", "--skip-git-repo-check", ...settings.flatMap((it) => ["-c", it]), PROMPT];
}

/** @type {(input: string) => any[]} */
const script = (input) => openAiResponse({ type: "custom_tool_call", call_id: randomUUID(), name: "exec", input });

/**
 * Codex's default model finds and calls tools from scripts that it writes.
 * @type {App}
 */
const codex = {
  id: "codex",
  path: "/v1/responses",
  command: (model) => codexCommand(model),
  env: () => ({}),
  tools: async (session) => {
    const names = await session.answer(script("text(ALL_TOOLS.map((tool) => tool.name).join(' '))"));
    return ours(names.split(/\s/));
  },
  call: (tool, args) => script(`text(await tools.${SERVER}__${tool}(${JSON.stringify(args)}))`),
  result: (body) => textOf(body.input.findLast((/** @type {any} */ item) => item.output).output),
  end: () => openAiResponse({ type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] }),
};

/**
 * Other models get the tools from Codex as functions.
 * @type {App}
 */
const codexFunctions = {
  ...codex,
  command: (model) => codexCommand(model, 'model="mock"'),
  tools: async ({ request }) => {
    const server = request.tools.find((/** @type {any} */ tool) => tool.name === SERVER);
    return server?.tools.map((/** @type {any} */ tool) => tool.name) ?? [];
  },
  call: (name, args) =>
    openAiResponse({ type: "function_call", call_id: randomUUID(), namespace: SERVER, name, arguments: JSON.stringify(args) }),
};

/** @type {Record<string, App>} */
export const APPS = { "claude-code": claudeCode, codex, "codex-functions": codexFunctions };
