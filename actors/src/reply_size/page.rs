//! A list that may be too long for one reply, a page at a time.

use serde_json::Value;
use xivmcp_messages::text::grouped;

/// Which part of a list a reply takes.
pub(crate) struct Page {
    pub offset: Option<usize>,
    pub room: usize,
    /// Measures a row, in the unit of `room`.
    pub size_of: fn(&Value) -> usize,
}

impl Page {
    /// The rows from `offset` on: as many as fit, and at least one. If more follow, `result` is
    /// given their `nextOffset`, and a `leftOut` that calls them `noun`.
    pub fn take(
        self,
        rows: impl ExactSizeIterator<Item = Value>,
        noun: &str,
        result: &mut Value,
    ) -> Value {
        let (all, offset) = (rows.len(), self.offset.unwrap_or(0));
        let mut size = 0;
        let fits = |row: &Value| {
            let is_first = size == 0;
            size += (self.size_of)(row) + ",".len();
            is_first || size <= self.room
        };
        let page: Vec<_> = rows.skip(offset).take_while(fits).collect();
        let next = offset.saturating_add(page.len());
        if next < all {
            let more = grouped((all - next) as u64);
            result["nextOffset"] = next.into();
            result["leftOut"] =
                [format!("{more} more {noun}. Call again with offset {next}.")].into();
        }
        page.into()
    }
}
