//! The ledger: each change of gil, a currency or an item, counted once.

mod recent;

pub(crate) use self::recent::RecentSpending;
