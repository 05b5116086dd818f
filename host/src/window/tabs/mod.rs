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
mod practice_game;
pub mod practice_sale;
pub mod report;
pub mod saved_jobs;
mod tools;
mod tour;
