//! Gathers changed decisions into one write at a time, and keeps trying when the disk refuses.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use actix::prelude::*;
use tokio::sync::oneshot;
use xivmcp_messages::{Refusal, refusal};

use super::Gate;
use super::store::{self, Key};

const RETRY_AFTER: Duration = Duration::from_secs(1);
/// A plugin registers its tools one by one, and nobody waits for that to be stored.
const GATHER_FOR: Duration = Duration::from_millis(200);
const TOPIC: &str = "decisions";

type Waiter = oneshot::Sender<Result<(), Refusal>>;

#[derive(Default)]
pub(super) struct Saver {
    pub dirty: BTreeSet<Key>,
    waiters: Vec<Waiter>,
    writing: bool,
    planned: bool,
}

impl Gate {
    /// Resolves once every change so far is on the disk, or could not be put there.
    pub(super) fn stored(
        &mut self,
        ctx: &mut Context<Self>,
    ) -> impl Future<Output = Result<(), Refusal>> + use<> {
        let (waiter, stored) = oneshot::channel();
        self.saver.waiters.push(waiter);
        self.save_now(ctx);
        async move { stored.await.unwrap_or_else(|_| Err(MailboxError::Closed.into())) }
    }

    pub(super) fn save_soon(&mut self, ctx: &mut Context<Self>) {
        self.save_after(GATHER_FOR, ctx);
    }

    fn save_after(&mut self, wait: Duration, ctx: &mut Context<Self>) {
        if !self.saver.dirty.is_empty() && !std::mem::replace(&mut self.saver.planned, true) {
            ctx.run_later(wait, |gate, ctx| {
                gate.saver.planned = false;
                gate.save_now(ctx);
            });
        }
    }

    pub(super) fn save_now(&mut self, ctx: &mut Context<Self>) {
        if self.saver.writing {
            return;
        }
        let keys = std::mem::take(&mut self.saver.dirty);
        let waiters = std::mem::take(&mut self.saver.waiters);
        if keys.is_empty() {
            return waiters.into_iter().for_each(|waiter| drop(waiter.send(Ok(()))));
        }
        self.saver.writing = true;
        let writes = keys.iter().map(|key| self.policy.to_write(key)).collect();
        let folder = self.folder.clone();
        let saving = self.disk.spawn_blocking(move || store::save(&folder, writes));
        ctx.spawn(saving.into_actor(self).map(|saved, gate, ctx| {
            gate.saved(saved.unwrap_or_else(|panic| Err(panic.into())), keys, waiters, ctx);
        }));
    }

    fn saved(
        &mut self,
        outcome: io::Result<()>,
        keys: BTreeSet<Key>,
        waiters: Vec<Waiter>,
        ctx: &mut Context<Self>,
    ) {
        self.saver.writing = false;
        let outcome = outcome.map_err(|error| {
            refusal!(
                "Decisions cannot be stored ({}). They hold until xivmcp stops, and it keeps trying. Free some disk space, or make the data folder writable.",
                error.kind()
            )
        });
        match &outcome {
            Ok(()) => self.env.warnings.clear(TOPIC),
            Err(problem) => {
                self.env.warnings.warn(TOPIC, problem.message());
                self.saver.dirty.extend(keys);
            }
        }
        waiters.into_iter().for_each(|waiter| drop(waiter.send(outcome.clone())));
        if self.saver.waiters.is_empty() {
            self.save_after(if outcome.is_ok() { GATHER_FOR } else { RETRY_AFTER }, ctx);
        } else {
            self.save_now(ctx);
        }
    }
}
