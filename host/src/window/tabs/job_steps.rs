//! An open job's steps, as a tree.

use std::ops::Range;

use xivmcp_messages::job::{JobView, StepState, StepView};
use xivmcp_messages::ui::{Group, Label, Node, Part, Tone};

use crate::step_rules;
use crate::window::context::RenderContext;
use crate::window::parts::{group, heading, keyed, label, muted, node, nodes, section, toned};
use crate::window::view::Region;
use crate::window::{question, verbatim};

const STEPS_PER_PAGE: usize = 20;
const UNKNOWN_OUTCOME: &str = "This step was cut off, so it may or may not have happened. Look in \
    the game. If it happened, skip it; otherwise it starts again from its beginning.";
const ENDED_EARLY: &str = "This step was told to stop, so it may not have done all of its work.";

/// Pages count steps at every depth, and open at the current one.
pub fn tree(ctx: &RenderContext, job: &JobView) -> Vec<Node> {
    let steps = job.steps.as_deref().unwrap_or_default();
    let all: Vec<_> = steps.iter().chain(&job.finally).flat_map(with_inner).collect();
    let is_current =
        |step: &&StepView| job.current_step.as_ref().is_some_and(|it| it.id == step.id);
    let current = all.iter().position(is_current).unwrap_or(all.len());
    let indexes: Vec<_> = (0..all.len()).collect();
    let (page, pager) = ctx.page(Region::Job(job.id.clone()), &indexes, STEPS_PER_PAGE, current);
    let start = page.first().copied().unwrap_or(0);
    let mut page = Page { ctx, job, shown: start..start + page.len(), next: 0 };
    let mut titled = |title: &str, steps: &[StepView]| {
        page.timeline(steps).map(|list| vec![heading(title), keyed(&format!("in {title}"), list)])
    };
    nodes![titled("Steps", steps), titled("Finally", &job.finally), pager]
}

/// The step and all that are in it, in the order that they were written.
fn with_inner(step: &StepView) -> Vec<&StepView> {
    let inner = step.steps.iter().chain(&step.otherwise).flat_map(with_inner);
    std::iter::once(step).chain(inner).collect()
}

/// Walks the tree, and draws the steps of one page inside the groups that hold them.
struct Page<'a> {
    ctx: &'a RenderContext<'a>,
    job: &'a JobView,
    shown: Range<usize>,
    /// The index of the step that the walk comes to next.
    next: usize,
}

impl Page<'_> {
    fn timeline(&mut self, steps: &[StepView]) -> Option<Node> {
        let children: Vec<_> = steps.iter().filter_map(|step| self.step(step)).collect();
        (!children.is_empty()).then(|| node("steps", Part::Timeline { children }))
    }

    fn step(&mut self, step: &StepView) -> Option<Node> {
        let index = self.next;
        self.next += 1;
        let (then, otherwise) = (self.timeline(&step.steps), self.timeline(&step.otherwise));
        if index >= self.shown.end || self.next <= self.shown.start {
            return None;
        }
        let mut head = self.head(step);
        if step.steps.is_empty() {
            head = self.with_call(head, index, step);
        } else {
            let otherwise = otherwise.map(|steps| vec![muted("Otherwise"), keyed("else", steps)]);
            head.children = nodes![head.children, then, otherwise];
        }
        Some(section(&index.to_string(), head))
    }

    fn head(&self, step: &StepView) -> Group {
        let state = self.state(step.state);
        let round = step.round.map(|it| format!("Round {}", step_rules::round(it.number, it.of)));
        let runs = (step.attempts > 1 && round.is_none()).then(|| format!("Run {}", step.attempts));
        let counts = round.into_iter().chain(runs).map(|words| label(&words, Tone::Muted));
        let rules = step_rules::describe(&step.options, step.if_was, !step.otherwise.is_empty());
        // As the job's reason and its log call it.
        let kind = if step.steps.is_empty() { "Step" } else { "Group" };
        let name = std::iter::once(format!("{kind} {}", step.name));
        let subtitle: Vec<_> = name.chain(step.note.clone()).collect();
        // A failure is passed out to the groups around it, and is shown where it happened.
        let is_passed_on = with_inner(step).iter().skip(1).any(|it| it.error == step.error);
        let error = step.error.as_deref().filter(|_| !is_passed_on);
        Group {
            tone: state.tone,
            badges: std::iter::once(state).chain(counts).collect(),
            children: nodes![
                (!rules.is_empty()).then(|| keyed("rules", muted(&rules.join("\n")))),
                error.map(|error| toned(error, Tone::Danger)),
                step.outcome_unknown.then(|| toned(UNKNOWN_OUTCOME, Tone::Caution)),
                step.ended_early.then(|| toned(ENDED_EARLY, Tone::Caution)),
            ],
            ..group(title(step), &subtitle.join(" · "))
        }
    }

    fn state(&self, state: StepState) -> Label {
        match state {
            StepState::Queued if self.job.state.is_finished() => label("Not run", Tone::Muted),
            StepState::Queued => label("Not yet", Tone::Muted),
            StepState::Running => label("Running", Tone::Info),
            StepState::Done => label("Done", Tone::Good),
            StepState::Failed => label("Failed", Tone::Danger),
            StepState::Interrupted => label("Interrupted", Tone::Caution),
            StepState::Skipped => label("Skipped", Tone::Muted),
        }
    }

    /// Makes a call unfold to its arguments and its result.
    fn with_call(&self, head: Group, index: usize, step: &StepView) -> Group {
        let (ctx, region) = (self.ctx, Region::Step(self.job.id.clone(), index));
        ctx.folded(region.clone(), head, || {
            let result = (step.state == StepState::Done).then(|| {
                let region = Region::StepResult(self.job.id.clone(), index);
                nodes![heading("Result"), ctx.paged_code(region, &verbatim::value(&step.result))]
            });
            nodes![heading("Arguments"), question::arguments(ctx, region, &step.args), result]
        })
    }
}

fn title(step: &StepView) -> &str {
    match (&step.options.repeat, &step.options.condition) {
        _ if step.steps.is_empty() => &step.tool,
        (Some(_), _) => "Loop",
        (None, Some(_)) => "Branch",
        (None, None) => "Group",
    }
}
