//! The saved jobs, at the top of the Jobs tab.

use jiff::civil::Time;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xivmcp_messages::job::JobRequest;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::player::Action;
use xivmcp_messages::saved_job::{SavedJobView, Schedule, ScheduleView};
use xivmcp_messages::text::{count, plain, quoted};
use xivmcp_messages::tool::Args;
use xivmcp_messages::ui::{Group, Input, Node, Part, Tone};
use xivmcp_messages::{Refusal, refusal, refuse};

use crate::window::context::RenderContext;
use crate::window::event::Event;
use crate::window::parts::{
    button, card, choice, danger, group, label, link, muted, node, nodes, notice, primary, row,
    section, text, title, toned,
};
use crate::window::view::{Field, Form, Region, View, ViewChange};
use crate::window::{amount, labels, verbatim};

const PER_PAGE: usize = 10;
/// The values of [`Field::ScheduleKind`], with their labels.
const KINDS: [(&str, &str); 4] = [
    ("", "Every day at"),
    ("every", "Every few minutes"),
    ("daily_reset", "Daily reset"),
    ("weekly_reset", "Weekly reset"),
];

/// An open form. It is about the steps that were `shown`, so it closes when they change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedJobForm {
    shown: String,
    purpose: Purpose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Purpose {
    Run,
    Schedule,
    Delete,
}

impl SavedJobForm {
    /// What the form's button does, with what was typed.
    pub fn action(self, all: &[SavedJobView], view: &View) -> Result<Action, Refusal> {
        let Some(saved) = all.iter().find(|saved| saved.shown == self.shown) else {
            refuse!("That saved job has changed since it was shown. Read its steps again.");
        };
        let (name, shown, inputs) = (saved.job.name.clone(), self.shown, typed_inputs(saved, view));
        Ok(match self.purpose {
            Purpose::Run => Action::RunSavedJob { name, shown: Some(shown), inputs },
            Purpose::Schedule => {
                Action::SetSchedule { name, shown, schedule: Some(typed_schedule(view)?), inputs }
            }
            Purpose::Delete => Action::DeleteSavedJob { name },
        })
    }
}

/// What follows `/xivmcp` in a chat command.
pub fn command(words: &str) -> Result<Action, Refusal> {
    match words.trim().split_once(char::is_whitespace) {
        Some((verb, name)) if verb.eq_ignore_ascii_case("run") => {
            let name = name.trim();
            let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
            let name = unquoted.unwrap_or(name).to_owned();
            Ok(Action::RunSavedJob { name, shown: None, inputs: Args::new() })
        }
        _ => refuse!("Type /xivmcp run and the name of a saved job. The Jobs tab lists them."),
    }
}

pub fn body(ctx: &RenderContext) -> Option<Node> {
    let all = &ctx.overview.saved_jobs;
    let schedules = || all.iter().filter_map(|saved| saved.schedule.as_ref());
    let next = schedules().filter_map(|schedule| schedule.next_run).min();
    let next = next.map(|next| format!("Next run: {}", labels::minute(next, ctx.overview.now)));
    let is_any_skipped = schedules().any(|schedule| schedule.skipped.is_some());
    let head = Group {
        badges: [label(&all.len().to_string(), Tone::Muted)]
            .into_iter()
            .chain(is_any_skipped.then(|| label("A run was skipped", Tone::Caution)))
            .collect(),
        ..group("Saved jobs", &next.unwrap_or_default())
    };
    let list = || ctx.list(Region::SavedJobs, all, PER_PAGE, |saved| saved_job(ctx, saved));
    (!all.is_empty()).then(|| card("saved", ctx.folded(Region::SavedJobs, head, list)))
}

fn saved_job(ctx: &RenderContext, saved: &SavedJobView) -> Node {
    let JobRequest { name, steps, inputs, .. } = &*saved.job;
    let form = |purpose| SavedJobForm { shown: saved.shown.clone(), purpose };
    let open = |purpose| ViewChange::Form(Some(Form::SavedJob(form(purpose))));
    let run = if inputs.is_empty() {
        button("Run", Event::SubmitSavedJob(form(Purpose::Run)))
    } else {
        button("Run…", open(Purpose::Run))
    };
    let mut facts = count(steps.len(), "step");
    if !inputs.is_empty() {
        facts +=
            &format!(" · takes {}", labels::listed(&inputs.keys().cloned().collect::<Vec<_>>(), 6));
    }
    let head = Group {
        badges: saved
            .schedule
            .iter()
            .map(|it| label(&format!("Runs {}", it.when), Tone::Info))
            .collect(),
        controls: vec![
            run,
            button("Schedule…", open(Purpose::Schedule)),
            link("Delete…", open(Purpose::Delete)),
        ],
        children: nodes![saved.schedule.as_ref().map(|it| schedule(ctx, saved, it))],
        ..group(name, &facts)
    };
    let region = Region::SavedJob(name.clone());
    let steps = || ctx.paged_code(region.clone(), &outline(&saved.job));
    match &ctx.view.form {
        Some(Form::SavedJob(open)) if open.shown == saved.shown => {
            let children = nodes![head.children, steps(), open_form(ctx, saved, open)];
            section(name, Group { children, controls: Vec::new(), ..head })
        }
        _ => section(name, ctx.folded(region.clone(), head, steps)),
    }
}

fn schedule(ctx: &RenderContext, saved: &SavedJobView, schedule: &ScheduleView) -> Vec<Node> {
    let next = schedule.next_run.map(|next| labels::minute(next, ctx.overview.now));
    let next = next.as_deref().unwrap_or("never");
    let (name, shown) = (saved.job.name.clone(), saved.shown.clone());
    let end = Action::SetSchedule { name, shown, schedule: None, inputs: Args::new() };
    let inputs = Some(&schedule.inputs).filter(|inputs| !inputs.is_empty());
    nodes![
        row(vec![
            text(&format!("Next run: {next}, on {}", schedule.character_name)),
            link("End the schedule", end),
        ]),
        inputs.map(|inputs| muted(&verbatim::value(&JsonText::of(inputs)))),
        (schedule.skipped.as_ref())
            .map(|why| toned(&format!("The last run was skipped. {why}"), Tone::Caution)),
    ]
}

fn open_form(ctx: &RenderContext, saved: &SavedJobView, form: &SavedJobForm) -> Node {
    let submit = Event::SubmitSavedJob(form.clone());
    let buttons = |confirm| row(vec![button("Not now", ViewChange::Form(None)), confirm]);
    let inputs = || -> Vec<_> {
        saved.job.inputs.iter().map(|(name, default)| input(ctx, name, default)).collect()
    };
    match form.purpose {
        Purpose::Run => {
            notice(Tone::Info, "Run it with", nodes![inputs(), buttons(primary("Run", submit))])
        }
        Purpose::Schedule => {
            let kinds = KINDS.map(|(kind, words)| ctx.pick(Field::ScheduleKind, kind, words));
            let when = match ctx.view.field(Field::ScheduleKind) {
                "" => ctx.input(Field::ScheduleTime, "Time", "07:30"),
                "every" => ctx.input(Field::ScheduleMinutes, "Minutes", "60"),
                "daily_reset" => text("Every day at 15:00 UTC."),
                _ => text("Every Tuesday at 08:00 UTC."),
            };
            let terms = "It runs as the assistant's job, while this character is logged in. Steps \
                that are set to Ask still wait for you. If the steps change, the schedule ends.";
            let children = nodes![
                row(vec![choice("When", kinds.into())]),
                when,
                inputs(),
                muted(terms),
                buttons(primary("Set the schedule", submit)),
            ];
            notice(Tone::Info, "Run the steps above on a schedule", children)
        }
        Purpose::Delete => {
            let consequence = text("Its schedule ends too. A run that is under way goes on.");
            let children = nodes![consequence, buttons(danger("Delete it", submit))];
            notice(Tone::Danger, "Delete this saved job?", children)
        }
    }
}

fn input(ctx: &RenderContext, name: &str, default: &Value) -> Node {
    let hint = match default {
        Value::Null => "needs a value".to_owned(),
        Value::String(words) => words.clone(),
        other => other.to_string(),
    };
    let input = Input {
        label: title(name),
        value: plain(ctx.view.job_input(name)),
        hint: title(&hint),
        multiline: false,
        event: Event::TypeJobInput(name.to_owned()).write(),
        submit: None,
    };
    node(name, Part::Input(input))
}

/// What is left empty keeps its default. The rest is read as JSON, unless the default is text.
fn typed_inputs(saved: &SavedJobView, view: &View) -> Args {
    let typed = |(name, default): (&String, &Value)| {
        let words = Some(view.job_input(name).trim()).filter(|words| !words.is_empty())?;
        let number = || amount::read(words).ok().map(Value::from);
        let value = serde_json::from_str(words).ok().or_else(number);
        Some((name.clone(), value.filter(|_| !default.is_string()).unwrap_or_else(|| words.into())))
    };
    saved.job.inputs.iter().filter_map(typed).collect()
}

fn typed_schedule(view: &View) -> Result<Schedule, Refusal> {
    Ok(match view.field(Field::ScheduleKind) {
        "" => Schedule::Daily { time: time_of_day(view.field(Field::ScheduleTime))? },
        "every" => {
            let minutes = view.field(Field::ScheduleMinutes).trim().parse();
            let unfit = |_| refusal!("Give the minutes as a whole number, 1 or more, such as 60.");
            Schedule::Every { minutes: minutes.map_err(unfit)? }
        }
        "daily_reset" => Schedule::DailyReset,
        _ => Schedule::WeeklyReset,
    })
}

fn time_of_day(words: &str) -> Result<Time, Refusal> {
    let compact = words.replace(char::is_whitespace, "");
    let formats = ["%H:%M", "%H.%M", "%I:%M%p", "%I%p"];
    formats.iter().find_map(|format| Time::strptime(format, &compact).ok()).ok_or_else(|| {
        refusal!("{} is no time of day. Write it as 07:30, 19:30 or 7:30 pm.", quoted(words))
    })
}

/// Every key of every step, exactly, with groups indented.
fn outline(job: &JobRequest) -> String {
    let parsed = |steps: &[JsonText]| steps.iter().map(JsonText::parse).collect::<Vec<_>>();
    let mut lines = Vec::new();
    outline_steps(&parsed(&job.steps), "", &mut lines);
    if !job.finally.is_empty() {
        lines.push("finally:".to_owned());
        outline_steps(&parsed(&job.finally), "  ", &mut lines);
    }
    if !job.inputs.is_empty() {
        lines.push(format!(
            "inputs: {}",
            verbatim::escaped(&Value::from(job.inputs.clone()).to_string())
        ));
    }
    lines.join("\n")
}

fn outline_steps(steps: &[Value], indent: &str, lines: &mut Vec<String>) {
    for step in steps {
        let markers = std::iter::once('-').chain(std::iter::repeat(' '));
        for (marker, (key, value)) in markers.zip(step.as_object().into_iter().flatten()) {
            let start = format!("{indent}{marker} {}:", verbatim::name(key));
            match (key.as_str(), value) {
                ("steps" | "else", Value::Array(inner)) => {
                    lines.push(start);
                    outline_steps(inner, &format!("{indent}    "), lines);
                }
                _ => lines.push(format!("{start} {}", verbatim::escaped(&value.to_string()))),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::time;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_time_is_read_as_people_type_it() {
        let table = [("7:30", 7, 30), (" 19.05 ", 19, 5), ("7:30 PM", 19, 30), ("12am", 0, 0)];
        for (words, hour, minute) in table {
            assert_eq!(time_of_day(words), Ok(time(hour, minute, 0, 0)), "{words}");
        }
        for words in ["", "7", "25:00", "19:30 am", "morning"] {
            assert!(time_of_day(words).is_err(), "{words}");
        }
    }

    #[test]
    fn the_outline_hides_nothing() {
        let step = json!({"tool": "a", "args": {"n": "x\n- tool: \u{202e}b"}});
        let steps = vec![json!({"if": "c", "steps": [step]}).into()];
        let expected = "- if: \"c\"\n  steps:\n    - tool: \"a\"\n      args: {\"n\":\"x\\n- tool: \\u202eb\"}";
        assert_eq!(outline(&JobRequest { steps, ..JobRequest::default() }), expected);
    }
}
