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
    badge, button_node, group, keyed, nodes, notice, prose, row, section, styled_button, text,
    title,
};
use super::view::{Region, ViewChange};

const ADDITIONS_PER_PAGE: usize = 10;
const NAMED_PLUGINS: usize = 3;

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
    vec![
        styled_button("Enable", Style::Primary, enable(plugin)),
        styled_button("Keep disabled", Style::Normal, keep_disabled(plugin)),
    ]
}

fn added_capabilities(plugin: &PluginView) -> Capabilities {
    plugin.additions.iter().map(|addition| deciding(addition.capabilities)).collect()
}

fn is_new(plugin: &PluginView) -> bool {
    plugin.state == PluginState::Undecided
}

/// The choice on a plugin's card. It lists the additions alone.
pub fn choice(ctx: &RenderContext, plugin: &PluginView) -> Node {
    let tools = count(plugin.additions.len(), "tool");
    let (headline, explanation) = if is_new(plugin) {
        (
            "Enable this plugin?",
            format!("It offers {tools}. Once it is on, you still decide what it may do."),
        )
    } else {
        ("It wants to do more than before", format!("This is what is new, in {tools}."))
    };
    let details = if ctx.view.is_open(&Region::Plugin(plugin.plugin.clone())) {
        let region = Region::Additions(plugin.plugin.clone());
        ctx.list(region, &plugin.additions, ADDITIONS_PER_PAGE, |one| addition(ctx, one))
    } else {
        vec![row(labels::risks(added_capabilities(plugin)).into_iter().map(badge).collect())]
    };
    let children = nodes![
        text(&explanation),
        details,
        keyed("answers", row(buttons(plugin).into_iter().map(button_node).collect())),
    ];
    keyed("consent", notice(Tone::Info, headline, children))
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
            let tools = count(plugin.additions.len(), "tool");
            let (headline, explanation) = if is_new(plugin) {
                (format!("New plugin: {name}"), format!("It offers {tools} to your assistant."))
            } else {
                (format!("{name} wants to do more"), format!("This is what is new, in {tools}."))
            };
            (headline, explanation, buttons(plugin), ViewChange::ToPlugin(plugin.plugin.clone()))
        }
        _ => {
            let names: Vec<_> =
                plugins.iter().take(NAMED_PLUGINS).map(|p| labels::plugin(p)).collect();
            let rest = match plugins.len() - names.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            let headline = format!("{} plugins wait for your decision", plugins.len());
            // One click does not enable plugins that the player has not even seen named.
            (headline, format!("{}{rest}.", names.join(", ")), Vec::new(), ViewChange::ToWaiting)
        }
    };
    let wanted: Capabilities = plugins.iter().copied().map(added_capabilities).collect();
    buttons.push(styled_button("Review…", Style::Quiet, review.clone()));
    Some(ConsentPrompt {
        key: open.id.clone(),
        title: title(&headline),
        text: prose(&explanation),
        badges: labels::risks(deciding(wanted)),
        buttons,
        click: Event::from(review).write(),
        dismiss: Event::from(Action::DismissNotification { plugins: open.plugins.clone() }).write(),
    })
}
