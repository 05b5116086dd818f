//! Sessions, for the protocol versions before 2026-07-28.
//!
//! Nothing is kept for a session but its calls in flight. So any id is good, sessions cost no
//! memory, none expires, and one from before a restart works as before.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::HeaderValue;
use parking_lot::Mutex;
use rmcp::model::RequestId;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

type CallKey = (HeaderValue, RequestId);
type Calls = Arc<Mutex<HashMap<CallKey, CancellationToken>>>;

pub struct Sessions {
    calls: Calls,
    list_version: Mutex<ToolListVersion>,
}

/// A random name that changes with the tool list. A session's id starts with the one at its start.
struct ToolListVersion {
    name: String,
    changes: watch::Receiver<()>,
}

impl Sessions {
    pub fn new(changes: watch::Receiver<()>) -> Self {
        let list_version = Mutex::new(ToolListVersion { name: random(), changes });
        Self { calls: Calls::default(), list_version }
    }

    pub fn new_id(&self) -> Option<HeaderValue> {
        format!("{}-{}", self.list_version(), random()).try_into().ok()
    }

    /// Whether the tool list has changed, or the host restarted, since the session began.
    pub fn missed_a_change(&self, session: &HeaderValue) -> bool {
        !session.as_bytes().starts_with(self.list_version().as_bytes())
    }

    fn list_version(&self) -> String {
        let mut list_version = self.list_version.lock();
        if list_version.changes.borrow_and_update().has_changed() {
            list_version.name = random();
        }
        list_version.name.clone()
    }

    pub fn begin_call(&self, session: &HeaderValue, request: RequestId) -> SessionCall {
        let key = (session.clone(), request);
        let token = CancellationToken::new();
        self.calls.lock().insert(key.clone(), token.clone());
        SessionCall { calls: self.calls.clone(), key, token }
    }

    pub fn cancel(&self, session: &HeaderValue, request: &RequestId) {
        if let Some(call) = self.calls.lock().get(&(session.clone(), request.clone())) {
            call.cancel();
        }
    }
}

fn random() -> String {
    Uuid::new_v4().simple().to_string()
}

/// A call that its session can cancel, for as long as this lives.
pub struct SessionCall {
    calls: Calls,
    key: CallKey,
    pub token: CancellationToken,
}

impl Drop for SessionCall {
    fn drop(&mut self) {
        self.calls.lock().remove(&self.key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_cancels_only_its_own_call_and_leaves_nothing_behind() {
        let sessions = Sessions::new(watch::channel(()).1);
        let ids = [(); 2].map(|()| sessions.new_id().unwrap());
        let calls = ids.each_ref().map(|id| sessions.begin_call(id, RequestId::Number(1)));
        sessions.cancel(&ids[1], &RequestId::Number(1));
        assert_eq!(calls.map(|call| call.token.is_cancelled()), [false, true]);
        assert!(sessions.calls.lock().is_empty());
    }
}
