//! The machine, as tables. Each row is an event, then the job's state and the commands after it.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use tokio::time::Instant;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::scheduler::PauseCause;
use xivmcp_messages::call::{CallReply, Outcome, Stage, ToolResult};
use xivmcp_messages::ids::{Asker, JobId, PluginId};
use xivmcp_messages::job::Controller::{self, Assistant, Player};

use self::Input::*;
use super::allowed;
use crate::clock::Now;
use crate::scheduler::control::{GateChecks, JobChange};
use crate::scheduler::event::{Character, PauseKind};
use crate::scheduler::journal;
use crate::scheduler::machine::{
    CharacterState, Command, Machine, StepReport, TaskEnd, TaskOutcome,
};

const LOGIN_SETTLE_SECONDS: u64 = 2;

#[derive(Debug)]
enum Input {
    /// A job of two steps.
    Start(Asker),
    Adopt,
    /// The runner asks for a step, after one that ended like this.
    Advance(Option<Outcome>),
    Report(StepReport),
    Invoke,
    Pause(Controller),
    Cancel(Controller),
    Resume(Controller),
    Retry,
    DropRemainingSteps,
    PauseMany(PauseCause),
    /// With the gate's answer.
    ResumeByItself(PauseKind, Result<(), Refusal>),
    Disown,
    LogIn(&'static str),
    BreakLink,
    Written,
    WriteFailed,
    Wait(u64),
    /// A new machine, from what was written.
    Restart,
}

/// A machine with one job, and what lies around it.
struct World {
    machine: Machine,
    now: Now,
    game: CharacterState,
    journal: Vec<u8>,
    stored_bytes: usize,
}

impl World {
    fn new() -> Self {
        let now = Now { steady: Instant::now(), wall: Timestamp::UNIX_EPOCH };
        let game = CharacterState { link_breaks: 0, character: None };
        let machine = Machine::new(Vec::new(), game.clone(), settle_time(), now);
        Self { machine, now, game, journal: Vec::new(), stored_bytes: 0 }
    }

    fn take(&mut self, input: Input) -> String {
        match input {
            LogIn(id) => self.game.character = Some(Character { id: id.into(), name: None }),
            BreakLink => self.game.link_breaks += 1,
            Written => self.stored_bytes = self.journal.len(),
            Wait(seconds) => {
                self.now.steady += Duration::from_secs(seconds);
                self.now.wall += Duration::from_secs(seconds);
            }
            Restart => {
                self.journal.truncate(self.stored_bytes);
                let stored = vec![journal::replay(&self.journal).unwrap()];
                self.machine = Machine::new(stored, self.game.clone(), settle_time(), self.now);
            }
            _ => {}
        }
        let (answer, commands) = self.machine.handle(self.now, |machine| {
            machine.follow_game(self.game.clone());
            pass_in(machine, input, self.stored_bytes as u64)
        });
        let mut words: Vec<_> = commands.into_iter().filter_map(|it| self.carry_out(it)).collect();
        words.extend(answer.err().map(|refusal| format!("refused: {refusal}")));
        format!("{} | {}", self.outline(), words.join(", ")).trim_end().to_owned()
    }

    /// Returns the command's name, unless nearly every event has that command.
    fn carry_out(&mut self, command: Command) -> Option<String> {
        let name = match command {
            Command::Append { offset, bytes, .. } => {
                assert_eq!(offset, self.journal.len() as u64);
                self.journal.extend(bytes);
                return None;
            }
            Command::Redraw | Command::WakeWatchers(_) | Command::TellPlayer(_) => return None,
            Command::Audit(line) => return Some(format!("audit {}", line.decision?)),
            Command::Delete(_) => "delete",
            Command::StartRunner(_) => "start runner",
            Command::CancelStep { .. } => "cancel step",
            Command::ResumeAfterOutage { .. } => "try to resume",
            Command::DropApproval(_) => "drop approval",
            Command::NotifyOwner { .. } => "notify",
        };
        Some(name.to_owned())
    }

    /// The job's state, and that of its current step.
    fn outline(&self) -> String {
        let Some(job) = self.machine.list(&Player).pop() else { return "gone".to_owned() };
        let step = job.current_step.map(|step| format!(" {} {:?}", step.id, step.state));
        format!("{}{}", job.state.id(), step.unwrap_or_default().to_lowercase())
    }
}

fn pass_in(machine: &mut Machine, input: Input, stored_bytes: u64) -> Result<(), Refusal> {
    let id = &JobId::from("job-1");
    let checks = |may_run| GateChecks { may_run, ..allowed(json!([])) };
    let mut change = |by, change| machine.change(id, &by, change, None, checks(Ok(())));
    match input {
        Resume(by) => change(by, JobChange::Resume)?,
        Retry => change(Assistant, JobChange::Retry)?,
        DropRemainingSteps => change(Assistant, JobChange::ReplaceRemaining(Vec::new()))?,
        Start(owner) => {
            let steps = json!([{"tool": "dig"}, {"tool": "dig"}]);
            machine.start(id.clone(), owner, "Dig", allowed(steps))?;
        }
        Adopt => {
            drop(machine.adopt(id.clone(), "call".into(), "dig", json!({}).into(), Stage::Running))
        }
        Advance(outcome) => {
            let reply =
                |outcome| TaskOutcome::Called(CallReply::without_tool("call".into(), outcome));
            let end = |outcome| TaskEnd { outcome: reply(outcome), worked: Duration::ZERO };
            machine.advance(id, outcome.map(end), "call".into());
        }
        Report(report) => machine.step_reported(id, report),
        Invoke => machine.begin_invoke(id)?,
        Pause(by) => machine.pause(id, &by)?,
        Cancel(by) => machine.cancel(id, &by)?,
        PauseMany(cause) => machine.pause_many(&cause, "Because."),
        ResumeByItself(kind, may_run) => machine.resume_by_itself(id, kind, checks(may_run)),
        Disown => machine.disown(farm()),
        Written => machine.journal_written(id),
        WriteFailed => machine.journal_failed(id, stored_bytes, Refusal::new("Disk full.")),
        Wait(_) => machine.remove_old_jobs(),
        LogIn(_) | BreakLink | Restart => {}
    }
    Ok(())
}

/// Passes in `setup` unchecked, then each row. An expectation that ends in `…` is a beginning.
#[track_caller]
fn check(setup: impl IntoIterator<Item = Input>, rows: Vec<(Input, &str)>) {
    let mut world = World::new();
    setup.into_iter().for_each(|input| drop(world.take(input)));
    for (number, (input, expected)) in (1..).zip(rows) {
        let row = format!("row {number}: {input:?}");
        let found = world.take(input);
        match expected.strip_suffix('…') {
            Some(beginning) => assert!(found.starts_with(beginning), "{row} gave {found}"),
            None => assert_eq!(found, expected, "{row}"),
        }
    }
}

fn settle_time() -> Duration {
    Duration::from_secs(LOGIN_SETTLE_SECONDS)
}

fn farm() -> PluginId {
    "Farm".parse().unwrap()
}

/// A job of Alice's whose first step is with its tool, and stored.
fn running(owner: Asker) -> [Input; 6] {
    let reached = Report(StepReport::Reached(Stage::Running));
    [LogIn("alice"), Start(owner), Advance(None), Invoke, reached, Written]
}

fn done() -> Input {
    Advance(Some(Outcome::Done(ToolResult::Own(json!(1)))))
}

fn failed() -> Input {
    Advance(Some(Outcome::Failed(Refusal::new("No.").into())))
}

fn cancelled() -> Input {
    Advance(Some(Outcome::Cancelled(Refusal::new("Stopped."))))
}

#[test]
fn a_job_runs_its_steps_and_its_plugin_hears_only_what_is_stored() {
    let rows = vec![
        (Start(Asker::Plugin(farm())), "queued s1 queued | audit start, start runner"),
        (Advance(None), "running s1 running |"),
        (Written, "running s1 running | notify"),
        (Written, "running s1 running |"),
        (done(), "running s2 running |"),
        (done(), "completed | drop approval, audit end"),
        (Written, "completed | notify"),
        (Wait(7 * 86_400), "completed |"),
        (Wait(1), "gone | delete"),
    ];
    check([], rows);
}

#[test]
fn a_failed_step_waits_for_a_retry() {
    let rows = vec![
        (failed(), "pending s1 failed |"),
        (Resume(Player), "pending s1 failed | refused: The job is pending…"),
        (Retry, "queued s1 queued | audit retry, start runner"),
    ];
    check(running(Asker::Assistant), rows);
}

#[test]
fn a_pause_stops_the_step_once_and_a_resume_starts_no_second_runner() {
    let rows = vec![
        (Pause(Assistant), "paused s1 running | audit pause, cancel step"),
        (Pause(Assistant), "paused s1 running |"),
        (Pause(Player), "paused s1 running | audit pause"),
        (Invoke, "paused s1 running | refused: Its job has stopped this step."),
        (Resume(Assistant), "paused s1 running | refused: The player paused this job…"),
        (Resume(Player), "running s1 running | audit resume"),
        (cancelled(), "running s1 running |"),
        (Invoke, "running s1 running |"),
    ];
    check(running(Asker::Assistant), rows);
}

#[test]
fn a_cancel_is_final_and_only_for_those_who_may_see_the_job() {
    let rows = vec![
        (Cancel(Controller::Plugin(farm())), "running s1 running | refused: There is no job…"),
        (Cancel(Player), "cancelled s1 running | audit cancel, cancel step, drop approval"),
        (done(), "cancelled |"),
        (Cancel(Player), "cancelled |"),
        (Resume(Player), "cancelled | refused: The job is already cancelled…"),
    ];
    check(running(Asker::Assistant), rows);
}

#[test]
fn replacing_a_step_that_only_waits_cancels_it_and_drops_its_reply() {
    let ended = "completed | drop approval, audit replace_remaining, cancel step, drop approval…";
    let rows = vec![(DropRemainingSteps, ended), (cancelled(), "completed |")];
    check([Start(Asker::Assistant), Advance(None)], rows);
}

#[test]
fn each_cause_pauses_the_jobs_that_it_concerns() {
    const PAUSED: &str = "paused s1 running | audit pause, cancel step";
    let table = [
        (Stage::Running, PauseCause::StopEverything, PAUSED),
        (Stage::Running, PauseCause::HostStopping, PAUSED),
        (Stage::Running, PauseCause::ActorDied, PAUSED),
        (Stage::Running, PauseCause::Suspended(farm()), PAUSED),
        (Stage::Running, PauseCause::Suspended("Other".parse().unwrap()), "running s1 running |"),
        (Stage::Running, PauseCause::MayStillBeActing, "running s1 running |"),
        (Stage::AwaitingTurn, PauseCause::MayStillBeActing, PAUSED),
    ];
    for (stage, cause, expected) in table {
        let setup =
            [Start(Asker::Plugin(farm())), Advance(None), Report(StepReport::Reached(stage))];
        check(setup, vec![(PauseMany(cause), expected)]);
    }
}

#[test]
fn nothing_starts_while_the_host_stops() {
    let rows = vec![(Start(Asker::Assistant), "gone | refused: xivmcp is stopping…")];
    check([PauseMany(PauseCause::HostStopping)], rows);
}

#[test]
fn a_lift_resumes_a_job_only_if_the_gate_agrees_and_its_step_left_no_doubt() {
    const STAYS: &str = "paused s1 interrupted | audit pause";
    let table = [
        (cancelled(), Ok(()), "queued s1 interrupted | audit resume, start runner"),
        (cancelled(), Err(Refusal::Stopped), STAYS),
        (failed(), Ok(()), STAYS),
    ];
    for (step_end, may_run, expected) in table {
        let suspended = [PauseMany(PauseCause::Suspended(farm())), step_end];
        let setup = running(Asker::Plugin(farm())).into_iter().chain(suspended);
        check(setup, vec![(ResumeByItself(PauseKind::Suspension, may_run), expected)]);
    }
}

#[test]
fn the_gate_is_asked_again_if_jobs_were_stopped_meanwhile() {
    for (input, expected) in
        [(PauseMany(PauseCause::StopEverything), true), (Disown, true), (Wait(1), false)]
    {
        let mut world = World::new();
        let query = world.machine.gate_query(Asker::Assistant, None);
        world.take(input);
        assert_eq!(world.machine.gate_query(Asker::Assistant, None) != query, expected);
    }
}

#[test]
fn a_forgotten_plugin_loses_its_job_and_hears_no_more_of_it() {
    let rows = vec![
        (Disown, "cancelled s1 running | audit cancel, cancel step, drop approval"),
        (Written, "cancelled s1 running |"),
        (Cancel(Controller::Plugin(farm())), "cancelled s1 running | refused: There is no job…"),
    ];
    check(running(Asker::Plugin(farm())), rows);
}

#[test]
fn a_job_pauses_when_the_link_breaks_and_keeps_to_its_character() {
    const PAUSED: &str = "paused s1 running | audit pause, cancel step";
    let rows = vec![
        (LogIn("bob"), PAUSED),
        (Resume(Player), "paused s1 running | refused: The job belongs to…"),
        (LogIn("alice"), "paused s1 running |"),
        (Resume(Player), "running s1 running | audit resume"),
    ];
    check(running(Asker::Assistant), rows);
    check(running(Asker::Assistant), vec![(BreakLink, PAUSED)]);
}

#[test]
fn a_job_follows_the_character_that_its_own_step_logs_in() {
    let rows = vec![
        (Report(StepReport::DeclaresLogin), "running s1 running |"),
        (LogIn("bob"), "running s1 running |"),
        (done(), "running s2 running |"),
        (Wait(LOGIN_SETTLE_SECONDS), "running s2 running |"),
        (LogIn("carol"), "running s2 running |"),
        (Wait(1), "running s2 running |"),
        (LogIn("alice"), "paused s2 running | audit pause, cancel step"),
    ];
    check(running(Asker::Assistant), rows);
}

#[test]
fn a_job_that_cannot_be_stored_is_dropped_at_its_start_and_paused_later() {
    check([Start(Asker::Assistant)], vec![(WriteFailed, "gone | audit refused, delete")]);
    let rows = vec![
        (done(), "running s2 running |"),
        (WriteFailed, "paused s2 running | audit pause, cancel step"),
        (cancelled(), "paused s2 interrupted |"),
        (WriteFailed, "paused s2 interrupted |"),
        (Resume(Player), "paused s2 interrupted | refused: Disk full."),
        (ResumeByItself(PauseKind::Disk, Ok(())), "paused s2 interrupted |"),
        (Written, "paused s2 interrupted | try to resume"),
        (ResumeByItself(PauseKind::Disk, Ok(())), "queued s2 interrupted | audit resume…"),
    ];
    check(running(Asker::Assistant), rows);
}

#[test]
fn a_handed_over_call_cannot_be_paused_and_ends_when_its_character_goes() {
    let rows = vec![
        (Adopt, "running s1 running | audit start"),
        (WriteFailed, "running s1 running |"),
        (PauseMany(PauseCause::StopEverything), "running s1 running |"),
        (Pause(Player), "running s1 running | refused: This job is a direct call…"),
        (LogIn("bob"), "cancelled s1 running | audit cancel, cancel step, drop approval"),
    ];
    check([LogIn("alice")], rows);
}

#[test]
fn after_a_restart_a_job_is_paused_and_a_handed_over_call_has_failed() {
    let rows = vec![(done(), "running s2 running |"), (Restart, "paused s1 interrupted |")];
    check(running(Asker::Assistant), rows);
    check([Adopt, Written], vec![(Restart, "failed | drop approval, audit end")]);
}
