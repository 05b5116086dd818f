//! The typed messages that the actors exchange, a module for each receiver.

pub mod acting_mutex;
pub mod audit_writer;
pub mod gate;
pub mod observer;
pub mod plugin;
pub mod saved_jobs;
pub mod scheduler;
pub mod supervisor;

/// Declares a message and what its handler answers.
macro_rules! message {
    ($(#[$attribute:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty),* $(,)? } -> $reply:ty) => {
        $(#[$attribute])*
        pub struct $name { $($(#[$doc])* pub $field: $type),* }

        impl actix::Message for $name {
            type Result = $reply;
        }
    };
}

use message;
