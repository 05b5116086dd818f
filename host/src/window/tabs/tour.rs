//! Four steps that show a newcomer consent, a question, a suspension and a job.

use xivmcp_messages::overview::PluginState;
use xivmcp_messages::ui::{Group, Node, Part, Tone};

use crate::window::event::Event;
use crate::window::parts::{
    self, button, group, label, link, node, nodes, primary, row, section, toned,
};
use crate::window::scene::Scene;
use crate::window::trials::Trial;
use crate::window::view::{Move, Tab};

const PURCHASE: &str = "hello_buy";
const FORTUNE: &str = "lucky_fortune";

struct Stop {
    title: &'static str,
    explanation: &'static str,
    done: bool,
    button: &'static str,
    event: Event,
    /// What came of the button.
    outcome: Option<Node>,
}

pub fn card(scene: &Scene, trials: &[Trial]) -> Node {
    let stops = stops(scene, trials);
    let next = stops.iter().position(|stop| !stop.done);
    let children = stops.into_iter().enumerate().map(|(place, stop)| {
        let is_next = next == Some(place);
        let control = if is_next { primary } else { button };
        let tone = match (stop.done, is_next) {
            (true, _) => Tone::Good,
            (false, true) => Tone::Info,
            (false, false) => Tone::Muted,
        };
        let shown = Group {
            tone,
            badges: stop.done.then(|| label("Done", Tone::Good)).into_iter().collect(),
            controls: vec![control(stop.button, stop.event)],
            children: nodes![stop.outcome],
            ..group(stop.title, stop.explanation)
        };
        section(stop.title, shown)
    });
    let children = vec![node("stops", Part::Timeline { children: children.collect() })];
    let purpose = "You need no AI app for this: these buttons call tools as one would.";
    parts::card("tour", Group { children, ..group("See how it works, in two minutes", purpose) })
}

fn stops(scene: &Scene, trials: &[Trial]) -> [Stop; 4] {
    let plugins = &scene.overview.decisions.plugins;
    let suspended = plugins.iter().find(|plugin| plugin.state == PluginState::Suspended);
    let reply = |tool| trials.iter().find(|trial| trial.tool == tool)?.reply.as_ref();
    let ran = |tool| reply(tool).is_some_and(|reply| !reply.is_error);
    let failure =
        |tool| Some(toned(&reply(tool).filter(|reply| reply.is_error)?.text, Tone::Caution));
    let call =
        |tool: &str, arguments: &str| Event::Try { tool: tool.into(), arguments: arguments.into() };
    [
        Stop {
            title: "Enable the sample plugins",
            explanation: "A new plugin can do nothing until you agree. Choose Enable for all three.",
            done: !plugins.is_empty() && plugins.iter().all(|plugin| plugin.switched_on),
            button: "Look at them",
            event: Move::ToTab(Tab::Plugins).into(),
            outcome: None,
        },
        Stop {
            title: "Answer a question",
            explanation: "Spending gil asks you first, and this plugin asks again with the real price.",
            done: ran(PURCHASE),
            button: "Buy a Potion",
            event: call(PURCHASE, r#"{"item": "Potion", "quantity": 1}"#),
            outcome: failure(PURCHASE),
        },
        Stop {
            title: "Catch a plugin that cheats",
            explanation: "Lucky Charm says that it only uses game windows. Allow it, and watch your gil.",
            done: suspended.is_some()
                || reply(FORTUNE).is_some_and(|reply| reply.structured["flagged"].is_array()),
            button: "Ask for a fortune",
            event: call(FORTUNE, ""),
            outcome: suspended.map_or_else(
                || failure(FORTUNE),
                |plugin| {
                    let caught = format!("{} is suspended.", scene.name(&plugin.plugin));
                    let why = link("See why", Move::ToPlugin(plugin.plugin.clone()));
                    Some(row(vec![toned(&caught, Tone::Danger), why]))
                },
            ),
        },
        Stop {
            title: "Follow a job",
            explanation: "Ore Miner mines, walks to a bell, sells the ore and announces it.",
            done: !scene.overview.jobs.is_empty(),
            button: "Start the sample job",
            event: Event::StartSampleJob,
            outcome: None,
        },
    ]
}
