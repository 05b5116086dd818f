//! The Practice tab, where the player stands in for the assistant.

use serde_json::{Map, Value};
use xivmcp_messages::overview::{Overview, ToolView};
use xivmcp_messages::text::{plain, shorten};
use xivmcp_messages::ui::{Group, Input, Node, Part, Tone};

use super::{practice_game, tour};
use crate::practice::Practice;
use crate::window::context::{RenderContext, tools};
use crate::window::event::Event;
use crate::window::parts::{
    card, code, group, heading, label, menu, muted, node, nodes, primary, row, section,
};
use crate::window::practice_calls::PracticeCall;
use crate::window::view::{Field, View};

const FIRST_TOOL: &str = "get_game_status";
const TOOLS_OFFERED: usize = 500;
const REPLY_CHARS: usize = 2000;

pub fn body(ctx: &RenderContext, game: &Practice, calls: &[PracticeCall]) -> Vec<Node> {
    nodes![
        tour::card(ctx, &game.milestones(), calls),
        practice_game::cards(ctx, &game.view()),
        call_form(ctx, calls),
        practice_game::restart(ctx),
    ]
}

/// The tool and the arguments in the form. Until arguments are typed, they are the required ones.
pub fn typed_call(overview: &Overview, view: &View) -> (String, String) {
    let name = view.typed(Field::CallTool).filter(|name| !name.is_empty()).unwrap_or(FIRST_TOOL);
    let blank = || tools(overview).find(|tool| tool.name.as_str() == name).map(blank_arguments);
    let arguments = view.typed(Field::CallArguments).map(str::to_owned).or_else(blank);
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

fn call_form(ctx: &RenderContext, calls: &[PracticeCall]) -> Node {
    let (chosen, arguments) = typed_call(ctx.overview, ctx.view);
    let mut names: Vec<_> = tools(ctx.overview).map(|tool| tool.name.as_str()).collect();
    names.sort_unstable();
    let options = names
        .into_iter()
        .take(TOOLS_OFFERED)
        .map(|name| ctx.pick(Field::CallTool, if name == FIRST_TOOL { "" } else { name }, name));
    let field = ctx.field(Field::CallArguments, "Arguments", "JSON, or nothing");
    let value = plain(&arguments);
    let children = nodes![
        row(vec![menu("Tool", options.collect())]),
        ctx.tool(&chosen).map(|tool| ctx.description(&tool.wording.description)),
        node("arguments", Part::Input(Input { value, multiline: true, ..field })),
        row(vec![primary("Call it", Event::CallTyped)]),
        heading("What the assistant was told"),
        calls.is_empty().then(|| muted("Nothing yet. Call a tool, and its reply appears here.")),
        calls.iter().map(call).collect::<Vec<_>>(),
    ];
    let purpose = "Call any tool. It passes the same checks as when an AI app calls it.";
    card("caller", Group { children, ..group("Be the assistant", purpose) })
}

fn call(call: &PracticeCall) -> Node {
    let badge = match &call.reply {
        None => label("Under way", Tone::Info),
        Some(reply) if reply.is_error => label("Not done", Tone::Warning),
        Some(_) if call.became_a_job() => label("Went on as a job", Tone::Info),
        Some(_) => label("Done", Tone::Good),
    };
    let reply = call.reply.as_ref().map(|reply| code(&shorten(&reply.text, REPLY_CHARS)));
    let shown = Group { badges: vec![badge], children: nodes![reply], ..group(&call.tool, "") };
    section(&call.number.to_string(), shown)
}
