//! The real binary, over real sockets.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail it by panicking")]

mod api;
mod harness;
mod ipc;
mod mcp;
mod programs;
mod start_stop;
mod stdio;
