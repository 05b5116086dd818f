//! Tools and their Allow, Ask and Deny, for plugins and modules alike.

use serde_json::Value;
use xivmcp_messages::capability::{Capabilities, Mode, always_asks};
use xivmcp_messages::overview::ToolView;
use xivmcp_messages::player::Action;
use xivmcp_messages::text::count;
use xivmcp_messages::tool::Wording;
use xivmcp_messages::ui::{Group, Label, Node, Pick, Tone};

use crate::window::parts::{choice, group, heading, label, link, nodes, pick, section, toned};
use crate::window::scene::Scene;
use crate::window::view::Spot;
use crate::window::{exact, words};

/// Allow, Ask and Deny. Allow cannot be picked for what must always ask.
pub fn modes(
    name: &str,
    capabilities: Capabilities,
    current: Mode,
    set: impl Fn(Mode) -> Action,
) -> Node {
    let option = |mode| {
        let Label { text, tone } = words::mode(mode);
        let option = pick(&text, mode == current, set(mode));
        let possible = mode != Mode::Allow || !always_asks(capabilities);
        Pick { tone, event: option.event.filter(|_| possible), ..option }
    };
    choice(name, [Mode::Allow, Mode::Ask, Mode::Deny].map(option).into())
}

/// How many tools a section has, and how many of them do not follow it.
pub fn counts(tools: &[&ToolView]) -> impl Iterator<Item = Label> + use<> {
    let alone = tools.iter().filter(|tool| tool.own.is_some()).count();
    let all = (!tools.is_empty()).then(|| label(&count(tools.len(), "tool"), Tone::Muted));
    all.into_iter().chain((alone > 0).then(|| label(&format!("{alone} set alone"), Tone::Info)))
}

pub fn list(scene: &Scene, tools: &[&ToolView]) -> Vec<Node> {
    tools.iter().map(|one| tool(scene, one)).collect()
}

fn tool(scene: &Scene, tool: &ToolView) -> Node {
    let name = tool.name.as_str();
    let set = |mode| Action::SetTool { tool: tool.name.clone(), mode };
    let spot = Spot::Tool(tool.name.clone());
    let description = &tool.wording.description;
    // Its own Allow overrides all its sections, not just the one that it is listed in here.
    let risks = if tool.read_only { Vec::new() } else { words::risks(tool.capabilities) };
    let head = Group {
        badges: risks.into_iter().chain(tool.own.map(|_| label("Set alone", Tone::Info))).collect(),
        controls: nodes![
            tool.own.map(|_| link("Follow its section", set(None))),
            modes(name, tool.capabilities, tool.mode, |mode| set(Some(mode))),
        ],
        children: nodes![
            (!scene.view.is_open(&spot)).then(|| scene.description(description)),
            tool.warning.as_deref().map(|warning| toned(warning, Tone::Caution)),
        ],
        ..group(name, "")
    };
    let folded = scene.folded(spot.clone(), head, || {
        nodes![
            scene.whole_description(spot, description),
            heading("The arguments that it takes"),
            schema(scene, Spot::Schema(tool.name.clone()), &tool.wording),
        ]
    });
    section(name, folded)
}

pub fn schema(scene: &Scene, spot: Spot, wording: &Wording) -> Vec<Node> {
    let schema: Value = serde_json::from_str(wording.schema.get()).unwrap_or_default();
    scene.whole(spot, &exact::json(&schema))
}
