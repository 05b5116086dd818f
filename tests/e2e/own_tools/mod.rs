//! The own tools that work in the game, mostly against the practice game.

mod game_data;
mod market;
mod navigation;
