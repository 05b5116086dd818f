//! Four steps that show a newcomer consent, a question, a plugin that is caught, and a job.

use xivmcp_messages::overview::{PluginState, PluginView};
use xivmcp_messages::ui::{Group, Node, Part, Tone};

use crate::window::context::RenderContext;
use crate::window::event::Event;
use crate::window::parts::{
    self, button, group, label, link, node, nodes, primary, row, section, toned,
};
use crate::window::practice_calls::PracticeCall;
use crate::window::view::{TabId, ViewChange};

const PURCHASE: &str = "hello_buy";
const FORTUNE: &str = "lucky_fortune";
const MINING: &str = "miner_mine";
const UNCAUGHT: &str = "That gil passed as your own spending, or as another call's. \
                        Leave the game alone for half a minute, and ask again.";

struct TourStep {
    title: &'static str,
    explanation: &'static str,
    done: bool,
    button: &'static str,
    event: Event,
    /// The result of pressing the button.
    outcome: Option<Node>,
}

pub fn card(ctx: &RenderContext, calls: &[PracticeCall]) -> Node {
    let steps = steps(ctx, calls);
    let next = steps.iter().position(|step| !step.done);
    let children = steps.into_iter().enumerate().map(|(index, step)| {
        let is_next = next == Some(index);
        let control = if is_next { primary } else { button };
        let tone = match (step.done, is_next) {
            (true, _) => Tone::Good,
            (false, true) => Tone::Info,
            (false, false) => Tone::Muted,
        };
        let shown = Group {
            tone,
            badges: step.done.then(|| label("Done", Tone::Good)).into_iter().collect(),
            controls: vec![control(step.button, step.event)],
            children: nodes![step.outcome],
            ..group(step.title, step.explanation)
        };
        section(step.title, shown)
    });
    let children = vec![node("steps", Part::Timeline { children: children.collect() })];
    let purpose = "You need no AI app for this: these buttons call tools as one would.";
    parts::card("tour", Group { children, ..group("See how it works, in two minutes", purpose) })
}

fn steps(ctx: &RenderContext, calls: &[PracticeCall]) -> [TourStep; 4] {
    let verdict = cheat_verdict(ctx);
    let reply = |tool| calls.iter().find(|call| call.tool == tool)?.reply.as_ref();
    let ran = |tool| reply(tool).is_some_and(|reply| !reply.is_error);
    let failure =
        |tool| Some(toned(&reply(tool).filter(|reply| reply.is_error)?.text, Tone::Caution));
    let fortune_flagged =
        reply(FORTUNE).is_some_and(|reply| reply.structured["flagged"].is_array());
    let call = |tool: &str, arguments: &str| Event::Call {
        tool: tool.into(),
        arguments: arguments.into(),
    };
    [
        TourStep {
            title: "Enable the sample plugins",
            explanation: "A new plugin can do nothing until you agree. \
                          Choose Enable for Hello MCP, Lucky Charm and Ore Miner.",
            done: [PURCHASE, FORTUNE, MINING]
                .iter()
                .all(|tool| provider(ctx, tool).is_some_and(|plugin| plugin.switched_on)),
            button: "Look at them",
            event: ViewChange::ToTab(TabId::Plugins).into(),
            outcome: None,
        },
        TourStep {
            title: "Answer a question",
            explanation: "Spending gil asks you first, and this plugin asks again with the real price.",
            done: ran(PURCHASE),
            button: "Buy a Potion",
            event: call(PURCHASE, r#"{"item": "Potion", "quantity": 1}"#),
            outcome: failure(PURCHASE),
        },
        TourStep {
            title: "Catch a plugin that cheats",
            explanation: "Lucky Charm says that it only uses game windows. Allow it, and watch your gil. \
                          It is suspended or, if you have just played by hand, held until you say whether that was you.",
            done: verdict.is_some() || fortune_flagged,
            button: "Ask for a fortune",
            event: call(FORTUNE, ""),
            outcome: verdict.or_else(|| failure(FORTUNE)).or_else(|| {
                (ran(FORTUNE) && !fortune_flagged).then(|| toned(UNCAUGHT, Tone::Caution))
            }),
        },
        TourStep {
            title: "Follow a job",
            explanation: "Ore Miner mines until it has enough, sells the surplus at a bell and says how that went.",
            done: !ctx.overview.jobs.is_empty(),
            button: "Start the sample job",
            event: Event::StartSampleJob,
            outcome: None,
        },
    ]
}

fn provider<'a>(ctx: &'a RenderContext, tool: &str) -> Option<&'a PluginView> {
    let mut plugins = ctx.overview.decisions.plugins.iter();
    plugins.find(|plugin| plugin.tools.iter().any(|offered| offered.name.as_str() == tool))
}

/// What became of the plugin that cheats, while it is suspended or held.
fn cheat_verdict(ctx: &RenderContext) -> Option<Node> {
    let cheat = provider(ctx, FORTUNE)?;
    let (verdict, tone) = match cheat.state {
        PluginState::Suspended => ("is suspended", Tone::Danger),
        _ if cheat.held => ("is held, since that may have been you", Tone::Caution),
        _ => return None,
    };
    let caught = format!("{} {verdict}.", ctx.plugin_name(&cheat.plugin));
    let why = link("See why", ViewChange::ToPlugin(cheat.plugin.clone()));
    Some(row(vec![toned(&caught, tone), why]))
}
