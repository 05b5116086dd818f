//! What the host knows of the assistant: its token, when it was last here, and its open streams.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::data_dir::{AssistantToken, Secret};

/// Past this the oldest stream is ended, since that is the likeliest to have been abandoned.
const MAX_STREAMS: usize = 64;

#[derive(Clone)]
pub struct Assistant {
    token: AssistantToken,
    last_seen: Arc<Mutex<Option<Timestamp>>>,
    streams: Arc<Mutex<VecDeque<CancellationToken>>>,
    changes: watch::Sender<()>,
}

impl Assistant {
    pub fn new(token: AssistantToken) -> Self {
        let changes = watch::Sender::default();
        Self { token, last_seen: Arc::default(), streams: Arc::default(), changes }
    }

    pub fn token(&self) -> Secret {
        self.token.current()
    }

    /// Stores a new token. On return the old one is refused, and its streams have been ended.
    pub async fn renew(&self) -> io::Result<()> {
        self.token.renew().await?;
        self.end_streams();
        *self.last_seen.lock() = None;
        self.changes.send_replace(());
        Ok(())
    }

    /// When the current token was last used.
    pub fn last_seen(&self) -> Option<Timestamp> {
        *self.last_seen.lock()
    }

    /// Changes with the second in which the assistant was last seen, and when the token is renewed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub(super) fn admit(&self, offered: &str) -> bool {
        let admitted = self.token().matches(offered);
        let now = Timestamp::now();
        let is_later = |last: Timestamp| last.as_second() != now.as_second();
        if admitted && self.last_seen.lock().replace(now).is_none_or(is_later) {
            self.changes.send_replace(());
        }
        admitted
    }

    /// Counts a new stream of notifications as open. The future resolves when that must end.
    pub(super) fn open_stream(&self) -> impl Future<Output = ()> + use<> {
        let stream = CancellationToken::new();
        let mut streams = self.streams.lock();
        streams.retain(|stream| !stream.is_cancelled());
        streams.push_back(stream.clone());
        let excess = streams.len().saturating_sub(MAX_STREAMS);
        streams.drain(..excess).for_each(|oldest| oldest.cancel());
        let guard = stream.drop_guard();
        async move { guard.token().cancelled().await }
    }

    pub fn end_streams(&self) {
        self.streams.lock().drain(..).for_each(|stream| stream.cancel());
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::data_dir::DataDir;

    #[tokio::test]
    async fn a_new_token_is_stored_and_shuts_out_the_old_one_and_its_streams() {
        let folder = tempfile::tempdir().unwrap();
        let data_dir = DataDir::choose(Some(folder.path().into())).unwrap();
        let assistant = Assistant::new(data_dir.lock().unwrap().keys().unwrap().1);
        let (old, stream) = (assistant.token(), assistant.open_stream());
        assert!(assistant.admit(old.expose()) && assistant.last_seen().is_some());

        assistant.renew().await.unwrap();
        assert!(!assistant.admit(old.expose()) && assistant.last_seen().is_none());
        assert_eq!(stream.now_or_never(), Some(()));
        assert!(assistant.admit(data_dir.assistant_token().unwrap().expose()));
    }
}
