//! Getting journals onto the disk, bearing it when that fails, and clearing old ones away.

use std::io;
use std::time::Duration;

use actix::prelude::*;
use futures_util::future::join_all;
use tokio::time::Instant;
use xivmcp_messages::ids::JobId;
use xivmcp_messages::job::Controller;
use xivmcp_messages::refusal;
use xivmcp_messages::wire::plugin::Notice;

use super::event::Hold;
use super::retention::{self, Finished};
use super::{Scheduler, store};
use crate::alarm::{Alarm, Alarmed};
use crate::storage;

const RETRY_EVERY: Duration = Duration::from_secs(2);
const SWEEP_EVERY: Duration = Duration::from_secs(60 * 60);
const WARNING: &str = "job storage";

impl Scheduler {
    /// Starts writing what is new. What happens meanwhile goes into the next write, together.
    pub(super) fn save(&mut self, id: &JobId, ctx: &mut Context<Self>) {
        let Some(slot) = self.slots.get_mut(id) else { return };
        let Some((stored, bytes)) = slot.journal.begin_write() else { return };
        // Taken now, so that a plugin never hears of more than this write stores.
        let notice = slot.job.ticket.owner.plugin().filter(|_| !slot.job.disowned).map(|plugin| {
            let job = slot.summary(&Controller::Plugin(plugin.clone())).into();
            (plugin.clone(), Notice::JobChanged { job })
        });
        let (id, path) = (id.clone(), store::path_of(&self.folder, id));
        let write = move || store::append(&path, stored, &bytes).map(|()| bytes.len());
        let writing = self.disk.spawn_blocking(write);
        ctx.spawn(writing.into_actor(self).map(move |joined, this, ctx| {
            match joined.unwrap_or_else(|panic| Err(panic.into())) {
                Ok(length) => {
                    if let Some((plugin, notice)) = notice {
                        this.ports.plugins.notify(&plugin, notice);
                    }
                    this.written(&id, length, ctx);
                }
                Err(error) => this.not_written(&id, &error, ctx),
            }
        }));
    }

    fn written(&mut self, id: &JobId, length: usize, ctx: &mut Context<Self>) {
        let Some(slot) = self.slots.get_mut(id) else { return };
        let recovered = slot.journal.trouble.is_some();
        slot.journal.end_write(Ok(length));
        let finished = slot.journal.is_saved() && slot.job.end.is_some();
        if finished {
            slot.job.shed();
            self.sweep();
        }
        self.save(id, ctx);
        if recovered {
            self.update_warning();
            let resuming = self.resume_held(id, Hold::Disk, "It can be stored again.");
            ctx.spawn(resuming);
        }
    }

    fn not_written(&mut self, id: &JobId, error: &io::Error, ctx: &mut Context<Self>) {
        let Some(slot) = self.slots.get_mut(id) else { return };
        let trouble = refusal!(
            "The job cannot be stored: {error}. Free some space for xivmcp's data folder, or make it writable."
        );
        let never_acknowledged = slot.journal.stored_length() == 0 && !slot.job.handed_over;
        // Those who wait hear of it only after this has returned, and so find the job paused.
        slot.journal.end_write(Err(trouble.clone()));
        if never_acknowledged {
            self.ports.audit.note(super::audit_line(&slot.job, "refused", &trouble.message()));
            self.discard(vec![id.clone()]);
        } else if slot.job.is_active() && !slot.job.handed_over {
            self.pause(id, Hold::Disk, &format!("{trouble} It then goes on by itself."), ctx);
        }
        self.update_warning();
        self.ring_by(Some(Instant::now() + RETRY_EVERY), ctx);
    }

    fn update_warning(&self) {
        match self.slots.values().any(|slot| slot.journal.trouble.is_some()) {
            true => self.env.warnings.warn(
                WARNING,
                format!(
                    "Jobs cannot be stored in {}, so they are paused. Free some space there, or make it writable.",
                    self.folder.display()
                ),
            ),
            false => self.env.warnings.clear(WARNING),
        }
    }

    /// Resolves once what has happened to these jobs is on the disk, or cannot be put there.
    pub(super) fn saved(&mut self, ids: &[JobId]) -> ResponseFuture<()> {
        let saved = ids.iter().filter_map(|id| Some(self.slots.get_mut(id)?.journal.saved()));
        let all = join_all(saved.collect::<Vec<_>>());
        Box::pin(async { drop(all.await) })
    }

    pub(super) fn keep_house(&mut self, ctx: &mut Context<Self>) {
        for id in self.select(|slot| !slot.journal.is_saved()) {
            self.save(&id, ctx);
        }
        self.sweep();
        self.ring_by(Some(Instant::now() + SWEEP_EVERY), ctx);
    }

    fn sweep(&mut self) {
        let finished = self.slots.values().filter(|slot| slot.is_at_rest()).map(|slot| Finished {
            id: &slot.job.ticket.id,
            owner: &slot.job.ticket.owner,
            ended: slot.job.updated,
            bytes: slot.journal.length(),
        });
        let surplus = retention::surplus(finished, self.env.clock.now());
        if !surplus.is_empty() {
            self.discard(surplus);
            self.update_warning();
        }
    }

    fn discard(&mut self, ids: Vec<JobId>) {
        let paths: Vec<_> = ids.iter().map(|id| store::path_of(&self.folder, id)).collect();
        for id in &ids {
            self.slots.remove(id);
        }
        self.env.redraw.request();
        self.disk.spawn_blocking(move || {
            for path in paths {
                if let Err(error) = storage::remove(&path) {
                    tracing::warn!(path = %path.display(), %error, "an old journal stays");
                }
            }
        });
    }
}

impl Alarmed for Scheduler {
    fn alarm(&mut self) -> &mut Alarm {
        &mut self.alarm
    }

    fn ring(&mut self, ctx: &mut Context<Self>) {
        self.keep_house(ctx);
    }
}
