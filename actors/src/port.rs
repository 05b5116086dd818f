//! Ports: the only way from one part of the actors to another.
//!
//! A port holds a `Recipient` for each message that its owner may send to one actor, and hides
//! that actor's type. Its mailbox outlives the actor, so a port stays valid through a rebuild.

use actix::dev::RecipientRequest;
use actix::{MailboxError, Message, Recipient, Response};
use tokio::task::JoinHandle;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::audit_writer::{Durability, FlushAudit, Record};
use xivmcp_messages::audit::AuditEntry;
use xivmcp_messages::limits::DISK_ANSWER;

/// A port that takes the message `M`.
pub(crate) trait Port<M: Message<Result: Send> + Send> {
    fn recipient(&self) -> &Recipient<M>;

    fn send(&self, message: M) -> RecipientRequest<M> {
        self.recipient().send(message)
    }

    fn do_send(&self, message: M) {
        self.recipient().do_send(message);
    }
}

/// Declares a port by the messages that it takes. It is made from any actor that handles them all.
macro_rules! port {
    ($name:ident: $($message:ident),+ $(,)?) => {
        #[derive(Clone)]
        #[expect(non_snake_case, reason = "each field is named after its message")]
        pub(crate) struct $name {
            $($message: actix::Recipient<$message>),+
        }

        impl<A> From<&actix::Addr<A>> for $name
        where
            A: actix::Actor<Context = actix::Context<A>> $(+ actix::Handler<$message>)+,
        {
            fn from(actor: &actix::Addr<A>) -> Self {
                Self { $($message: actor.clone().recipient()),+ }
            }
        }

        $(impl $crate::port::Port<$message> for $name {
            fn recipient(&self) -> &actix::Recipient<$message> {
                &self.$message
            }
        })+
    };
}

pub(crate) use port;

port!(AuditPort: Record, FlushAudit);

impl AuditPort {
    /// Appends a line without waiting for it.
    pub fn note(&self, entry: AuditEntry) {
        self.do_send(Record { entry, durability: Durability::Written });
    }

    /// Queues a line at once, and resolves when that is stored.
    pub fn record(
        &self,
        entry: AuditEntry,
        durability: Durability,
    ) -> impl Future<Output = Result<(), Refusal>> + use<> {
        unless_disk_hangs(self.send(Record { entry, durability }))
    }
}

/// The reply of an actor that waits for the disk.
pub(crate) async fn unless_disk_hangs(
    reply: impl Future<Output = Result<Result<(), Refusal>, MailboxError>>,
) -> Result<(), Refusal> {
    tokio::time::timeout(DISK_ANSWER, reply).await.map_err(|_| Refusal::DiskHung)??
}

/// The replies to the messages that one event sent. Each message is handled, awaited or not.
#[derive(Default)]
pub(crate) struct PendingReplies(Vec<JoinHandle<()>>);

impl PendingReplies {
    /// Holds the reply in a task, since actix drops a message whose reply nobody holds.
    pub fn add(&mut self, reply: impl Future + Send + 'static) {
        self.0.push(tokio::spawn(async move { drop(reply.await) }));
    }

    pub async fn all(self) {
        futures_util::future::join_all(self.0).await;
    }

    /// A handler's response: `reply`, once all of them have come.
    pub fn then<T: 'static>(self, reply: T) -> Response<T> {
        // A future would cost a task, at the end of every call.
        if self.0.is_empty() {
            return Response::reply(reply);
        }
        Response::fut(async move {
            self.all().await;
            reply
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_disk_that_hangs_is_given_up() {
        let started = tokio::time::Instant::now();
        let refusal = unless_disk_hangs(std::future::pending()).await.unwrap_err();
        assert!(refusal.to_string().contains("has not answered for 10 seconds"));
        assert_eq!(started.elapsed().as_secs(), 10);
    }
}
