//! The program around the actors: its command line, sockets and window. It decides no permission.

pub mod api;
mod check;
pub mod cli;
pub mod client;
pub mod config;
pub mod connect;
pub mod data_dir;
pub mod http;
mod ipc;
mod lines;
pub mod mcp;
pub mod practice;
mod programs;
pub mod samples;
pub mod serve;
mod servers;
pub mod stdio;
mod step_rules;
pub mod tasks;
pub mod telemetry;
pub mod window;
