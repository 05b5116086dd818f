//! The one path that every call takes, direct or as a job's step.

pub(crate) mod direct;
mod invoke;
mod record;
mod reply;

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use actix::Recipient;
use futures_util::FutureExt;
use tokio_util::task::TaskTracker;
use tracing::{Instrument, info_span};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::acting_mutex::{TakeDirectTurn, TakeStepTurn, Turn};
use xivmcp_messages::actor::gate::{
    Admit, Admitted, AwaitDecision, Decide, Decision, Finish, Finished,
};
use xivmcp_messages::actor::observer::{BeginWatch, EndWatch, WithdrawWatch};
use xivmcp_messages::actor::plugin::{InvokeOutcome, Invoked};
use xivmcp_messages::actor::scheduler::{AdoptCall, BeginInvoke};
use xivmcp_messages::actor::supervisor::{Fault, ReportFault};
use xivmcp_messages::call::{CallReply, CallRequest, Obstacle, Outcome, Stage};
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::game::Condition;
use xivmcp_messages::ids::CallId;
use xivmcp_messages::limits::INVOKE_ANSWER;
use xivmcp_messages::tool::Tool;
use xivmcp_messages::wire::game::SyncState;
use xivmcp_messages::{refusal, text};

use self::record::CallRecord;
use crate::environment::Environment;
use crate::game_link::{GameError, GameLink};
use crate::gate::{Launch, Permit};
use crate::own_tools::{self, OwnTools};
use crate::plugin::Directory;
use crate::port::{AuditPort, Port, port};

pub(crate) struct Ports {
    pub gate: GatePort,
    pub mutex: MutexPort,
    pub observer: ObserverPort,
    pub scheduler: SchedulerPort,
    pub supervisor: Recipient<ReportFault>,
    pub audit: AuditPort,
    pub game: GameLink,
    pub plugin_actors: Directory,
    pub own_tools: Arc<OwnTools>,
    pub own_tool_ports: Arc<own_tools::Ports>,
    /// Counts the calls under way, which a stopping host waits for.
    pub calls: TaskTracker,
    pub env: Environment,
}

port!(GatePort: Admit, Decide, AwaitDecision, Launch, Finish);
port!(MutexPort: TakeDirectTurn, TakeStepTurn);
port!(ObserverPort: BeginWatch, EndWatch, WithdrawWatch);
port!(SchedulerPort: BeginInvoke, AdoptCall);

/// Late enough to spare quick calls, and early enough to be answered before `Invoke` is overdue.
const PROBE_GAME_AFTER: Duration = Duration::from_secs(4);

/// Runs a call to its end. To stop it, use `request.cancel` and keep waiting.
///
/// An acting call leaves `turn` filled, so that a job keeps the turn up to its next step. Whatever
/// needs no turn, or waits for the player, empties it.
pub(crate) async fn run(ports: &Ports, request: CallRequest, turn: &mut Option<Turn>) -> CallReply {
    run_with(ports, request, turn, std::convert::identity).await
}

/// Like [`run`]. `take` gets the reply while its line is being written, so it must not send it on.
async fn run_with<T>(
    ports: &Ports,
    request: CallRequest,
    turn: &mut Option<Turn>,
    take: impl FnOnce(CallReply) -> T,
) -> T {
    let _counted = ports.calls.token();
    let mut record = CallRecord::new(&request);
    let span = record.span();
    async {
        let call = Call { ports, request: &request };
        let outcome = match AssertUnwindSafe(call.path(turn, &mut record)).catch_unwind().await {
            Ok(outcome) => outcome.unwrap_or_else(|stop| call.stopped(stop)),
            Err(_panic) => {
                record.forbid_retry();
                Outcome::Failed(broke().into())
            }
        };
        record.write(&ports.audit, outcome, take).instrument(info_span!("record")).await
    }
    .instrument(span)
    .await
}

pub(crate) fn broke() -> Refusal {
    refusal!("xivmcp broke during the call, so its outcome is unknown. Please report this.")
}

struct Call<'a> {
    ports: &'a Ports,
    request: &'a CallRequest,
}

impl Call<'_> {
    /// An error means that the tool never heard of the call.
    async fn path(
        &self,
        turn: &mut Option<Turn>,
        record: &mut CallRecord,
    ) -> Result<Outcome, Refusal> {
        let Self { ports, request } = *self;
        let mut finish = FinishOnDrop { ports, call: &request.id, watch: WatchState::NotBegun };

        // Look up, and check the arguments.
        let admit = ports.gate.send(Admit { request: request.clone() });
        let admitted = record.admitted(admit.instrument(info_span!("admit")).await?)?;
        let Admitted { tool, args, acts } = &admitted;
        let extra = ports.own_tools.also_needs(&ports.own_tool_ports, tool, args).await?;
        if !acts {
            *turn = None;
        }

        // An own tool that does not act runs nobody else's code, so there is nothing to watch.
        let needs_watch = *acts || tool.plugin().is_some();

        // Only a direct call that reads leaves nothing to undo if its condition does not hold.
        let counts_states = tool.plugin().is_some_and(|it| ports.plugin_actors.counts_states(it));
        let may_skip_sync = counts_states && !acts && request.step.is_none();
        // In place of a `Sync`, the link runs the tool only if it has nothing new to tell.
        let mut condition = may_skip_sync.then(|| ports.game.states_taken()).flatten();

        // Decide again after every wait, since anything may have changed meanwhile.
        let (Invoked { outcome: ending, is_synced }, game_hung, synced) = loop {
            let (permit, synced) = match condition {
                Some(_) => (self.launch_at_once(record).await?, Ok(())),
                None => {
                    self.until_allowed(*acts, extra, turn, record).await?;
                    self.record_intent(*acts, record).await?;
                    let synced = match needs_watch {
                        true => request.cancel.unless(self.sync()).await?,
                        false => Ok(()),
                    };
                    // A loading screen has begun since the decision, and a step waits that out.
                    if synced == Err(GameError::NoAnswer)
                        && request.step.is_some()
                        && self.is_loading()
                    {
                        continue;
                    }
                    if *acts {
                        synced.clone()?;
                    }
                    (ports.gate.send(Launch { call: request.id.clone() }).await??, synced)
                }
            };
            let Some(permit) = permit else {
                condition = None;
                continue;
            };
            if needs_watch && synced.is_ok() {
                ports.observer.do_send(permit.watch(*acts, condition.is_some()));
                finish.watch = WatchState::Open;
            }

            request.reporter.reached(Stage::Running);
            record.invoking(tool);
            let invoking = self.invoke(permit, condition);
            let (invoked, game_hung) = invoking.instrument(info_span!("invoke")).await;
            if invoked.outcome != InvokeOutcome::Stale || condition.take().is_none() {
                break (invoked, game_hung, synced);
            }
            ports.observer.do_send(WithdrawWatch { call: request.id.clone() });
            finish.watch = WatchState::NotBegun;
        };
        let watched = finish.watch == WatchState::Open;
        // An own tool that is cancelled says so itself.
        if tool.plugin().is_some() && request.cancel.reason().is_some() {
            record.was_told_to_stop();
        }

        let synced = if watched && !is_synced { self.sync().await } else { synced };
        let findings = if watched {
            finish.watch = WatchState::Ended;
            let end = EndWatch { call: request.id.clone(), synced: synced.is_ok() };
            ports.observer.send(end).await.unwrap_or_default()
        } else {
            Default::default()
        };
        if needs_watch {
            record.observed(findings);
        }
        // What it spent under an approval is stored before its reply, and a step that did not
        // succeed must know whether it was denied something.
        let succeeded = matches!(ending, InvokeOutcome::Ended(Outcome::Done(_)));
        if *acts || (request.step.is_some() && !succeeded) {
            let finished = ports.gate.send(Finish { call: request.id.clone(), watched }).await;
            if !matches!(finished, Ok(Ok(Finished { was_denied: false }))) {
                record.forbid_retry();
            }
        }
        Ok(match ending {
            InvokeOutcome::Ended(outcome) => outcome,
            InvokeOutcome::Unknown(why) => {
                if *acts {
                    record.forbid_retry();
                }
                Outcome::Failed(why.into())
            }
            InvokeOutcome::Stale => {
                Outcome::Failed(refusal!("The game link did not run the tool. Try again.").into())
            }
            InvokeOutcome::Unanswered => {
                self.unanswered(tool, game_hung || synced == Err(GameError::NoAnswer)).await
            }
        })
    }

    /// For a plugin's tool, with nothing to wait for in between. `None` unless the gate allows it.
    async fn launch_at_once(&self, record: &mut CallRecord) -> Result<Option<Permit>, Refusal> {
        let (gate, call) = (&self.ports.gate, &self.request.id);
        let decide = gate.send(Decide { call: call.clone(), extra: Capabilities::empty() });
        let launch = gate.send(Launch { call: call.clone() });
        record.decided(decide).await?;
        launch.await?
    }

    /// Asks and waits until the gate allows the call and, if it acts, it has the turn.
    async fn until_allowed(
        &self,
        acts: bool,
        extra: Capabilities,
        turn: &mut Option<Turn>,
        record: &mut CallRecord,
    ) -> Result<(), Refusal> {
        loop {
            let decide = self.ports.gate.send(Decide { call: self.request.id.clone(), extra });
            match record.decided(decide).await? {
                Decision::Ask => {
                    *turn = None;
                    self.ask(acts, record).await?;
                }
                Decision::Wait(obstacle) => {
                    self.wait_for(obstacle, turn).instrument(info_span!("wait")).await?
                }
                Decision::Allow(_) if acts && turn.is_none() => {
                    *turn = Some(self.take_turn().instrument(info_span!("turn")).await?);
                }
                Decision::Allow(_) => return Ok(()),
            }
        }
    }

    async fn ask(&self, acts: bool, record: &mut CallRecord) -> Result<(), Refusal> {
        let Self { ports, request } = *self;
        // The player is not asked about a call that would be refused anyway.
        if acts {
            self.check_linked()?;
            self.check_no_job_acts().await?;
        }
        request.reporter.reached(Stage::AwaitingAnswer);
        let answer =
            ports.gate.send(AwaitDecision { call: request.id.clone(), decision: Decision::Ask });
        record.asked(async { request.cancel.unless(answer).await?? }).await?;
        request.reporter.reached(Stage::Checking);
        Ok(())
    }

    async fn wait_for(&self, obstacle: Obstacle, turn: &mut Option<Turn>) -> Result<(), Refusal> {
        let Self { ports, request } = *self;
        // Those waits are usually for the job's own last step, and over in a moment.
        if !matches!(obstacle, Obstacle::OtherSpending | Obstacle::Loading)
            || request.step.is_none()
        {
            *turn = None;
        }
        self.check_no_job_acts().await?;
        request.reporter.reached(Stage::Blocked(obstacle));
        let wait = AwaitDecision { call: request.id.clone(), decision: Decision::Wait(obstacle) };
        request.cancel.unless(ports.gate.send(wait)).await???;
        request.reporter.reached(Stage::Checking);
        Ok(())
    }

    /// Returns once a restart would know that the tool may have been invoked.
    async fn record_intent(&self, acts: bool, record: &mut CallRecord) -> Result<(), Refusal> {
        if let Some(job) = self.request.job().cloned() {
            self.ports.scheduler.send(BeginInvoke { job }).await??;
        }
        if acts {
            self.check_linked()?;
            record.write_intent(&self.ports.audit).instrument(info_span!("intent")).await?;
        }
        Ok(())
    }

    /// A direct call is refused while a job's step acts, and should not wait to hear that.
    async fn check_no_job_acts(&self) -> Result<(), Refusal> {
        if self.request.step.is_none() {
            drop(self.take_turn().await?);
        }
        Ok(())
    }

    async fn take_turn(&self) -> Result<Turn, Refusal> {
        let Self { ports, request } = *self;
        let Some(step) = &request.step else {
            return request.cancel.unless(ports.mutex.send(TakeDirectTurn {})).await??;
        };
        request.reporter.reached(Stage::AwaitingTurn);
        request.cancel.unless(ports.mutex.send(TakeStepTurn { job: step.job.clone() })).await??
    }

    fn check_linked(&self) -> Result<(), GameError> {
        if self.ports.game.is_linked() { Ok(()) } else { Err(GameError::NotLinked) }
    }

    fn is_loading(&self) -> bool {
        self.ports.game.current().conditions.contains(Condition::Loading)
    }

    /// Returns once the observer has every change up to now.
    ///
    /// It asks anew each time, since the game's link finds changes only by looking, and an earlier
    /// answer cannot speak for them. Sharing one request among concurrent calls gains nothing.
    async fn sync(&self) -> Result<(), GameError> {
        self.ports.game.request(&SyncState {}).instrument(info_span!("sync")).await.map(drop)
    }

    /// Also says whether the game hung while the plugin had yet to answer.
    async fn invoke(&self, permit: Permit, if_states_sent: Option<u64>) -> (Invoked, bool) {
        let Self { ports, request } = *self;
        let Some(session) = permit.session().cloned() else {
            let outcome = ports.own_tools.invoke(&ports.own_tool_ports, permit, request).await;
            return (outcome.into(), false);
        };
        let mut running = pin!(invoke::in_plugin(
            &ports.plugin_actors,
            &session,
            permit,
            request,
            if_states_sent
        ));
        let probe = async {
            tokio::time::sleep(PROBE_GAME_AFTER).await;
            ports.game.request(&SyncState {}).await.err() == Some(GameError::NoAnswer)
        };
        tokio::select! {
            biased;
            ending = &mut running => (ending, false),
            game_hung = probe => (running.await, game_hung),
        }
    }

    async fn unanswered(&self, tool: &Tool, game_hung: bool) -> Outcome {
        // A plugin in the game cannot answer while the game hangs, which is no fault of its own.
        if let Some(plugin) = tool.plugin().filter(|_| !game_hung) {
            let fault = Fault::Unanswered(tool.name.clone());
            self.ports.supervisor.send(ReportFault { plugin: plugin.clone(), fault }).await.ok();
        }
        let silence = refusal!(
            "{} did not answer within {}. It may still have had effects, so check the game before trying again.",
            tool.name,
            text::duration(INVOKE_ANSWER)
        );
        Outcome::Failed(silence.into())
    }

    fn stopped(&self, why: Refusal) -> Outcome {
        self.request.cancel.reason().map_or(Outcome::Refused(why), Outcome::Cancelled)
    }
}

/// The gate counts a call, and keeps its question open, until it hears this.
struct FinishOnDrop<'a> {
    ports: &'a Ports,
    call: &'a CallId,
    watch: WatchState,
}

#[derive(PartialEq, Eq)]
enum WatchState {
    NotBegun,
    Open,
    Ended,
}

impl Drop for FinishOnDrop<'_> {
    fn drop(&mut self) {
        // Only a panic leaves it open, and it would then explain every later change.
        if self.watch == WatchState::Open {
            self.ports.observer.do_send(EndWatch { call: self.call.clone(), synced: false });
        }
        let watched = self.watch != WatchState::NotBegun;
        self.ports.gate.do_send(Finish { call: self.call.clone(), watched });
    }
}
