//! The Modules tab: the host's own tools.

use xivmcp_messages::capability::{self, Capabilities};
use xivmcp_messages::overview::{ModuleView, ToolView};
use xivmcp_messages::player::Action;
use xivmcp_messages::tool::{Access, Module};
use xivmcp_messages::ui::{Group, Node, Tone};

use super::{grants, tools};
use crate::window::context::RenderContext;
use crate::window::labels;
use crate::window::parts::{button, card, empty, group, nodes, on_off, row, section, toned};
use crate::window::view::{Field, Region, ViewChange};

const CALL_NOTE: &str = "The tool that is called decides. Ask here adds no second question.";

pub fn body(ctx: &RenderContext) -> Vec<Node> {
    let modules = ctx.overview.decisions.modules.iter();
    let cards: Vec<_> = modules.filter_map(|view| module(ctx, view)).collect();
    let none = cards.is_empty().then(|| {
        let clear = button("Clear the search", ViewChange::Pick(Field::ToolSearch, String::new()));
        empty("No built-in tool matches", "Try other words.", vec![clear])
    });
    nodes![
        row(vec![ctx.input(Field::ToolSearch, "Search", "A tool, or what it does")]),
        cards,
        none,
        grants::of_assistant(ctx),
    ]
}

fn purpose(module: Module) -> &'static str {
    match module {
        Module::GameData => "Where you are, what you carry, and which plugins are installed.",
        Module::Navigation => "Walking, teleporting and the map flag.",
        Module::Market => "Selling through your retainers, and spending approvals.",
        Module::Jobs => {
            "Longer work, step by step. Each step still follows its own setting. Switched off, it still lets the assistant follow or cancel a slow call."
        }
        Module::PluginTools => {
            "A second way to plugins' tools, for apps that never refresh their list."
        }
    }
}

/// The module's card, unless the search finds nothing in it.
fn module(ctx: &RenderContext, view: &ModuleView) -> Option<Node> {
    let module = view.module;
    let search = ctx.view.field(Field::ToolSearch);
    let matches = |tool: &&ToolView| {
        let texts =
            [module.title(), purpose(module), tool.name.as_str(), &tool.wording.description];
        labels::matches_search(search, texts.into_iter())
    };
    let found: Vec<_> = view.tools.iter().filter(matches).collect();
    if found.is_empty() {
        return None;
    }
    let sections =
        || [Access::Reading, Access::Changes].map(|which| access(ctx, view, which, &found));
    let flip = Action::SwitchModule { module, on: !view.on };
    let off = "Off: its tools are hidden and refused.";
    let shown = Group {
        controls: vec![on_off(view.on, flip)],
        children: if view.on { sections().into_iter().flatten().collect() } else { Vec::new() },
        ..group(module.title(), if view.on { purpose(module) } else { off })
    };
    Some(card(module.title(), shown))
}

fn access(
    ctx: &RenderContext,
    view: &ModuleView,
    access: Access,
    found: &[&ToolView],
) -> Option<Node> {
    let module = view.module;
    let reads = access == Access::Reading;
    // The head speaks of all the tools that its choice sets, whatever the search has found.
    let tools: Vec<_> = view.tools.iter().filter(|tool| tool.read_only == reads).collect();
    let (listed, others): (Vec<&ToolView>, Vec<&ToolView>) =
        tools.iter().copied().partition(|tool| found.iter().any(|one| one.name == tool.name));
    let capabilities: Capabilities = tools.iter().map(|tool| tool.capabilities).collect();
    // A tool that only manages the host declares nothing, and has no risk to name.
    let riskiest = capabilities.iter().next_back().map(labels::risk);
    let mode = if reads { view.reading } else { view.changes };
    let name = format!("{}: {}", module.title(), access.title());
    let note = match module {
        Module::PluginTools if !reads => CALL_NOTE.to_owned(),
        _ if reads || capabilities.is_empty() => String::new(),
        _ => format!("Covers: {}.", capability::titles(capabilities)),
    };
    let others: Vec<_> = others.iter().map(|tool| tool.name.as_str()).collect();
    let reach = (!others.is_empty()).then(|| {
        let words = format!("This choice also sets: {}.", others.join(", "));
        toned(&words, Tone::Caution)
    });
    let set = |mode| Action::SetModule { module, access, mode };
    let head = Group {
        badges: riskiest.into_iter().chain(tools::counts(&tools)).collect(),
        controls: vec![tools::modes(&name, Capabilities::empty(), mode, set)],
        ..group(access.title(), &note)
    };
    let list = || listed.iter().map(|tool| tools::tool(ctx, tool)).collect::<Vec<_>>();
    let shown = match ctx.view.field(Field::ToolSearch).trim() {
        "" => ctx.folded(Region::Module(module, access), head, list),
        _ => Group { children: nodes![reach, list()], ..head },
    };
    (!listed.is_empty()).then(|| section(access.title(), shown))
}
