//! The body of each tab. These only build parts: they fetch nothing and change nothing.

pub mod activity;
pub mod connect;
mod dependencies;
pub mod grants;
mod job_steps;
pub mod jobs;
pub mod limits;
pub mod modules;
mod plugin_card;
pub mod plugins;
pub mod practice;
pub mod practice_forms;
mod practice_game;
pub mod report;
pub mod saved_jobs;
mod tools;
mod tour;
