use std::fmt;

/// Why something did not happen. Each reads as a sentence for a person.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The host said no. The text names the cause and the next step.
    #[error("{0}")]
    Refused(String),
    /// There is no connection, or it ended before the answer came.
    #[error("The plugin is not connected to xivmcp. It connects by itself once the host runs.")]
    Disconnected,
    /// The call was asked to stop.
    #[error("The call was cancelled.")]
    Cancelled,
    /// The player said no, or nothing, to [`Call::approve`](crate::Call::approve).
    #[error("This was not approved, so it was not done.")]
    Declined,
    /// A message could not be sent, was not answered, or was not understood.
    #[error("{0}")]
    Protocol(String),
    /// The plugin's secret could not be read or stored.
    #[error("{0}")]
    Secret(String),
}

/// The sentence itself, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
