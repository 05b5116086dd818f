//! The advice of docs/plugins.md, as far as a transcript shows whether it was followed.

use std::collections::BTreeMap;
use std::time::Duration;

use xivmcp_messages::limits::{DESCRIPTION_CHARS, INVOKE_ANSWER, RESULT_CHARS};
use xivmcp_messages::text::{self, count};

use super::report::{Findings, Rule};
use super::transcript::{Invocation, RegisteredTool, Transcript};

/// First words that say what a tool does, and not whose it is.
const VERBS: [&str; 10] =
    ["get", "set", "list", "do", "run", "start", "stop", "find", "use", "check"];
const SHORTEST_DESCRIPTION_CHARS: usize = 20;
/// A little over the second after which the SDKs answer `pending`.
const QUICK_RESULT: Duration = Duration::from_millis(1250);
/// Half of the host's limit.
const QUICK_PENDING: Duration = Duration::from_secs(5);
const SILENT_CALL: Duration = Duration::from_secs(10);
/// A result that comes this long after a `Cancel` did not merely cross it.
const RESULT_AFTER_CANCEL: Duration = Duration::from_millis(1500);
const SMALL_RESULT_CHARS: usize = 10_000;

pub fn judge(transcript: &mut Transcript, cancel_grace: Duration) {
    let Transcript { plugin, tools, invocations, findings, .. } = transcript;
    if plugin.is_some() && tools.is_empty() && !findings.has_fault() {
        findings.warning(Rule::Declaration, None, "The plugin registered no tool.");
    }
    judge_names(tools, findings);
    judge_descriptions(tools, findings);
    for call in invocations.iter() {
        judge_answer(call, findings);
        judge_cancel(call, cancel_grace, findings);
        judge_result(call, findings);
    }
}

fn judge_names(tools: &BTreeMap<String, RegisteredTool>, findings: &mut Findings) {
    fn prefix(name: &str) -> Option<&str> {
        name.split_once('_').map(|(first, _)| first).filter(|first| !VERBS.contains(first))
    }
    let uses = |first: &&str| tools.keys().filter(|name| prefix(name) == Some(first)).count();
    let usual = tools.keys().rev().filter_map(|name| prefix(name)).max_by_key(uses);
    for name in tools.keys().filter(|name| usual.is_none() || prefix(name) != usual) {
        let message = format!(
            "All plugins share one namespace, so start each name with the same prefix, as in {}_{name}.",
            usual.unwrap_or("myplugin")
        );
        findings.warning(Rule::Name, Some(name), message);
    }
}

fn judge_descriptions(tools: &BTreeMap<String, RegisteredTool>, findings: &mut Findings) {
    for (name, RegisteredTool { description, .. }) in tools {
        let chars = description.trim().chars().count();
        let length = count(chars, "character");
        let twin = tools.iter().find(|(other, it)| *other < name && it.description == *description);
        let message = if chars > DESCRIPTION_CHARS {
            let read = text::grouped(DESCRIPTION_CHARS as u64);
            format!(
                "Its description has {length}, and the assistant gets the first {read}. Shorten it."
            )
        } else if chars < SHORTEST_DESCRIPTION_CHARS {
            format!(
                "Its description has only {length}. Say what it does, what must be true first, and which tool comes before or after."
            )
        } else if let Some((twin, _)) = twin {
            format!("Its description is that of {twin}. Say how they differ.")
        } else {
            continue;
        };
        findings.warning(Rule::Description, Some(name), message);
    }
}

fn judge_answer(call: &Invocation, findings: &mut Findings) {
    let tool = Some(call.tool.as_str());
    let limit = text::duration(INVOKE_ANSWER);
    let advice = r#"Answer {"pending":true} at once, and end the call with CompleteCall."#;
    let quick = if call.was_pending { QUICK_PENDING } else { QUICK_RESULT };
    match call.answered.or(call.ended) {
        Some(took) if took <= quick => {}
        Some(took) if took < INVOKE_ANSWER => {
            let message = format!(
                "It took {} to answer Invoke, and after {limit} the call fails. {advice}",
                seconds(took)
            );
            findings.warning(Rule::SlowAnswer, tool, message);
        }
        // Its connection ended, or it was cancelled, before an answer was due.
        None if call.cancelled.is_none_or(|after| after < QUICK_PENDING) => {}
        _ => {
            let message = format!("It did not answer Invoke within {limit}. {advice}");
            findings.fault(Rule::SlowAnswer, tool, message);
        }
    }
    let ran = call.cancelled.or(call.ended).unwrap_or_default();
    if call.was_pending && !call.reported_progress && ran > SILENT_CALL {
        let message = format!(
            "It ran for {} and reported no progress, so nobody can tell it from a hung call.",
            seconds(ran)
        );
        findings.warning(Rule::NoProgress, tool, message);
    }
}

fn judge_cancel(call: &Invocation, grace: Duration, findings: &mut Findings) {
    let Some(cancelled) = call.cancelled.filter(|_| call.must_stop) else { return };
    let tool = Some(call.tool.as_str());
    let ran_on = call.ended.unwrap_or_else(|| call.sent.elapsed()).saturating_sub(cancelled);
    if ran_on >= grace {
        let message = format!(
            "It ignored Cancel for {}. Look for a cancel wherever stopping is safe, and then end the call. If it needs longer to stop, raise --cancel-grace.",
            text::duration(grace)
        );
        findings.fault(Rule::IgnoredCancel, tool, message);
    } else if call.result_chars.is_some() && ran_on > RESULT_AFTER_CANCEL {
        let message = format!(
            "It went on for {} after Cancel, and gave a result. Look for a cancel wherever stopping is safe.",
            seconds(ran_on)
        );
        findings.warning(Rule::IgnoredCancel, tool, message);
    }
}

fn judge_result(call: &Invocation, findings: &mut Findings) {
    if let Some(chars) = call.result_chars.filter(|chars| *chars > SMALL_RESULT_CHARS) {
        let message = format!(
            "Its result is large: {}, of which the assistant gets {} at most. Return small facts, or take a search or a page.",
            count(chars, "character"),
            text::grouped(RESULT_CHARS as u64)
        );
        findings.warning(Rule::LargeResult, Some(&call.tool), message);
    }
}

fn seconds(time: Duration) -> String {
    format!("{:.1} s", time.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::report::Severity::{self, Fault, Warning};

    fn found(mut transcript: Transcript) -> Vec<(Severity, Rule, String)> {
        judge(&mut transcript, Duration::from_secs(10));
        let findings = transcript.findings.into_sorted().into_iter();
        findings.map(|it| (it.severity, it.rule, it.tool.unwrap())).collect()
    }

    #[test]
    fn a_name_needs_the_prefix_that_most_others_have() {
        let cases: [(&[&str], &[&str]); 4] = [
            (&["dice_roll", "dice_flip"], &[]),
            (&["roll"], &["roll"]),
            (&["get_price", "get_stock"], &["get_price", "get_stock"]),
            (&["buy_ore", "shop_look", "shop_sell"], &["buy_ore"]),
        ];
        for (names, unfit) in cases {
            let tool = |name: &&str| {
                let description = format!("Does all that the name {name} says.");
                (name.to_string(), RegisteredTool { description, ..RegisteredTool::default() })
            };
            let tools = names.iter().map(tool).collect();
            let unfit: Vec<_> =
                unfit.iter().map(|it| (Warning, Rule::Name, it.to_string())).collect();
            assert_eq!(found(Transcript { tools, ..Transcript::default() }), unfit);
        }
    }

    #[test]
    fn a_call_is_judged_by_when_it_answered_and_how_it_took_a_cancel() {
        // Seconds until the answer, whether that was `pending`, and seconds until Cancel and the end.
        let cases = [
            ((Some(1), false, None, Some(1)), None),
            ((Some(2), false, None, Some(2)), Some((Warning, Rule::SlowAnswer))),
            ((Some(2), true, None, Some(9)), None),
            ((Some(6), true, None, Some(9)), Some((Warning, Rule::SlowAnswer))),
            ((None, false, Some(10), None), Some((Fault, Rule::SlowAnswer))),
            ((None, false, None, None), None),
            ((Some(0), true, None, Some(11)), Some((Warning, Rule::NoProgress))),
            ((Some(0), true, Some(1), Some(2)), None),
            ((Some(0), true, Some(1), Some(4)), Some((Warning, Rule::IgnoredCancel))),
            ((Some(0), true, Some(1), Some(12)), Some((Fault, Rule::IgnoredCancel))),
        ];
        for ((answered, was_pending, cancelled, ended), finding) in cases {
            let [answered, cancelled, ended] =
                [answered, cancelled, ended].map(|it| it.map(Duration::from_secs));
            let call = Invocation {
                answered,
                was_pending,
                cancelled,
                must_stop: was_pending,
                ended,
                result_chars: ended.map(|_| 4),
                ..Invocation::new("call-1".into(), "a_go".into())
            };
            let found = found(Transcript { invocations: vec![call], ..Transcript::default() });
            let meant = finding.map(|(severity, rule)| (severity, rule, "a_go".to_owned()));
            assert_eq!(found, Vec::from_iter(meant), "{answered:?} {cancelled:?} {ended:?}");
        }
    }
}
