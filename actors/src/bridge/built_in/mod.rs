//! The bridges that come with xivmcp. Each is parsed only once its target is loaded.

use xivmcp_messages::Refusal;
use xivmcp_messages::ids::PluginId;

use super::check::{self, SUFFIX};
use super::format::Definition;
use super::mistake::Mistake;
use super::{Bridge, file};
use crate::storage;

pub struct BuiltIn {
    pub target: &'static str,
    pub source: &'static str,
}

pub const ALL: [BuiltIn; 7] = [
    BuiltIn { target: "Artisan", source: include_str!("artisan.ron") },
    BuiltIn { target: "AutoDuty", source: include_str!("autoduty.ron") },
    BuiltIn { target: "AutoRetainer", source: include_str!("autoretainer.ron") },
    BuiltIn { target: "GatherBuddyReborn", source: include_str!("gatherbuddy.ron") },
    BuiltIn { target: "InventoryTools", source: include_str!("allagan_tools.ron") },
    BuiltIn { target: "Lifestream", source: include_str!("lifestream.ron") },
    BuiltIn { target: "Questionable", source: include_str!("questionable.ron") },
];

impl BuiltIn {
    /// Its contents are checked by a test, and not at each start.
    pub(super) fn load(&self) -> Result<Bridge, Refusal> {
        let source = storage::ron_text(self.source.as_bytes());
        let definition = file::parse(&source)?;
        let (plugin, target) = check::names(&definition).map_err(|it| it.locate(&source))?;
        Ok(Bridge { plugin, target, file: None, definition })
    }
}

/// Refuses a file that takes the name of a built-in bridge, or of one of their tools.
pub(super) fn check_not_posing<'a>(
    definition: &'a Definition,
    plugin: &PluginId,
) -> Result<(), Mistake<'a>> {
    for built_in in ALL.iter().filter_map(|built_in| built_in.load().ok()) {
        if built_in.plugin == *plugin {
            let Definition { name, target, .. } = definition;
            let problem = format!(
                "{plugin} is built in. Give yours another name, as in name: \"My{target}{SUFFIX}\"."
            );
            return Err(Mistake::new(name.as_ref().unwrap_or(target), problem));
        }
        let mut tools = definition.tools.iter().map(|(name, _)| name);
        if let Some(tool) = tools.find(|name| built_in.definition.tools.get(name).is_some()) {
            let problem = format!("{tool} is a tool of {}. Choose another name.", built_in.plugin);
            return Err(Mistake::new(tool, problem));
        }
    }
    Ok(())
}
