//! Paging and searching an own tool's list.

use serde_json::Value;
use xivmcp_messages::limits::RESULT_CHARS;

use super::OwnCall;
use crate::reply_size::{Page, json_length};

/// Leaves room for the rest of the result, and for warnings.
const PAGE_CHARS: usize = RESULT_CHARS - 3000;

/// Adds the rows from `offset` on as `key`: as many as fit, and at least one.
pub(super) fn add(
    result: &mut Value,
    key: &str,
    rows: impl ExactSizeIterator<Item = Value>,
    offset: Option<usize>,
    call: &OwnCall,
) {
    result[key] = at(offset, call).take(rows, key, result);
}

pub(super) fn at(offset: Option<usize>, call: &OwnCall) -> Page {
    // A job's later steps read all of a result.
    let room = if call.step.is_some() { usize::MAX } else { PAGE_CHARS };
    Page { offset, room, size_of: json_length }
}

/// Whether any of a row's texts holds the search, in any letter case.
pub(super) fn matches(search: Option<&str>, texts: &[&str]) -> bool {
    let Some(search) = search.map(|search| search.trim().to_lowercase()) else { return true };
    texts.iter().any(|text| text.to_lowercase().contains(&search))
}
