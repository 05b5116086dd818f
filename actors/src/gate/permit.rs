//! Proof that a call passed every check.

use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::PluginSession;
use xivmcp_messages::actor::observer::Meter;
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::ids::CallId;

/// Only the gate can make one, and invoking a tool uses it up.
#[derive(Debug)]
pub(crate) struct Permit {
    pub(super) call: CallInfo,
    pub(super) session: Option<PluginSession>,
    pub(super) declared: Capabilities,
    pub(super) meter: Option<Meter>,
}

impl Permit {
    pub fn call(&self) -> &CallInfo {
        &self.call
    }

    /// The connection whose tool was checked; `None` for an own tool.
    pub fn session(&self) -> Option<&PluginSession> {
        self.session.as_ref()
    }

    /// What this call may do to the game.
    pub fn declared(&self) -> Capabilities {
        self.declared
    }

    pub fn meter(&self) -> Option<&Meter> {
        self.meter.as_ref()
    }
}

/// The last check, made when nothing stands between it and the tool.
pub(crate) struct Launch {
    pub call: CallId,
}

impl actix::Message for Launch {
    type Result = Result<Permit, Refusal>;
}
