//! The question on screen. It shows everything that would run if the player agreed.

use std::sync::Arc;

use serde::Deserialize;
use xivmcp_messages::ids::{QuestionId, ToolName};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::player::Action;
use xivmcp_messages::question::{Answer, Question, QuestionJob, QuestionKind};
use xivmcp_messages::text::{count, line};
use xivmcp_messages::ui::{Button, Countdown, Group, Node, Prompt, Style, Tone};

use super::context::RenderContext;
use super::parts::{
    badge, button_node, group, heading, keyed, link, muted, nodes, notice, row, section,
    styled_button, text, title,
};
use super::view::{Region, View, ViewChange};
use super::{allowed_spending, labels, verbatim};

const STEPS_PER_PAGE: usize = 10;
const JOB_NAME_CHARS: usize = 80;

/// Picks the question to show. One that went away by itself keeps its place while others wait,
/// since the player may be about to click on it. Those that hold can wait, so they come last.
pub fn select(view: &mut View, questions: &[Arc<Question>]) {
    if view.question.is_none() || questions.is_empty() {
        view.question = questions
            .iter()
            .min_by_key(|question| question.holds)
            .map(|question| question.id.clone());
    }
}

pub fn prompt(ctx: &RenderContext) -> Option<Prompt> {
    let questions = &ctx.overview.decisions.questions;
    let id = ctx.view.question.as_ref()?;
    let Some(index) = questions.iter().position(|question| question.id == *id) else {
        return Some(gone(id, questions.len()));
    };
    let question = &questions[index];
    let next = &questions[(index + 1) % questions.len()];
    let others = (questions.len() > 1).then(|| {
        let position = muted(&format!("Question {} of {}", index + 1, questions.len()));
        let next = link("Next", ViewChange::ToQuestion(Some(next.id.clone())));
        keyed("others", row(vec![position, next]))
    });
    let risks = labels::risks(question.capabilities);
    Some(Prompt {
        key: id.to_string(),
        title: title(&headline(ctx, question)),
        tone: risks.first().map_or(Tone::Caution, |riskiest| riskiest.tone),
        countdown: countdown(ctx, question),
        children: nodes![
            others,
            summary(question),
            consequences(ctx, question),
            (!risks.is_empty()).then(|| row(risks.into_iter().map(badge).collect())),
            (question.kind == QuestionKind::Spending).then(|| without_effect(ctx, question)),
            (!question.pattern).then(|| call_arguments(ctx, question)),
            (!question.pattern).then(|| origin(ctx, question)),
            question.job.as_ref().map(|job| later_steps(ctx, id, job)),
        ],
        buttons: question.answers.iter().map(|&answer| button(question, answer)).collect(),
    })
}

/// A question that holds a plugin, for that plugin's card.
pub fn on_card(ctx: &RenderContext, question: &Question) -> Node {
    let answers = question.answers.iter().map(|&answer| button_node(button(question, answer)));
    let children = nodes![summary(question), row(answers.collect()), remembering(question)];
    keyed(question.id.as_str(), notice(Tone::Warning, &headline(ctx, question), children))
}

fn gone(id: &QuestionId, waiting: usize) -> Prompt {
    let explanation = "It ran out of time, was withdrawn, or was answered somewhere else.";
    let next =
        styled_button("Show the next question", Style::Primary, ViewChange::ToQuestion(None));
    Prompt {
        key: format!("gone {id}"),
        title: "That question is gone".into(),
        tone: Tone::Muted,
        countdown: None,
        children: nodes![
            muted(explanation),
            text(&format!("Still waiting for you: {}.", count(waiting, "question"))),
        ],
        buttons: vec![next],
    }
}

pub fn headline(ctx: &RenderContext, question: &Question) -> String {
    let asker = match question.asker.plugin() {
        None => "The assistant".to_owned(),
        Some(plugin) => format!("The plugin {}", ctx.plugin_name(plugin)),
    };
    match question.kind {
        QuestionKind::WasItYou if question.pattern => "This keeps happening. Was that you?".into(),
        QuestionKind::WasItYou => "Was that you?".into(),
        QuestionKind::Spending => format!("{asker} asks for a spending approval"),
        QuestionKind::Call if question.mid_call => {
            format!("{} asks before it goes on", question.tool)
        }
        QuestionKind::Call => format!("{asker} wants to run {}", question.tool),
    }
}

/// The host's own words, or the plugin's marked as such. Before a call, the headline says it all.
fn summary(question: &Question) -> Option<Node> {
    let summary = verbatim::escaped(&question.summary);
    match question.kind {
        QuestionKind::Call if !question.mid_call => None,
        QuestionKind::Call => Some(text(&format!("The plugin says: “{summary}”"))),
        QuestionKind::Spending | QuestionKind::WasItYou => Some(text(&summary)),
    }
}

/// What a question that holds does meanwhile, and what its answers do.
fn consequences(ctx: &RenderContext, question: &Question) -> Vec<Node> {
    let held = question.plugin.as_ref().filter(|_| question.holds).map(|plugin| {
        let name = ctx.plugin_name(plugin);
        muted(&format!(
            "{name} is held until you answer. There is no hurry: silence changes nothing."
        ))
    });
    nodes![held, remembering(question)]
}

/// Explains the answer that outlasts the question, if it has one.
fn remembering(question: &Question) -> Option<Node> {
    let change = question.effect?.title();
    let (answer, meaning) = if question.pattern {
        (Answer::Me, format!("stops this question about {change} for this plugin"))
    } else {
        (Answer::MeWhilePlaying, format!("counts {change} as yours while you are at the controls"))
    };
    let words = format!("“{}” {meaning}, until you revoke that.", labels::answer(answer));
    question.answers.contains(&answer).then(|| muted(&words))
}

/// Where the spending approval that is asked for would have no effect.
fn without_effect(ctx: &RenderContext, question: &Question) -> Option<Node> {
    let tools = Vec::<ToolName>::deserialize(&question.args.parse()["tools"]).unwrap_or_default();
    allowed_spending::warning(ctx, &question.asker, question.capabilities.iter().next()?, &tools)
}

fn call_arguments(ctx: &RenderContext, question: &Question) -> Vec<Node> {
    let shown = arguments(ctx, Region::Arguments(question.id.clone()), &question.args);
    match (question.kind, has_arguments(&question.args)) {
        (QuestionKind::WasItYou, false) => Vec::new(),
        (QuestionKind::WasItYou, true) => nodes![heading("The call's arguments"), shown],
        (_, false) => shown,
        (_, true) => nodes![heading("With exactly these arguments"), shown],
    }
}

fn origin(ctx: &RenderContext, question: &Question) -> Vec<Node> {
    let tool = question.tool.as_str();
    let asker = ctx.asker(&question.asker);
    let job = question.job.as_ref().map(|job| line(&job.name, JOB_NAME_CHARS));
    let job = job.map(|name| format!(" in the job “{name}”")).unwrap_or_default();
    let provider = match &question.plugin {
        Some(plugin) => {
            format!("{} describes it so:", ctx.plugin_name(plugin))
        }
        None => "It is built in.".into(),
    };
    nodes![
        heading("The tool"),
        muted(&format!("{tool}, called by {asker}{job}. {provider}")),
        ctx.tool(tool).map(|tool| ctx.description(&tool.wording.description)),
    ]
}

fn has_arguments(args: &JsonText) -> bool {
    args.as_str() != "null" && !args.is_empty_object()
}

pub fn arguments(ctx: &RenderContext, region: Region, args: &JsonText) -> Vec<Node> {
    if !has_arguments(args) {
        return vec![muted("No arguments.")];
    }
    ctx.paged_code(region, &verbatim::value(args))
}

fn later_steps(ctx: &RenderContext, id: &QuestionId, job: &QuestionJob) -> Vec<Node> {
    let runs = |most: u64| (most > 1).then(|| format!("up to {}", count(most, "time")));
    let this = runs(job.max_runs)
        .map(|runs| muted(&format!("“Allow for this job” lets this step run {runs}.")));
    if job.later_steps.is_empty() {
        return nodes![this];
    }
    let numbered: Vec<_> = job.later_steps.iter().enumerate().collect();
    let (page, pager) = ctx.page(Region::LaterSteps(id.clone()), &numbered, STEPS_PER_PAGE, 0);
    let steps = page.iter().map(|&(index, later)| {
        let step = Group {
            badges: labels::risks(later.capabilities),
            children: arguments(ctx, Region::LaterStep(id.clone(), index), &later.step.args),
            ..group(&later.step.tool, &runs(later.max_runs).unwrap_or_default())
        };
        section(&index.to_string(), step)
    });
    nodes![
        this,
        heading("Later in this job"),
        muted(&format!("“Allow for this job” also covers {}:", count(numbered.len(), "step"))),
        pager,
        steps.collect::<Vec<_>>(),
    ]
}

fn countdown(ctx: &RenderContext, question: &Question) -> Option<Countdown> {
    let expires = question.expires?;
    let ms_since = |start| u64::try_from(expires.duration_since(start).as_millis()).unwrap_or(0);
    let text = match question.kind {
        QuestionKind::WasItYou => "Silence can suspend it in",
        QuestionKind::Call | QuestionKind::Spending => "Declines by itself in",
    };
    let total_ms = ms_since(question.asked).max(1);
    Some(Countdown { text: text.into(), left_ms: ms_since(ctx.overview.now), total_ms })
}

fn button(question: &Question, answer: Answer) -> Button {
    let label = match question.kind {
        QuestionKind::Spending if answer == Answer::Once => "Approve",
        _ => labels::answer(answer),
    };
    let style = match answer {
        Answer::Once => Style::Primary,
        _ if answer.is_no() => Style::Danger,
        _ => Style::Normal,
    };
    styled_button(label, style, Action::Answer { question: question.id.clone(), answer })
}
