//! JSON-RPC batches, which a server of version 2025-03-26 must read. Later versions have none.

use rmcp::ErrorData;
use rmcp::model::{ProtocolVersion, ServerJsonRpcMessage};
use serde_json::value::RawValue;

use super::message::{MessageHead, invalid_request};

const MAX_MESSAGES: usize = 64;

pub fn is_batch(json: &[u8]) -> bool {
    json.trim_ascii_start().starts_with(b"[")
}

/// The messages of a batch, each as JSON text. The error is the response to send.
pub fn split<'a>(
    json: &'a [u8],
    version: Option<&str>,
) -> Result<Vec<&'a [u8]>, Box<ServerJsonRpcMessage>> {
    let refused = |message: String| Err(invalid_request(message, None).into());
    if version.is_some_and(|version| version > ProtocolVersion::V_2025_03_26.as_str()) {
        return refused("This protocol version has no batches. Send one message at a time.".into());
    }
    let messages: Vec<&RawValue> = serde_json::from_slice(json).map_err(|error| {
        let message = format!("The batch is not JSON ({error}). Send a list of JSON-RPC messages.");
        ServerJsonRpcMessage::error(ErrorData::parse_error(message, None), None)
    })?;
    if !(1..=MAX_MESSAGES).contains(&messages.len()) {
        return refused(format!("A batch holds 1 to {MAX_MESSAGES} messages. Send that many."));
    }
    let messages: Vec<_> = messages.into_iter().map(|message| message.get().as_bytes()).collect();
    // The specification rules out the first, and the second would never end.
    for head in messages.iter().filter_map(|message| MessageHead::read(message).ok()) {
        if matches!(&*head.method, "initialize" | "subscriptions/listen") {
            return refused(format!("{} cannot be part of a batch. Send it alone.", head.method));
        }
    }
    Ok(messages)
}
