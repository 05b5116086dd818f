//! The real binary, over real sockets.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail it by panicking")]

mod api;
mod demo;
mod harness;
mod ipc;
mod mcp;
mod own_tools;
mod plugin_docs;
mod programs;
mod sdk;
mod start_stop;
mod stdio;
