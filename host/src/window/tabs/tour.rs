//! Four steps that show a newcomer consent, a question, a plugin that is caught, and a job.

use std::collections::BTreeSet;

use xivmcp_messages::capability::Mode;
use xivmcp_messages::overview::PluginState;
use xivmcp_messages::ui::{Group, Node, Part, Tone};

use crate::practice::Milestone;
use crate::samples::hello::BUY;
use crate::samples::lucky::{self, FORTUNE};
use crate::samples::miner;
use crate::window::context::RenderContext;
use crate::window::event::Event;
use crate::window::parts::{
    self, button, group, label, link, node, nodes, primary, row, section, text, toned,
};
use crate::window::practice_calls::PracticeCall;
use crate::window::view::{TabId, ViewChange};

const UNASKED: &str =
    "Nothing asks you while Spend gil is set to Allow. Set it to Ask on Hello MCP's card.";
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

pub fn card(ctx: &RenderContext, reached: &BTreeSet<Milestone>, calls: &[PracticeCall]) -> Node {
    let steps = steps(ctx, reached, calls);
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

fn steps(
    ctx: &RenderContext,
    reached: &BTreeSet<Milestone>,
    calls: &[PracticeCall],
) -> [TourStep; 4] {
    use Milestone::*;
    let reply = |tool| {
        let latest = calls.iter().find(|call| call.tool == tool);
        latest.filter(|call| !call.became_a_job())?.reply.as_ref()
    };
    let failure = |tool| {
        let told = &reply(tool).filter(|reply| reply.is_error)?.text;
        Some(toned(&format!("The assistant was told: {told}"), Tone::Caution))
    };
    let is_unasked = !reached.contains(&ApprovedPurchase)
        && ctx.tool(BUY).is_some_and(|tool| tool.mode == Mode::Allow);
    let is_uncaught = !reached.contains(&CaughtCheat)
        && reply(FORTUNE).is_some_and(|reply| !reply.structured["flagged"].is_array());
    let call = |tool: &str, arguments: &str| Event::Call {
        tool: tool.into(),
        arguments: arguments.into(),
    };
    [
        TourStep {
            title: "Enable the sample plugins",
            explanation: "A new plugin can do nothing until you agree. \
                          Choose Enable for Hello MCP, Lucky Charm and Ore Miner.",
            done: reached.is_superset(&[EnabledHello, EnabledLucky, EnabledMiner].into()),
            button: "Look at them",
            event: ViewChange::ToTab(TabId::Plugins).into(),
            outcome: None,
        },
        TourStep {
            title: "Answer a question",
            explanation: "Spending gil asks you first, and this plugin asks again with the real price.",
            done: reached.contains(&ApprovedPurchase),
            button: "Buy a Potion",
            event: call(BUY, r#"{"item": "Potion", "quantity": 1}"#),
            outcome: failure(BUY).or_else(|| is_unasked.then(|| toned(UNASKED, Tone::Caution))),
        },
        TourStep {
            title: "Catch a plugin that cheats",
            explanation: "Lucky Charm says that it only uses game windows. Allow it, and watch your gil. \
                          It is suspended or, if you have just played by hand, held until you say whether that was you.",
            done: reached.contains(&CaughtCheat),
            button: "Ask for a fortune",
            event: call(FORTUNE, ""),
            outcome: cheat_verdict(ctx)
                .or_else(|| failure(FORTUNE))
                .or_else(|| is_uncaught.then(|| toned(UNCAUGHT, Tone::Caution))),
        },
        TourStep {
            title: "Follow a job",
            explanation: "Ore Miner mines until it has enough, sells the surplus at a bell and says how that went.",
            done: reached.contains(&CompletedJob),
            button: "Start the sample job",
            event: Event::StartSampleJob,
            outcome: unfinished_job(ctx),
        },
    ]
}

fn unfinished_job(ctx: &RenderContext) -> Option<Node> {
    let job = ctx.overview.jobs.iter().find(|job| {
        !job.state.is_finished() && job.owner.plugin().is_some_and(|id| id.as_str() == miner::ID)
    })?;
    let follow = link("Go to the job", ViewChange::ToJob(job.id.clone()));
    Some(row(vec![text(&format!("“{}” has not finished yet.", job.name)), follow]))
}

/// What became of the plugin that cheats, while it is suspended or held.
fn cheat_verdict(ctx: &RenderContext) -> Option<Node> {
    let cheat = ctx.plugin(&lucky::ID.parse().ok()?)?;
    let (verdict, tone) = match cheat.state {
        PluginState::Suspended => ("is suspended", Tone::Danger),
        _ if cheat.held => ("is held, since that may have been you", Tone::Caution),
        _ => return None,
    };
    let caught = format!("{} {verdict}.", ctx.plugin_name(&cheat.plugin));
    let why = link("See why", ViewChange::ToPlugin(cheat.plugin.clone()));
    Some(row(vec![toned(&caught, tone), why]))
}
