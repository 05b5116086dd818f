//! The question on screen. It shows all that a yes would let run.

use std::sync::Arc;

use serde_json::Value;
use xivmcp_messages::ids::QuestionId;
use xivmcp_messages::player::Action;
use xivmcp_messages::question::{Answer, Question, QuestionJob, QuestionKind};
use xivmcp_messages::text::{count, line};
use xivmcp_messages::ui::{Button, Countdown, Group, Node, Prompt, Style, Tone};

use super::parts::{
    aside, badge, group, heading, keyed, link, nodes, press, row, section, text, title,
};
use super::scene::Scene;
use super::view::{Move, Spot, View};
use super::{exact, words};

const LATER_STEPS_PER_PAGE: usize = 10;
const JOB_NAME_CHARS: usize = 80;

/// Picks the question to show. One that went away by itself keeps its place while others wait,
/// since the player may be about to click on it.
pub fn settle(view: &mut View, questions: &[Arc<Question>]) {
    if view.question.is_none() || questions.is_empty() {
        view.question = questions.first().map(|question| question.id.clone());
    }
}

pub fn prompt(scene: &Scene) -> Option<Prompt> {
    let questions = &scene.overview.decisions.questions;
    let id = scene.view.question.as_ref()?;
    let Some(place) = questions.iter().position(|question| question.id == *id) else {
        return Some(gone(id, questions.len()));
    };
    let question = &questions[place];
    let next = &questions[(place + 1) % questions.len()];
    let others = (questions.len() > 1).then(|| {
        let place = aside(&format!("Question {} of {}", place + 1, questions.len()));
        keyed("others", row(vec![place, link("Next", Move::ToQuestion(Some(next.id.clone())))]))
    });
    let risks = words::risks(question.capabilities);
    Some(Prompt {
        key: id.to_string(),
        title: title(&headline(scene, question)),
        tone: risks.first().map_or(Tone::Caution, |gravest| gravest.tone),
        countdown: countdown(scene, question),
        children: nodes![
            others,
            summary(question),
            (!risks.is_empty()).then(|| row(risks.into_iter().map(badge).collect())),
            has_any(&question.args).then(|| heading("With exactly these arguments")),
            arguments(scene, Spot::Arguments(id.clone()), &question.args),
            origin(scene, question),
            question.job.as_ref().map(|job| later_steps(scene, id, job)),
        ],
        buttons: question.answers.iter().map(|&answer| button(question, answer)).collect(),
    })
}

fn gone(id: &QuestionId, waiting: usize) -> Prompt {
    let explanation = "It ran out of time, was withdrawn, or was answered somewhere else.";
    Prompt {
        key: format!("gone {id}"),
        title: "That question is gone".into(),
        tone: Tone::Muted,
        countdown: None,
        children: nodes![
            aside(explanation),
            text(&format!("Still waiting for you: {}.", count(waiting, "question"))),
        ],
        buttons: vec![press("Show the next question", Style::Primary, Move::ToQuestion(None))],
    }
}

fn headline(scene: &Scene, question: &Question) -> String {
    let asker = match question.asker.plugin() {
        None => "The assistant".to_owned(),
        Some(plugin) => format!("The plugin {}", scene.name(plugin)),
    };
    match question.kind {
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
    let summary = exact::escaped(&question.summary);
    match question.kind {
        QuestionKind::Call if !question.mid_call => None,
        QuestionKind::Call => Some(text(&format!("The plugin says: “{summary}”"))),
        QuestionKind::Spending | QuestionKind::WasItYou => Some(text(&summary)),
    }
}

fn origin(scene: &Scene, question: &Question) -> Vec<Node> {
    let (tool, asker) = (question.tool.as_str(), scene.asker(&question.asker));
    let job = question.job.as_ref().map(|job| line(&job.name, JOB_NAME_CHARS));
    let job = job.map(|name| format!(" in the job “{name}”")).unwrap_or_default();
    let maker = match &question.plugin {
        Some(plugin) => format!("It comes from {}, which describes it so:", scene.name(plugin)),
        None => "It is built in.".into(),
    };
    nodes![
        heading("The tool"),
        aside(&format!("{tool}, called by {asker}{job}. {maker}")),
        scene.tool(tool).map(|tool| scene.description(&tool.wording.description)),
    ]
}

fn has_any(args: &Value) -> bool {
    !args.is_null() && args.as_object().is_none_or(|fields| !fields.is_empty())
}

pub fn arguments(scene: &Scene, spot: Spot, args: &Value) -> Vec<Node> {
    if !has_any(args) {
        return vec![aside("No arguments.")];
    }
    scene.whole(spot, &exact::value(args))
}

fn later_steps(scene: &Scene, id: &QuestionId, job: &QuestionJob) -> Vec<Node> {
    if job.later_steps.is_empty() {
        return Vec::new();
    }
    let numbered: Vec<_> = job.later_steps.iter().enumerate().collect();
    let (page, turner) = scene.page(Spot::LaterSteps(id.clone()), &numbered, LATER_STEPS_PER_PAGE);
    let steps = page.iter().map(|&(place, later)| {
        let step = Group {
            badges: words::risks(later.capabilities),
            children: arguments(scene, Spot::LaterStep(id.clone(), place), &later.step.args),
            ..group(&later.step.tool, "")
        };
        section(&place.to_string(), step)
    });
    nodes![
        heading("Later in this job"),
        aside(&format!("“Allow for this job” also covers {}:", count(numbered.len(), "step"))),
        turner,
        steps.collect::<Vec<_>>(),
    ]
}

fn countdown(scene: &Scene, question: &Question) -> Option<Countdown> {
    let expires = question.expires?;
    let ms_since = |start| u64::try_from(expires.duration_since(start).as_millis()).unwrap_or(0);
    let text = match question.kind {
        QuestionKind::WasItYou => "Silence can suspend it in",
        QuestionKind::Call | QuestionKind::Spending => "Declines by itself in",
    };
    let total_ms = ms_since(question.asked).max(1);
    Some(Countdown { text: text.into(), left_ms: ms_since(scene.overview.now), total_ms })
}

fn button(question: &Question, answer: Answer) -> Button {
    let label = match question.kind {
        QuestionKind::Spending if answer == Answer::Once => "Approve",
        _ => words::answer(answer),
    };
    let style = match answer {
        Answer::Once => Style::Primary,
        _ if answer.is_no() => Style::Danger,
        _ => Style::Normal,
    };
    press(label, style, Action::Answer { question: question.id.clone(), answer })
}
