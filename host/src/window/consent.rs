//! Asking for consent, in a notification and on a plugin's card.

use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::overview::{Addition, ConsentNotification, PluginState, PluginView};
use xivmcp_messages::player::Action;
use xivmcp_messages::text::count;
use xivmcp_messages::tool::deciding;
use xivmcp_messages::ui::{Button, Group, Node, Notification, Style, Tone};

use super::event::Event;
use super::parts::{
    badge, group, keyed, nodes, notice, press, pressed, prose, row, section, text, title,
};
use super::scene::Scene;
use super::view::{Move, Spot};
use super::words;

const ADDITIONS_PER_PAGE: usize = 10;
const NAMED_PLUGINS: usize = 3;

pub fn is_due(plugin: &PluginView) -> bool {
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
        press("Enable", Style::Primary, enable(plugin)),
        press("Keep disabled", Style::Normal, keep_disabled(plugin)),
    ]
}

fn wanted(plugin: &PluginView) -> Capabilities {
    plugin.additions.iter().map(|addition| deciding(addition.capabilities)).collect()
}

fn is_new(plugin: &PluginView) -> bool {
    plugin.state == PluginState::Undecided
}

/// The choice on a plugin's card. It lists the additions alone.
pub fn choice(scene: &Scene, plugin: &PluginView) -> Node {
    let spot = Spot::Additions(plugin.plugin.clone());
    let listed = || {
        let (page, turner) = scene.page(spot.clone(), &plugin.additions, ADDITIONS_PER_PAGE);
        nodes![page.iter().map(|one| addition(scene, one)).collect::<Vec<_>>(), turner]
    };
    let tools = count(plugin.additions.len(), "tool");
    let (headline, explanation) = if is_new(plugin) {
        (
            "Enable this plugin?",
            format!("It offers {tools}. Once it is on, you still decide what it may do."),
        )
    } else {
        ("It wants to do more than before", format!("This is what is new, in {tools}."))
    };
    let details = if scene.view.is_open(&Spot::Plugin(plugin.plugin.clone())) {
        listed()
    } else {
        vec![row(words::risks(wanted(plugin)).into_iter().map(badge).collect())]
    };
    let children = nodes![
        text(&explanation),
        details,
        keyed("answers", row(buttons(plugin).into_iter().map(pressed).collect())),
    ];
    keyed("consent", notice(Tone::Info, headline, children))
}

fn addition(scene: &Scene, addition: &Addition) -> Node {
    let name = addition.tool.as_str();
    let described = scene.tool(name);
    let shown = Group {
        badges: words::risks(deciding(addition.capabilities)),
        children: nodes![described.map(|tool| scene.description(&tool.wording.description))],
        ..group(
            name,
            if addition.new_tool { "" } else { "Not a new tool, but this is new for it." },
        )
    };
    section(name, shown)
}

pub fn notifications(scene: &Scene) -> Vec<Notification> {
    let open = &scene.overview.decisions.notifications;
    open.iter().filter_map(|open| notification(scene, open)).collect()
}

fn notification(scene: &Scene, open: &ConsentNotification) -> Option<Notification> {
    let plugins: Vec<_> = open.plugins.iter().filter_map(|id| scene.plugin(id)).collect();
    let (headline, explanation, mut buttons, review) = match plugins[..] {
        [] => return None,
        [plugin] => {
            let (name, tools) = (words::plugin(plugin), count(plugin.additions.len(), "tool"));
            let (headline, explanation) = if is_new(plugin) {
                (format!("New plugin: {name}"), format!("It offers {tools} to your assistant."))
            } else {
                (format!("{name} wants to do more"), format!("This is what is new, in {tools}."))
            };
            (headline, explanation, buttons(plugin), Move::ToPlugin(plugin.plugin.clone()))
        }
        _ => {
            let names: Vec<_> =
                plugins.iter().take(NAMED_PLUGINS).map(|p| words::plugin(p)).collect();
            let rest = match plugins.len() - names.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            let headline = format!("{} plugins wait for your decision", plugins.len());
            // One click does not enable plugins that the player has not even seen named.
            (headline, format!("{}{rest}.", names.join(", ")), Vec::new(), Move::ToWaiting)
        }
    };
    let wanted: Capabilities = plugins.iter().map(|plugin| wanted(plugin)).collect();
    buttons.push(press("Review…", Style::Quiet, review.clone()));
    Some(Notification {
        key: open.id.clone(),
        title: title(&headline),
        text: prose(&explanation),
        badges: words::risks(deciding(wanted)),
        buttons,
        click: Event::from(review).write(),
        dismiss: Event::from(Action::DismissNotification { plugins: open.plugins.clone() }).write(),
    })
}
