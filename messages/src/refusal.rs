use serde::{Deserialize, Serialize};

/// Why something was not done, in words for a person: the cause, then the next step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl Refusal {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub fn message(&self) -> &str {
        &self.0
    }
}

/// An actor that no longer answers has checked nothing, so what needed it is refused.
impl From<actix::MailboxError> for Refusal {
    fn from(_: actix::MailboxError) -> Self {
        Self::new("xivmcp is restarting or stopping. Try again in a moment.")
    }
}

/// Builds a [`Refusal`] the way `format!` builds a string.
#[macro_export]
macro_rules! refusal {
    ($($words:tt)*) => { $crate::Refusal::new(format!($($words)*)) };
}

/// Returns early with a [`Refusal`].
#[macro_export]
macro_rules! refuse {
    ($($words:tt)*) => { return Err($crate::refusal!($($words)*).into()) };
}
