use serde::Serialize;

/// What a call is about to spend or give up, for [`Call::approve_cost`](crate::Call::approve_cost).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    amount: Option<u64>,
    currency: Option<String>,
    items: Option<Vec<u32>>,
}

impl Cost {
    /// That much gil.
    pub fn gil(amount: u64) -> Self {
        Self { amount: Some(amount), ..Self::default() }
    }

    /// That much of the currency with this id or name.
    pub fn currency(currency: impl Into<String>, amount: u64) -> Self {
        Self { amount: Some(amount), currency: Some(currency.into()), items: None }
    }

    /// The items with these ids are sold, traded or destroyed.
    pub fn items(ids: impl IntoIterator<Item = u32>) -> Self {
        Self::default().and_items(ids)
    }

    /// The same cost, and these items too.
    #[must_use]
    pub fn and_items(mut self, ids: impl IntoIterator<Item = u32>) -> Self {
        self.items.get_or_insert_default().extend(ids);
        self
    }
}
