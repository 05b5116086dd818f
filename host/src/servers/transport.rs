//! What stands between rmcp's client and either transport: it bounds what a server can make the
//! host do, and passes on the server's notifications in their order.

use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, JsonRpcMessage, ProgressNotificationParam, ServerJsonRpcMessage,
    ServerNotification,
};
use rmcp::transport::Transport;
use tokio::sync::{Notify, Semaphore, broadcast};
use tokio_util::sync::CancellationToken;

use super::Card;
use super::throttle::Throttle;

/// How many messages are read each second, beside the answers to requests.
const UNASKED_A_SECOND: u32 = 200;
/// Answers to a server's own requests that it has not read yet. Further ones are dropped.
const UNREAD_ANSWERS: usize = 16;
/// A call that is further behind loses the oldest lines.
const UNREAD_PROGRESS: usize = 32;

pub struct Signals {
    pub progress: broadcast::Sender<Arc<ProgressNotificationParam>>,
    /// The tools may have changed, or the server may be gone: a new listing will tell.
    pub list_again: Notify,
    /// An error came that names no request. Over HTTP, some request will now never be answered.
    pub unmatched_error: CancellationToken,
    pub closed: CancellationToken,
}

pub struct GuardedTransport<T> {
    inner: T,
    signals: Arc<Signals>,
    throttle: Throttle,
    answers: Arc<Semaphore>,
}

impl<T> GuardedTransport<T> {
    pub fn new(inner: T, card: Card) -> (Self, Arc<Signals>) {
        let signals = Arc::new(Signals {
            progress: broadcast::Sender::new(UNREAD_PROGRESS),
            list_again: Notify::new(),
            unmatched_error: CancellationToken::new(),
            closed: CancellationToken::new(),
        });
        let answers = Arc::new(Semaphore::new(UNREAD_ANSWERS));
        (
            Self {
                inner,
                signals: signals.clone(),
                throttle: Throttle::new(card, UNASKED_A_SECOND),
                answers,
            },
            signals,
        )
    }
}

impl<T> Drop for GuardedTransport<T> {
    fn drop(&mut self) {
        self.signals.closed.cancel();
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for GuardedTransport<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        if let JsonRpcMessage::Request(_) = message {
            self.throttle.expect_answer();
        }
        let is_answer = matches!(message, JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_));
        let slot = is_answer.then(|| self.answers.clone().try_acquire_owned()).transpose();
        let sending = slot.map(|slot| (self.inner.send(message), slot));
        async move {
            match sending {
                Ok((sent, _slot)) => sent.await,
                Err(_) => Ok(()),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.throttle.ready().await;
        let Some(message) = self.inner.receive().await else {
            self.signals.closed.cancel();
            return None;
        };
        self.throttle.charge(serde_json::to_vec(&message).map_or(0, |json| json.len()));
        match &message {
            JsonRpcMessage::Notification(sent) => match &sent.notification {
                ServerNotification::ProgressNotification(progress) => {
                    self.signals.progress.send(Arc::new(progress.params.clone())).ok();
                }
                ServerNotification::ToolListChangedNotification(_) => {
                    self.signals.list_again.notify_one();
                }
                _ => {}
            },
            JsonRpcMessage::Error(error) if error.id.is_none() => {
                self.signals.unmatched_error.cancel()
            }
            _ => {}
        }
        Some(message)
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.inner.close().await
    }
}
