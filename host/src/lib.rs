//! The program around the actors: its command line, sockets and window. It decides no permission.

pub mod cli;
pub mod client;
pub mod config;
pub mod connect;
pub mod data_dir;
pub mod http;
pub mod mcp;
pub mod practice;
pub mod samples;
pub mod tasks;
pub mod telemetry;
pub mod window;
