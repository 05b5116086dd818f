//! Sessions, for the protocol versions before 2026-07-28.
//!
//! Nothing is kept for a session but its open streams and [its calls](super::session_calls). So any
//! id is good, an idle session costs no memory, none expires, and one from before a restart works.

use std::sync::{Arc, Weak};

use axum::http::HeaderValue;
use parking_lot::Mutex;
use tokio::sync::watch;
use uuid::Uuid;

/// The session of each open stream, oldest first.
type Streams = Arc<Mutex<Vec<Weak<HeaderValue>>>>;

pub struct Sessions {
    streams: Streams,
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
        Self { streams: Streams::default(), list_version }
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

    pub fn open_stream(&self, session: HeaderValue) -> SessionStream {
        let session = Arc::new(session);
        let mut streams = self.streams.lock();
        streams.retain(|stream| stream.strong_count() > 0);
        streams.push(Arc::downgrade(&session));
        SessionStream { streams: self.streams.clone(), session }
    }
}

fn random() -> String {
    Uuid::new_v4().simple().to_string()
}

/// A stream of notifications, which counts as open for as long as this lives.
pub struct SessionStream {
    streams: Streams,
    session: Arc<HeaderValue>,
}

impl SessionStream {
    pub fn is_the_only_one(&self) -> bool {
        self.of_its_session().len() == 1
    }

    /// A notification goes on one stream of a session. The newest is the likeliest to be read.
    pub fn is_the_newest(&self) -> bool {
        self.of_its_session().last().is_some_and(|newest| Arc::ptr_eq(newest, &self.session))
    }

    fn of_its_session(&self) -> Vec<Arc<HeaderValue>> {
        let streams = self.streams.lock();
        streams.iter().filter_map(Weak::upgrade).filter(|other| *other == self.session).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_session_has_one_newest_stream_for_as_long_as_it_has_any() {
        let sessions = Sessions::new(watch::channel(()).1);
        let [older, newer, other] =
            ["a", "a", "b"].map(|id| sessions.open_stream(HeaderValue::from_static(id)));
        assert_eq!([&older, &newer, &other].map(SessionStream::is_the_newest), [false, true, true]);
        assert!(!older.is_the_only_one());
        drop(newer);
        assert!(older.is_the_newest() && older.is_the_only_one());
    }
}
