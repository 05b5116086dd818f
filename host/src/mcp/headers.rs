//! MCP's own HTTP headers.

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use rmcp::model::ProtocolVersion;
use xivmcp_messages::text;

pub const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
pub const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub const METHOD: HeaderName = HeaderName::from_static("mcp-method");
pub const NAME: HeaderName = HeaderName::from_static("mcp-name");

pub fn version(headers: &HeaderMap) -> Option<&str> {
    headers.get(PROTOCOL_VERSION).map(|version| version.to_str().unwrap_or_default())
}

/// What to say of a protocol version that is not served.
pub fn unknown_version(headers: &HeaderMap) -> Option<String> {
    let known = || ProtocolVersion::KNOWN_VERSIONS.iter().map(ProtocolVersion::as_str);
    let version = text::quoted(version(headers).filter(|asked| known().all(|it| it != *asked))?);
    let known = known().collect::<Vec<_>>().join(", ");
    Some(format!("The protocol version {version} is not served. Use one of {known}."))
}

/// The request's session id, in a protocol version that has sessions.
pub fn session(headers: &HeaderMap) -> Option<&HeaderValue> {
    let sessionless = ProtocolVersion::NO_INITIALIZE;
    headers.get(SESSION_ID).filter(|_| version(headers) < Some(sessionless.as_str()))
}
