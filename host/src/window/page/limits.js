// Generated from messages/src/limits.rs by: UPDATE_DOCS=1 cargo test -p xivmcp-messages
export const CLICK_GUARD_MS = 700;
export const INPUT_CHARS = 4000;
