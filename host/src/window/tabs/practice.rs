//! The Practice tab, where the player stands in for the assistant.

use serde_json::{Map, Value};
use xivmcp_messages::overview::{Overview, ToolView};
use xivmcp_messages::text::{plain, shorten};
use xivmcp_messages::ui::{Group, Input, Node, Part, Tone};

use super::{practice_game, tour};
use crate::practice;
use crate::window::event::Event;
use crate::window::parts::{
    aside, card, code, group, heading, label, menu, node, nodes, primary, row, section,
};
use crate::window::scene::{Scene, tools};
use crate::window::trials::Trial;
use crate::window::view::{Field, View};

const FIRST_TOOL: &str = "get_game_status";
const TOOLS_OFFERED: usize = 500;
const REPLY_CHARS: usize = 2000;

pub fn body(scene: &Scene, game: &practice::View, trials: &[Trial]) -> Vec<Node> {
    nodes![tour::card(scene, trials), practice_game::cards(scene, game), caller(scene, trials)]
}

/// The tool and the arguments in the form. Until arguments are typed, they are the required ones.
pub fn typed_call(overview: &Overview, view: &View) -> (String, String) {
    let name = view.typed(Field::TrialTool).filter(|name| !name.is_empty()).unwrap_or(FIRST_TOOL);
    let blank = || tools(overview).find(|tool| tool.name.as_str() == name).map(blank_arguments);
    let arguments = view.typed(Field::TrialArguments).map(str::to_owned).or_else(blank);
    (name.to_owned(), arguments.unwrap_or_default())
}

fn blank_arguments(tool: &ToolView) -> String {
    let schema: Value = serde_json::from_str(tool.wording.schema.get()).unwrap_or_default();
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let blank = |name: &str| match schema["properties"][name]["type"].as_str() {
        Some("integer" | "number") => 1.into(),
        Some("boolean") => false.into(),
        Some("array") => Value::Array(Vec::new()),
        Some("object") => Value::Object(Map::new()),
        _ => "".into(),
    };
    Value::Object(required.map(|name| (name.to_owned(), blank(name))).collect()).to_string()
}

fn caller(scene: &Scene, trials: &[Trial]) -> Node {
    let (chosen, arguments) = typed_call(scene.overview, scene.view);
    let mut names: Vec<_> = tools(scene.overview).map(|tool| tool.name.as_str()).collect();
    names.sort_unstable();
    let options = names
        .into_iter()
        .take(TOOLS_OFFERED)
        .map(|name| scene.pick(Field::TrialTool, if name == FIRST_TOOL { "" } else { name }, name));
    let field = scene.field(Field::TrialArguments, "Arguments", "JSON, or nothing");
    let value = plain(&arguments);
    let children = nodes![
        row(vec![menu("Tool", options.collect())]),
        scene.tool(&chosen).map(|tool| scene.description(&tool.wording.description)),
        node("arguments", Part::Input(Input { value, multiline: true, ..field })),
        row(vec![primary("Call it", Event::TryTyped)]),
        heading("What the assistant was told"),
        trials.is_empty().then(|| aside("Nothing yet. Call a tool, and its reply appears here.")),
        trials.iter().map(trial).collect::<Vec<_>>(),
    ];
    let purpose = "Call any tool. It passes the same checks as when an AI app calls it.";
    card("caller", Group { children, ..group("Be the assistant", purpose) })
}

fn trial(trial: &Trial) -> Node {
    let badge = match &trial.reply {
        None => label("Under way", Tone::Info),
        Some(reply) if reply.is_error => label("Not done", Tone::Warning),
        Some(_) => label("Done", Tone::Good),
    };
    let reply = trial.reply.as_ref().map(|reply| code(&shorten(&reply.text, REPLY_CHARS)));
    let shown = Group { badges: vec![badge], children: nodes![reply], ..group(&trial.tool, "") };
    section(&trial.number.to_string(), shown)
}
