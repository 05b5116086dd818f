//! Completes a reply to a peer: it names the unknown keys, and fits one line.

use serde_json::{Value, json};
use xivmcp_messages::job::JobView;
use xivmcp_messages::limits::{MESSAGE_BYTES, RESULT_CHARS};
use xivmcp_messages::text;
use xivmcp_messages::wire::RpcError;

use crate::large_work;
use crate::reply_size::{Page, json_bytes, shrink};

/// Leaves room for the request's id, and for warnings.
const ROOM_BYTES: usize = MESSAGE_BYTES - 32 * 1024;
/// `shrink` counts UTF-16 units, and one takes at most this many bytes.
const BYTES_PER_UNIT: usize = 3;

pub(super) fn complete(
    outcome: Result<Value, RpcError>,
    warnings: Vec<String>,
) -> Result<Value, RpcError> {
    let mut result = outcome.map_err(|error| complete_error(error, &warnings))?;
    if json_bytes(&result) > ROOM_BYTES {
        shrink::to_fit(&mut result, ROOM_BYTES / BYTES_PER_UNIT);
    }
    if let Some(fields) = result.as_object_mut().filter(|_| !warnings.is_empty()) {
        fields.insert("warnings".into(), warnings.into());
    }
    Ok(result)
}

pub(super) fn complete_error(mut error: RpcError, warnings: &[String]) -> RpcError {
    if let Some(start) = text::cut(&error.message, RESULT_CHARS) {
        let limit = text::count(RESULT_CHARS, "character");
        error.message = format!("{start}… This was cut at {limit}. Correct these to see the rest.");
    }
    error.message.extend(warnings.iter().flat_map(|warning| [" ", warning.as_str()]));
    error
}

pub(super) async fn of_job(job: JobView) -> Value {
    large_work::run_if(large_work::is_large(&job), move || json!({"job": job})).await
}

pub(super) fn page(offset: Option<usize>) -> Page {
    // The rest of the result says where the next page starts.
    Page { offset, room: ROOM_BYTES - 1024, size_of: json_bytes }
}
