use std::sync::Arc;

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::ids::Asker;
use xivmcp_messages::job::{Controller, JobView};
use xivmcp_messages::step::Step;

use super::seeded;
use crate::scheduler::event::{Event, JobSpec, JournalEntry, PauseKind, StepOutcome, StepResult};
use crate::scheduler::job::Job;
use crate::scheduler::journal::{JournalError, JournalTail, parse, replay};
use crate::scheduler::view::Viewed;

fn steps(count: usize) -> Vec<Arc<Step>> {
    let step = |n| Step {
        id: format!("s{n}"),
        tool: "dig".into(),
        args: json!({"n": n}).into(),
        ..Step::default()
    };
    (0..count).map(step).map(Arc::new).collect()
}

fn any_event() -> impl Strategy<Value = Event> {
    let words = || "(?s).{0,8}".prop_map(|text| AttributedText::new("Farm".parse().ok(), text));
    let ended = |outcome| Event::StepEnded { outcome, flagged: Vec::new() };
    let result = |text| StepResult { json: json!([text]).into(), by: None };
    prop_oneof![
        12 => Just(Event::StepStarted("call-1".into())),
        6 => "(?s).{0,8}".prop_map(move |text| ended(StepOutcome::Done(result(text)))),
        3 => words().prop_map(move |words| ended(StepOutcome::Failed(words))),
        3 => words().prop_map(move |words| ended(StepOutcome::Interrupted(words))),
        3 => words().prop_map(Event::Progress),
        3 => (0..8usize, 0..3usize).prop_map(|(from, n)| Event::StepsReplaced { from, steps: steps(n) }),
        2 => Just(Event::paused(PauseKind::Player, "Paused.")),
        6 => Just(Event::InvokeBegun),
        6 => Just(Event::Resumed),
        3 => Just(Event::Retried),
        3 => Just(Event::Skipped),
        2 => Just(Event::Recovered),
        2 => any::<bool>().prop_map(Event::Tested),
        1 => Just(Event::TimedOut),
        1 => Just(Event::Cancelled("Cancelled.".into())),
    ]
}

/// A journal, and the live job as it was at the end of each of its lines.
struct History {
    bytes: Vec<u8>,
    states: Vec<(usize, JobView)>,
}

/// Offers the job each event, and writes down those that it takes.
fn live(events: Vec<Event>) -> History {
    let spec = JobSpec {
        id: "job-1".into(),
        name: "Dig".into(),
        owner: Asker::Assistant,
        order: 1,
        handed_over: false,
        steps: steps(6),
        finally: Vec::new(),
        inputs: Default::default(),
    };
    let shown = |job: &Job| Viewed::stored(job, &Controller::Player).whole();
    let mut job = Job::new(spec.clone(), Timestamp::UNIX_EPOCH);
    let (mut tail, mut bytes) = (JournalTail::default(), Vec::new());
    tail.append(&JournalEntry { at: job.created, event: Event::Created(spec) }, &mut bytes)
        .unwrap();
    let mut states = vec![(bytes.len(), shown(&job))];
    for (second, event) in (1..).zip(events) {
        let (before, entry) =
            (shown(&job), JournalEntry { at: Timestamp::constant(second, 0), event });
        if job.apply(entry.clone()).is_err() {
            assert_eq!(shown(&job), before, "an event that does not fit changes nothing");
            continue;
        }
        let after = shown(&job);
        let over = |view: &JobView| view.steps.clone().unwrap()[..before.steps_done].to_vec();
        assert_eq!(over(&after), over(&before), "a step that is over never changes");
        assert!(!before.state.is_finished() || after.state == before.state, "an end is final");
        tail.append(&entry, &mut bytes).unwrap();
        states.push((bytes.len(), after));
    }
    History { bytes, states }
}

fn any_events() -> impl Strategy<Value = Vec<Event>> {
    prop::collection::vec(any_event(), 0..40)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_journal_cut_anywhere_gives_the_job_as_of_its_last_whole_line(
        events in any_events(),
        cut: Index,
    ) {
        let History { bytes, states } = live(events);
        for cut in [cut.index(bytes.len()), bytes.len()] {
            let expected = states.iter().rfind(|(length, _)| *length <= cut).cloned();
            let length = replay(&bytes[..cut]).ok().map(|(_, tail)| tail.length as usize);
            prop_assert_eq!(length.zip(parse(&bytes[..cut]).ok()), expected);
        }
    }

    #[test]
    fn any_changed_byte_before_the_last_is_noticed(
        events in any_events(),
        place: Index,
        bits in 1..=u8::MAX,
    ) {
        let History { mut bytes, .. } = live(events);
        let place = place.index(bytes.len() - 1);
        bytes[place] ^= bits;
        prop_assert!(parse(&bytes).is_err());
    }

    #[test]
    fn noise_is_never_a_job(noise: Vec<u8>) {
        let bytes = [b"{\"v\":1}\n", &noise[..]].concat();
        prop_assert_eq!(parse(&bytes), Err(JournalError::Damaged(2)));
    }
}

#[test]
fn a_removed_repeated_or_moved_line_is_named() {
    let said = |text: &str| Event::Progress(AttributedText::new(None, text));
    let History { bytes, .. } = live(vec![said("a"), said("b"), said("c")]);
    let lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
    for (order, damaged) in [(&[0, 1, 2, 4][..], 4), (&[0, 1, 2, 2, 3], 4), (&[0, 1, 3, 2], 3)] {
        let bytes: Vec<_> = order.iter().flat_map(|&line| lines[line]).copied().collect();
        assert_eq!(parse(&bytes), Err(JournalError::Damaged(damaged)), "{order:?}");
    }
}
