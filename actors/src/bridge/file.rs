//! Reading one of the player's bridges.

use std::path::Path;

use ron::extensions::Extensions;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use xivmcp_messages::limits::BRIDGE_BYTES;
use xivmcp_messages::text::{line, nearest, size};
use xivmcp_messages::{Refusal, refusal};

use super::folder::FOLDER;
use super::format::Definition;
use super::mistake::{self, Mistake};
use super::{Bridge, SourceFile, built_in, card, check};
use crate::storage;

/// Checks a bridge's file, and gives what its card would say. It blocks.
pub fn check_file(path: &Path) -> Result<Vec<String>, Refusal> {
    let bridge = load(path)?;
    let tools: Vec<_> = bridge.definition.tools.iter().map(|(name, _)| &**name).collect();
    let offers = format!("{} offers {}.", bridge.plugin, tools.join(", "));
    let notes = card::about(&bridge).into_iter().chain(card::stopping(&bridge));
    Ok([offers].into_iter().chain(notes.map(|note| line(&note.text, usize::MAX))).collect())
}

/// Whether a file is meant as a bridge, by its folder or by its first key. It blocks.
pub fn is_bridge_file(path: &Path) -> bool {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct NoKeys {}

    const KEYS: [&str; 5] = ["target", "name", "author", "written_for", "tools"];
    let first_key = match read(path).map(|source| ron::from_str::<NoKeys>(&source)) {
        Ok(Err(ron::error::SpannedError {
            code: ron::Error::NoSuchStructField { found, .. },
            ..
        })) => found,
        _ => String::new(),
    };
    nearest(&first_key, KEYS).is_some()
        || path.parent().is_some_and(|folder| folder.ends_with(FOLDER))
}

pub(super) fn load(path: &Path) -> Result<Bridge, Refusal> {
    let name = line(&path.file_name().unwrap_or_default().to_string_lossy(), 100);
    from_source(name, &read(path)?).map_err(|mistake| refusal!("{}:{mistake}", path.display()))
}

/// The text, the same however it was saved.
fn read(path: &Path) -> Result<String, Refusal> {
    let bytes = storage::read(path, BRIDGE_BYTES as u64).map_err(|error| {
        refusal!(
            "{} cannot be read ({error}). Check its permissions, and keep it under {}.",
            path.display(),
            size(BRIDGE_BYTES)
        )
    })?;
    Ok(storage::ron_text(&bytes).trim_end().to_owned() + "\n")
}

/// A refusal starts with `LINE:COLUMN: `.
pub(super) fn from_source(name: String, source: &str) -> Result<Bridge, Refusal> {
    let definition = parse(source)?;
    let locate = |mistake: Mistake| mistake.locate(source);
    let (plugin, target) = check::names(&definition).map_err(locate)?;
    built_in::check_not_posing(&definition, &plugin).map_err(locate)?;
    check::contents(&definition, &plugin).map_err(locate)?;
    let file = SourceFile { name, digest: hex::encode(Sha256::digest(source)) };
    Ok(Bridge { plugin, target, file: Some(file), definition })
}

pub(super) fn parse(source: &str) -> Result<Definition, Refusal> {
    let options = ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME)
        .with_recursion_limit(64);
    options.from_str(source).map_err(|error| mistake::syntax(source, &error))
}
