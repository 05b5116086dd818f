//! Grants: all that the player has allowed or denied beyond a plugin's consent.

mod excuses;
mod limits;
mod modes;
mod remembered;
mod spending;

use xivmcp_messages::ids::PluginId;

pub use self::excuses::Excuses;
pub use self::limits::Limits;
pub use self::modes::{HostModes, Modes, PluginModes};
pub use self::remembered::RememberedAnswers;
pub use self::spending::{SpendingApprovals, SpendingOffer, StoredApproval};
use super::commands::Commands;

pub struct Grants {
    pub modes: Modes,
    pub remembered: RememberedAnswers,
    pub spending: SpendingApprovals,
    pub excuses: Excuses,
    pub limits: Limits,
}

impl Grants {
    /// Drops all that was granted to these plugins, or for their tools.
    pub fn drop_those_of(&mut self, is_gone: impl Fn(&PluginId) -> bool, out: &mut Commands) {
        self.modes.forget(&is_gone);
        self.remembered.forget(|answer| answer.plugins().any(&is_gone), out);
        self.excuses.forget(|excuse| excuse.plugin.as_ref().is_some_and(&is_gone), out);
        let why = "its plugin is no longer known";
        self.spending.end(|approval| approval.owner.plugin().is_some_and(&is_gone), why, out);
    }
}
