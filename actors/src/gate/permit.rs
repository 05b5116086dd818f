//! Proof that a call passed every check.

use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::PluginSession;
use xivmcp_messages::actor::observer::{BeginWatch, Meter};
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::ids::CallId;

/// Only the gate can make one, and invoking a tool uses it up.
#[derive(Debug)]
pub(crate) struct Permit {
    pub(super) call: CallInfo,
    pub(super) session: Option<PluginSession>,
    pub(super) declared: Capabilities,
    pub(super) spends: bool,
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

    /// What the observer needs to watch the call.
    pub fn watch(&self, acts: bool, is_conditional: bool) -> BeginWatch {
        let Self { call, declared, spends, meter, .. } = self;
        BeginWatch {
            call: call.clone(),
            declared: *declared,
            acts,
            spends: *spends,
            meter: meter.clone(),
            is_conditional,
        }
    }
}

/// The last check, made when nothing stands between it and the tool. Without a permit, the call is
/// to be decided again.
pub(crate) struct Launch {
    pub call: CallId,
}

impl actix::Message for Launch {
    type Result = Result<Option<Permit>, Refusal>;
}
