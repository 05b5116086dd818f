//! Asking for consent, in a notification and on a plugin's card.

use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::overview::{Addition, ConsentNotification, PluginState, PluginView};
use xivmcp_messages::player::Action;
use xivmcp_messages::text::count;
use xivmcp_messages::tool::deciding;
use xivmcp_messages::ui::{Button, ConsentPrompt, Group, Node, Style, Tone};

use super::context::RenderContext;
use super::event::Event;
use super::labels;
use super::parts::{
    badge, button, button_node, group, keyed, label, muted, nodes, notice, prose, row, section,
    styled_button, text, title,
};
use super::view::{Region, ViewChange};

const ADDITIONS_PER_PAGE: usize = 10;
const NAMED_PLUGINS: usize = 3;
/// In a notification for many plugins, which enables none.
const NAMED_RISKS: usize = 2;
/// So many of the longest tool names fit in one text.
const NAMES_PER_TEXT: usize = 24;

pub fn is_needed(plugin: &PluginView) -> bool {
    !plugin.additions.is_empty() || plugin.state == PluginState::AwaitingConsent
}

pub fn enable(plugin: &PluginView) -> Action {
    Action::Enable { plugin: plugin.plugin.clone(), shown: plugin.shown.clone() }
}

pub fn keep_disabled(plugin: &PluginView) -> Action {
    Action::KeepDisabled { plugin: plugin.plugin.clone(), shown: plugin.shown.clone() }
}

fn buttons(plugin: &PluginView) -> Vec<Button> {
    let refuse =
        Action::RefuseAdditions { plugin: plugin.plugin.clone(), shown: plugin.shown.clone() };
    let buttons = [
        Some(styled_button("Enable", Style::Primary, enable(plugin))),
        plugin.switched_on.then(|| styled_button("Keep as it was", Style::Normal, refuse)),
        Some(styled_button("Keep disabled", Style::Normal, keep_disabled(plugin))),
    ];
    buttons.into_iter().flatten().collect()
}

fn capabilities(additions: &[Addition]) -> Capabilities {
    additions.iter().map(|addition| deciding(addition.capabilities)).collect()
}

fn names(additions: &[Addition]) -> Vec<&str> {
    additions.iter().map(|addition| addition.tool.as_str()).collect()
}

/// All that Enable or the card's switch would turn on, and the choice if there is one to make.
pub fn on_card(ctx: &RenderContext, plugin: &PluginView) -> Vec<Node> {
    if is_needed(plugin) {
        vec![choice(ctx, plugin)]
    } else if !plugin.switched_on && !plugin.tools.is_empty() {
        let names: Vec<_> = plugin.tools.iter().map(|tool| tool.name.as_str()).collect();
        let capabilities = plugin.tools.iter().map(|tool| tool.capabilities).collect();
        nodes![muted("Its switch turns on:"), overview(&names, capabilities)]
    } else if !plugin.refused.is_empty() {
        vec![refused(ctx, plugin)]
    } else {
        Vec::new()
    }
}

fn choice(ctx: &RenderContext, plugin: &PluginView) -> Node {
    let tools = count(plugin.additions.len(), "tool");
    let (headline, explanation) = match plugin.state {
        PluginState::Undecided => (
            "Enable this plugin?",
            format!("It offers {tools}. Once it is on, you still decide what it may do."),
        ),
        _ if plugin.switched_on => (
            "It wants to do more than before",
            format!("This is what is new, in {tools}. “Keep as it was” hides only that."),
        ),
        _ => ("It has grown since you disabled it", format!("Enable turns on {tools}.")),
    };
    let children = nodes![
        text(&explanation),
        list(ctx, plugin, Region::Additions(plugin.plugin.clone()), &plugin.additions),
        keyed("answers", row(buttons(plugin).into_iter().map(button_node).collect())),
    ];
    keyed("consent", notice(Tone::Info, headline, children))
}

fn refused(ctx: &RenderContext, plugin: &PluginView) -> Node {
    let headline = format!("{} hidden", count(plugin.refused.len(), "tool"));
    let children = nodes![
        text("You kept this plugin as it was, without:"),
        list(ctx, plugin, Region::Refused(plugin.plugin.clone()), &plugin.refused),
        keyed("answers", row(vec![button("Enable", enable(plugin))])),
    ];
    keyed("refused", notice(Tone::Muted, &headline, children))
}

/// Details on an open card. Where those leave a tool out, every tool is named as well.
fn list(ctx: &RenderContext, plugin: &PluginView, region: Region, tools: &[Addition]) -> Vec<Node> {
    let is_open = ctx.view.is_open(&Region::Plugin(plugin.plugin.clone()));
    nodes![
        (!is_open || tools.len() > ADDITIONS_PER_PAGE)
            .then(|| overview(&names(tools), capabilities(tools))),
        is_open.then(|| ctx.list(region, tools, ADDITIONS_PER_PAGE, |one| addition(ctx, one))),
    ]
}

/// Every name, and the capabilities with their risk.
fn overview(names: &[&str], capabilities: Capabilities) -> Vec<Node> {
    nodes![
        names.chunks(NAMES_PER_TEXT).map(|some| text(&some.join(", "))).collect::<Vec<_>>(),
        row(labels::risks(capabilities).into_iter().map(badge).collect()),
    ]
}

fn addition(ctx: &RenderContext, addition: &Addition) -> Node {
    let name = addition.tool.as_str();
    let described = ctx.tool(name);
    let note = if addition.new_tool { "" } else { "Not a new tool, but this is new for it." };
    let shown = Group {
        badges: labels::risks(deciding(addition.capabilities)),
        children: nodes![described.map(|tool| ctx.description(&tool.wording.description))],
        ..group(name, note)
    };
    section(name, shown)
}

pub fn notifications(ctx: &RenderContext) -> Vec<ConsentPrompt> {
    let open = &ctx.overview.decisions.notifications;
    open.iter().filter_map(|open| notification(ctx, open)).collect()
}

fn notification(ctx: &RenderContext, open: &ConsentNotification) -> Option<ConsentPrompt> {
    let plugins: Vec<_> = open.plugins.iter().filter_map(|id| ctx.plugin(id)).collect();
    let (headline, explanation, mut buttons, review) = match plugins[..] {
        [] => return None,
        [plugin] => {
            let name = labels::plugin(plugin);
            let (headline, opening) = match plugin.state {
                PluginState::Undecided => (format!("New plugin: {name}"), "It offers"),
                _ if plugin.switched_on => (format!("{name} wants to do more"), "There is more in"),
                _ => (format!("{name} wants to do more"), "You keep it disabled. Enable turns on"),
            };
            let names = names(&plugin.additions);
            let tools = count(names.len(), "tool");
            let explanation =
                format!("{opening} {tools}: {}.", labels::listed(&names, NAMES_PER_TEXT));
            // One click does not enable what the player has not even seen named.
            let buttons = if names.len() <= NAMES_PER_TEXT { buttons(plugin) } else { Vec::new() };
            (headline, explanation, buttons, ViewChange::ToPlugin(plugin.plugin.clone()))
        }
        _ => {
            let names: Vec<_> = plugins.iter().copied().map(labels::plugin).collect();
            let headline = format!("{} plugins wait for your decision", plugins.len());
            let explanation = format!("{}.", labels::listed(&names, NAMED_PLUGINS));
            (headline, explanation, Vec::new(), ViewChange::ToWaiting)
        }
    };
    let wanted: Capabilities =
        plugins.iter().map(|plugin| capabilities(&plugin.additions)).collect();
    let mut badges = labels::risks(deciding(wanted));
    if plugins.len() > 1 && badges.len() > NAMED_RISKS {
        let rest = badges.drain(NAMED_RISKS..).count();
        badges.push(label(&format!("and {rest} more"), Tone::Muted));
    }
    buttons.push(styled_button("Review…", Style::Quiet, review.clone()));
    Some(ConsentPrompt {
        key: open.id.clone(),
        title: title(&headline),
        text: prose(&explanation),
        badges,
        buttons,
        click: Event::from(review).write(),
        dismiss: Event::from(Action::DismissNotification { plugins: open.plugins.clone() }).write(),
    })
}
