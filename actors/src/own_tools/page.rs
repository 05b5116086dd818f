//! A list that may be too long for one reply, a page at a time.

use serde_json::Value;
use xivmcp_messages::limits::RESULT_CHARS;
use xivmcp_messages::text::grouped;

use super::OwnCall;
use crate::reply_size::json_length;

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
    // A job's later steps read all of a result.
    let room = if call.step.is_some() { usize::MAX } else { PAGE_CHARS };
    let (all, offset) = (rows.len(), offset.unwrap_or(0));
    let mut length = 0;
    let fits = |row: &Value| {
        let is_first = length == 0;
        length += json_length(row) + ",".len();
        is_first || length <= room
    };
    let page: Vec<_> = rows.skip(offset).take_while(fits).collect();
    let next = offset.saturating_add(page.len());
    result[key] = page.into();
    if next < all {
        let more = grouped((all - next) as u64);
        result["nextOffset"] = next.into();
        result["leftOut"] =
            [format!("{more} more {key}. Call again with offset {next}, or give search.")].into();
    }
}

/// Whether any of a row's texts holds the search, in any letter case.
pub(super) fn matches(search: Option<&str>, texts: &[&str]) -> bool {
    let Some(search) = search.map(|search| search.trim().to_lowercase()) else { return true };
    texts.iter().any(|text| text.to_lowercase().contains(&search))
}
