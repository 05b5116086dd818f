//! The real binary, over real sockets.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail it by panicking")]

mod api;
mod call_command;
#[cfg(unix)]
mod check;
mod damage;
mod demo;
#[cfg(target_os = "linux")]
mod disk;
mod harness;
mod ipc;
mod kills;
mod layout;
mod mcp;
mod mcp_transport;
mod misbehaving;
mod operator;
mod own_tools;
mod plugin_docs;
mod programs;
mod report;
mod sdk;
#[cfg(unix)]
mod servers;
mod setup;
mod stalls;
mod start_stop;
mod stdio;
mod stored_formats;
mod strain;
mod telemetry;
#[cfg(windows)]
mod windows;
