//! The calls of sessions. A notification cancels one and a dropped connection does not, so an app
//! may send its request again. It then runs once, and both get its result.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::http::HeaderValue;
use parking_lot::Mutex;
use rmcp::model::{CallToolResult, RequestId};
use serde_json::value::RawValue;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use xivmcp_actors::Core;
use xivmcp_messages::call::AssistantReply;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::refusal;

use super::handler;

const KEPT_FOR: Duration = Duration::from_mins(10);
const KEPT_RESULTS: usize = 1024;
const KEPT_BYTES: usize = 4 * 1024 * 1024;

/// A result as JSON text, which takes far less memory than its parsed form.
type ResultText = Arc<str>;

static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// What tells a call from another with the same id: a hash of its tool and arguments, as written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallDigest(u64);

impl CallDigest {
    pub fn new(tool: Option<&RawValue>, arguments: Option<&RawValue>) -> Self {
        Self(HASHER.hash_one([tool, arguments].map(|json| json.map(RawValue::get))))
    }
}

/// Hashes, since a session id, a request id and arguments may each be long.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    session_and_id: u64,
    digest: CallDigest,
}

pub struct SessionCalls {
    core: Core,
    table: Mutex<Table>,
}

impl SessionCalls {
    pub fn new(core: Core) -> Arc<Self> {
        Arc::new(Self { core, table: Mutex::default() })
    }

    pub fn begin(
        self: &Arc<Self>,
        session: &HeaderValue,
        id: &RequestId,
        digest: CallDigest,
    ) -> SessionCall {
        let key = Key { session_and_id: HASHER.hash_one((session, id)), digest };
        let role = self.table.lock().begin(key, Instant::now());
        SessionCall { calls: self.clone(), key, role }
    }

    pub fn cancel(&self, session: &HeaderValue, id: &RequestId) {
        self.table.lock().cancel(HASHER.hash_one((session, id)));
    }
}

/// One request. It is known to its session for as long as this lives.
pub struct SessionCall {
    calls: Arc<SessionCalls>,
    key: Key,
    role: Role,
}

impl SessionCall {
    /// `disconnected` says whether the request's connection has been dropped. `prepare` gets the
    /// result while its audit line is written.
    pub async fn answer<T>(
        &self,
        tool: String,
        args: JsonText,
        disconnected: &CancellationToken,
        progress: impl Fn(String),
        prepare: impl Fn(&mut CallToolResult) -> T,
    ) -> (T, CallToolResult) {
        let running = match &self.role {
            Role::First(running) => running,
            Role::Repeat(result) => {
                let mut result = first_result(result.clone()).await;
                return (prepare(&mut result), result);
            }
        };
        let prepare = |reply: AssistantReply| {
            let (may_have_acted, mut result) = (reply.may_have_acted, handler::result(reply));
            (may_have_acted, prepare(&mut result), result)
        };
        let call =
            self.calls.core.call_with(tool, args, running.cancel.cancelled(), progress, prepare);
        let (may_have_acted, prepared, result) = call.await;
        // A result that was sent may still be lost. That matters only if running again could act.
        let keep = may_have_acted || running.cancel.is_cancelled() || disconnected.is_cancelled();
        let text = || serde_json::to_string(&result).unwrap_or_default().into();
        self.calls.table.lock().end(self.key, keep, text, Instant::now());
        (prepared, result)
    }
}

async fn first_result(mut result: watch::Receiver<Option<ResultText>>) -> CallToolResult {
    let text = result.wait_for(Option::is_some).await.ok().and_then(|text| text.clone());
    text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_else(|| {
        let unknown = refusal!(
            "This request was sent before and got no result, so whether it took effect is unknown. Check the game before trying again."
        );
        handler::result(unknown.into())
    })
}

impl Drop for SessionCall {
    fn drop(&mut self) {
        if let Role::First(running) = &self.role {
            self.calls.table.lock().forget(self.key, running);
        }
    }
}

enum Role {
    First(Running),
    Repeat(watch::Receiver<Option<ResultText>>),
}

#[derive(Clone, Default)]
struct Running {
    cancel: CancellationToken,
    result: watch::Sender<Option<ResultText>>,
}

struct Ended {
    key: Key,
    at: Instant,
    result: ResultText,
}

#[derive(Default)]
struct Table {
    running: HashMap<Key, Running>,
    /// Oldest first.
    ended: VecDeque<Ended>,
    ended_bytes: usize,
}

impl Table {
    fn begin(&mut self, key: Key, now: Instant) -> Role {
        self.trim(now);
        if let Some(running) = self.running.get(&key) {
            return Role::Repeat(running.result.subscribe());
        }
        if let Some(ended) = self.ended.iter().find(|ended| ended.key == key) {
            return Role::Repeat(watch::channel(Some(ended.result.clone())).1);
        }
        Role::First(self.running.entry(key).or_default().clone())
    }

    fn cancel(&self, session_and_id: u64) {
        let meant = self.running.iter().filter(|(key, _)| key.session_and_id == session_and_id);
        meant.for_each(|(_, running)| running.cancel.cancel());
    }

    /// A result that a repeat waits for is kept in any case.
    fn end(&mut self, key: Key, keep: bool, result: impl FnOnce() -> ResultText, now: Instant) {
        let Some(running) = self.running.remove(&key) else { return };
        if keep || running.result.receiver_count() > 0 {
            let result = result();
            running.result.send_replace(Some(result.clone()));
            self.ended_bytes += result.len();
            self.ended.push_back(Ended { key, at: now, result });
            self.trim(now);
        }
    }

    /// For a request that never ran. One that ended may have a successor under the same key.
    fn forget(&mut self, key: Key, running: &Running) {
        if self.running.get(&key).is_some_and(|now| now.result.same_channel(&running.result)) {
            self.running.remove(&key);
        }
    }

    fn trim(&mut self, now: Instant) {
        while let Some(oldest) = self.ended.front()
            && (now - oldest.at > KEPT_FOR
                || self.ended.len() > KEPT_RESULTS
                || self.ended_bytes > KEPT_BYTES)
        {
            self.ended_bytes -= oldest.result.len();
            self.ended.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(id: usize) -> Key {
        Key { session_and_id: id as u64, digest: CallDigest(0) }
    }

    fn first(role: Role) -> Option<Running> {
        let Role::First(running) = role else { return None };
        Some(running)
    }

    #[test]
    fn a_session_cancels_only_its_own_call_and_leaves_nothing_behind() {
        let (mut table, now) = (Table::default(), Instant::now());
        let calls = [0, 1].map(|id| first(table.begin(key(id), now)).unwrap());
        table.cancel(1);
        assert_eq!(calls.each_ref().map(|call| call.cancel.is_cancelled()), [false, true]);
        table.forget(key(0), &calls[0]);
        table.end(key(1), false, || "".into(), now);
        assert!(table.running.is_empty() && table.ended.is_empty());
    }

    #[test]
    fn results_are_kept_within_a_time_a_count_and_a_size() {
        let second = Duration::from_secs(1);
        for (results, bytes, later, is_kept) in [
            (KEPT_RESULTS, KEPT_BYTES / KEPT_RESULTS, KEPT_FOR, true),
            (1, 1, KEPT_FOR + second, false),
            (KEPT_RESULTS + 1, 1, second, false),
            (2, KEPT_BYTES / 2 + 1, second, false),
        ] {
            let (mut table, now) = (Table::default(), Instant::now());
            for id in 0..results {
                table.begin(key(id), now);
                table.end(key(id), true, || "a".repeat(bytes).into(), now);
            }
            assert_eq!(first(table.begin(key(0), now + later)).is_none(), is_kept);
        }
    }
}
