//! Tools and their Allow, Ask and Deny, for plugins and modules alike.

use serde_json::Value;
use xivmcp_messages::capability::{Capabilities, Mode, always_asks};
use xivmcp_messages::overview::ToolView;
use xivmcp_messages::player::Action;
use xivmcp_messages::text::count;
use xivmcp_messages::tool::Wording;
use xivmcp_messages::ui::{ChoiceOption, Group, Label, Node, Tone};

use crate::window::context::RenderContext;
use crate::window::parts::{choice, group, heading, label, link, nodes, pick, section, toned};
use crate::window::view::Region;
use crate::window::{labels, verbatim};

/// Allow, Ask and Deny. Allow cannot be picked for what must always ask.
pub fn modes(
    name: &str,
    capabilities: Capabilities,
    current: Mode,
    set: impl Fn(Mode) -> Action,
) -> Node {
    let option = |mode| {
        let Label { text, tone } = labels::mode(mode);
        let option = pick(&text, mode == current, set(mode));
        let possible = mode != Mode::Allow || !always_asks(capabilities);
        ChoiceOption { tone, event: option.event.filter(|_| possible), ..option }
    };
    choice(name, [Mode::Allow, Mode::Ask, Mode::Deny].map(option).into())
}

/// How many tools a section has, and how many of them do not follow it.
pub fn counts(tools: &[&ToolView]) -> impl Iterator<Item = Label> + use<> {
    let alone = tools.iter().filter(|tool| tool.own.is_some()).count();
    let all = (!tools.is_empty()).then(|| label(&count(tools.len(), "tool"), Tone::Muted));
    all.into_iter().chain((alone > 0).then(|| label(&format!("{alone} set alone"), Tone::Info)))
}

pub fn tool(ctx: &RenderContext, tool: &ToolView) -> Node {
    let name = tool.name.as_str();
    let set = |mode| Action::SetTool { tool: tool.name.clone(), mode };
    let region = Region::Tool(tool.name.clone());
    let description = &tool.wording.description;
    // Its own Allow overrides all its sections, not just the one that it is listed in here.
    let risks = if tool.read_only { Vec::new() } else { labels::risks(tool.capabilities) };
    let mut refused = ctx.overview.decisions.plugins.iter().flat_map(|plugin| &plugin.refused);
    let hidden = refused.any(|one| one.tool == tool.name).then(|| label("Hidden", Tone::Muted));
    let alone = tool.own.map(|_| label("Set alone", Tone::Info));
    let head = Group {
        badges: risks.into_iter().chain(hidden).chain(alone).collect(),
        controls: nodes![
            tool.own.map(|_| link("Follow its section", set(None))),
            modes(name, tool.capabilities, tool.mode, |mode| set(Some(mode))),
        ],
        children: nodes![
            (!ctx.view.is_open(&region)).then(|| ctx.description(description)),
            tool.warning.as_deref().map(|warning| toned(warning, Tone::Caution)),
        ],
        ..group(name, "")
    };
    let folded = ctx.folded(region.clone(), head, || {
        nodes![
            ctx.paged_description(region, description),
            heading("The arguments that it takes"),
            schema(ctx, Region::Schema(tool.name.clone()), &tool.wording),
        ]
    });
    section(name, folded)
}

pub fn schema(ctx: &RenderContext, region: Region, wording: &Wording) -> Vec<Node> {
    let schema: Value = serde_json::from_str(wording.schema.get()).unwrap_or_default();
    ctx.paged_code(region, &verbatim::json(&schema))
}
