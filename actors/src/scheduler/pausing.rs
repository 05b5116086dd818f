//! What the rest of the host does to many jobs at once.

use actix::prelude::*;
use xivmcp_messages::actor::scheduler::{DisownJobs, PauseCause, PauseJobs, ResumeAfterLift};
use xivmcp_messages::call::Stage;
use xivmcp_messages::ids::JobId;
use xivmcp_messages::job::Controller;
use xivmcp_messages::refuse;

use super::Scheduler;
use super::event::{Event, Hold};
use super::slot::Slot;
use super::view::Activity;

impl Scheduler {
    /// Pauses a job that would otherwise go on by itself.
    pub(super) fn halt(&mut self, id: &JobId, hold: Hold, reason: &str, ctx: &mut Context<Self>) {
        let Some(Slot { job, .. }) = self.slots.get(id) else { return };
        if !job.handed_over && (job.is_active() || job.hold() == Some(Hold::Disk)) {
            self.pause(id, hold, reason, ctx);
        }
    }

    pub(super) fn pause(&mut self, id: &JobId, hold: Hold, reason: &str, ctx: &mut Context<Self>) {
        let events = vec![Event::paused(hold, reason)];
        self.commit_control(id, events, ("pause", &format!("Paused. {reason}")), ctx);
    }

    /// Resumes a job that `hold` still holds. One that may not run stays paused, and says why.
    pub(super) fn resume_held(
        &mut self,
        id: &JobId,
        hold: Hold,
        reason: &'static str,
    ) -> ResponseActFuture<Self, ()> {
        let held = move |slot: &&Slot| slot.job.hold() == Some(hold);
        let Some(slot) = self.slots.get(id).filter(held) else { return Box::pin(fut::ready(())) };
        let (id, owner) = (id.clone(), slot.job.ticket.owner.clone());
        self.with_leave(owner, Vec::new(), move |this, leave, ctx| {
            // A journal in trouble comes here again when it has recovered.
            let slot = this.slots.get(&id).filter(held).filter(|it| it.journal.trouble.is_none());
            let verdict = slot.map(|slot| {
                leave.to_run?;
                slot.journal.check_room()?;
                if slot.job.current().is_some_and(|step| step.outcome_unknown) {
                    refuse!("It does not go on by itself. Check the game, then resume or skip.");
                }
                this.sight.check(slot.job.character.as_ref())
            });
            match verdict {
                Some(Ok(())) => {
                    let detail = format!("Resumed. {reason}");
                    this.commit_control(&id, vec![Event::Resumed], ("resume", &detail), ctx);
                }
                Some(Err(refusal)) => this.pause(&id, Hold::Open, &refusal.message(), ctx),
                None => {}
            }
            this.saved(&[id])
        })
    }
}

impl Handler<PauseJobs> for Scheduler {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, order: PauseJobs, ctx: &mut Context<Self>) -> Self::Result {
        let PauseJobs { cause, reason } = order;
        self.halts += 1;
        self.stopping |= cause == PauseCause::HostStopping;
        let hold = match cause {
            PauseCause::StopEverything => Hold::Player,
            PauseCause::Suspended(_) => Hold::Suspension,
            PauseCause::HostStopping | PauseCause::ActorDied | PauseCause::MayStillBeActing => {
                Hold::Open
            }
        };
        let ids = self.select(|slot| match &cause {
            PauseCause::StopEverything | PauseCause::HostStopping | PauseCause::ActorDied => true,
            PauseCause::Suspended(plugin) => slot.job.ticket.owner.plugin() == Some(plugin),
            // A job that was resumed while its own step wound down is next in line, too.
            PauseCause::MayStillBeActing => matches!(
                slot.activity(),
                Some(Activity::At(Stage::AwaitingTurn) | Activity::WindingDown)
            ),
        });
        for id in &ids {
            self.halt(id, hold, &reason, ctx);
        }
        self.saved(&ids)
    }
}

impl Handler<ResumeAfterLift> for Scheduler {
    type Result = ResponseActFuture<Self, ()>;

    fn handle(&mut self, lift: ResumeAfterLift, _: &mut Context<Self>) -> Self::Result {
        let ids = self.select(|slot| slot.job.ticket.owner.plugin() == Some(&lift.plugin));
        // One after the other, so that the oldest is first to ask for the turn.
        let each =
            fut::wrap_stream(futures_util::stream::iter(ids)).then(|id, this: &mut Self, _| {
                this.resume_held(&id, Hold::Suspension, "The player lifted the suspension.")
            });
        Box::pin(each.finish())
    }
}

impl Handler<DisownJobs> for Scheduler {
    type Result = ResponseFuture<()>;

    fn handle(
        &mut self,
        DisownJobs { plugin }: DisownJobs,
        ctx: &mut Context<Self>,
    ) -> Self::Result {
        self.halts += 1;
        let reason = format!("The player chose to forget {plugin}.");
        let owner = Controller::Plugin(plugin);
        let open = self.select(|slot| slot.job.is_visible_to(&owner) && slot.job.end.is_none());
        let all = self.select(|slot| slot.job.is_visible_to(&owner));
        for id in &open {
            let events = vec![Event::Disowned, Event::Cancelled(reason.clone())];
            self.commit_control(id, events, ("cancel", &reason), ctx);
        }
        for id in all.iter().filter(|id| !open.contains(id)) {
            self.commit(id, [Event::Disowned], ctx);
        }
        self.saved(&all)
    }
}
