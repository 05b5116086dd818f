import assert from "node:assert/strict";

/**
 * The `structuredContent` of a call that went well.
 * @param {any} result
 * @returns {any}
 */
export function succeeded(result) {
  assert.ok(!result.isError, JSON.stringify(result));
  return result.structuredContent;
}
