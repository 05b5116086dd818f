//! What never changes in the practice game.

mod items;
mod zones;

pub use self::items::*;
pub use self::zones::*;

pub const RETAINER: &str = "Pipin";
