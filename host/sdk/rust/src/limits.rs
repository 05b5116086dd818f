// Generated from messages/src/limits.rs by: UPDATE_DOCS=1 cargo test -p xivmcp-messages
pub const MESSAGE_BYTES: usize = 1048576;
pub const JSON_NESTING: usize = 64;
pub const RESULT_BYTES: usize = 262144;
