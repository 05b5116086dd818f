//! Remembered answers, excuses and spending approvals: listing, revoking, and giving one.

use xivmcp_messages::capability::{self, Capability};
use xivmcp_messages::ids::{Asker, GrantId, PluginId, ToolName};
use xivmcp_messages::overview::{Excuse, PluginView, RememberedAnswer, SpendingApproval, ToolView};
use xivmcp_messages::player::{Action, SpendingTerms};
use xivmcp_messages::text::grouped;
use xivmcp_messages::ui::{Group, Node, Tone};
use xivmcp_messages::{Refusal, refuse};

use crate::window::context::RenderContext;
use crate::window::event::Event;
use crate::window::parts::{
    button, card, group, label, menu, muted, nodes, notice, primary, progress, row, section,
};
use crate::window::view::{Field, Form, Region, View, ViewChange};
use crate::window::{allowed_spending, amount};

const PER_PAGE: usize = 10;
const TITLE: &str = "Remembered answers and spending approvals";
/// The value of [`Field::Spender`] for the plugin's own jobs; otherwise the assistant spends.
const ITS_JOBS: &str = "jobs";
/// In minutes. The first is the one that the form starts with.
const DURATIONS: [(u64, &str); 4] =
    [(60, "1 hour"), (15, "15 minutes"), (4 * 60, "4 hours"), (24 * 60, "24 hours")];

enum Grant<'a> {
    Answer(&'a RememberedAnswer),
    Excuse(&'a Excuse),
    Spending(&'a SpendingApproval),
}

/// The grants that a plugin holds, and those that others hold for its tools.
pub fn of_plugin(ctx: &RenderContext, plugin: &PluginView) -> Node {
    let id = Some(&plugin.plugin);
    let concerns = |grant: &Grant| match grant {
        Grant::Answer(answer) => answer.asker.plugin() == id || answer.plugin.as_ref() == id,
        Grant::Excuse(excuse) => excuse.plugin.is_none() || excuse.plugin.as_ref() == id,
        Grant::Spending(spending) => {
            spending.owner.plugin() == id
                || plugin.tools.iter().any(|tool| covers(ctx, spending, tool))
        }
    };
    section("grants", list(ctx, id, "", concerns, || nodes![spending_form(ctx, plugin)]))
}

/// Whether the approval names the tool, or is for any tool and its owner spends with this one.
fn covers(ctx: &RenderContext, approval: &SpendingApproval, tool: &ToolView) -> bool {
    if !approval.tools.is_empty() {
        return approval.tools.contains(&tool.name);
    }
    let uses_it = |owner: &PluginView| {
        owner.sections.iter().any(|section| section.used_tools.contains(&tool.name))
    };
    tool.capabilities.contains(Capability::to_spend(&approval.currency_id()))
        && approval.owner.plugin().is_none_or(|owner| ctx.plugin(owner).is_some_and(uses_it))
}

pub fn of_assistant(ctx: &RenderContext) -> Node {
    let concerns = |grant: &Grant| match grant {
        Grant::Answer(answer) => answer.asker == Asker::Assistant,
        Grant::Excuse(excuse) => excuse.plugin.is_none(),
        Grant::Spending(spending) => spending.owner == Asker::Assistant,
    };
    let subtitle =
        "What the assistant may do without asking again, and what you said is your own doing.";
    card("grants", list(ctx, None, subtitle, concerns, Vec::new))
}

fn list(
    ctx: &RenderContext,
    holder: Option<&PluginId>,
    subtitle: &str,
    concerns: impl Fn(&Grant) -> bool,
    below: impl FnOnce() -> Vec<Node>,
) -> Group {
    let decisions = &ctx.overview.decisions;
    let answers = decisions.remembered.iter().map(Grant::Answer);
    let excuses = decisions.excuses.iter().map(Grant::Excuse);
    let grants = decisions.spending.iter().map(Grant::Spending).chain(answers).chain(excuses);
    let grants: Vec<_> = grants.filter(concerns).collect();
    let count = (!grants.is_empty()).then(|| label(&grants.len().to_string(), Tone::Info));
    let region = Region::Grants(holder.cloned());
    let head = Group { badges: count.into_iter().collect(), ..group(TITLE, subtitle) };
    ctx.folded(region.clone(), head, || {
        let shown = ctx.list(region, &grants, PER_PAGE, |grant| match grant {
            Grant::Answer(remembered) => answer(ctx, remembered),
            Grant::Excuse(one) => excuse(ctx, one),
            Grant::Spending(approval) => spending(ctx, approval),
        });
        let none = "None yet. Answer a question with “Always allow” or “Allow for this session”, \
            and you can take it back here.";
        nodes![shown, grants.is_empty().then(|| muted(none)), below()]
    })
}

fn revocable(id: &GrantId, shown: Group) -> Node {
    let controls = vec![button("Revoke", Action::Revoke { id: id.clone() })];
    section(id.as_str(), Group { controls, ..shown })
}

fn answer(ctx: &RenderContext, answer: &RememberedAnswer) -> Node {
    let asker = ctx.asker(&answer.asker);
    let titles = capability::titles(answer.capabilities);
    let shown = Group {
        badges: vec![label(if answer.always { "Always" } else { "This session" }, Tone::Info)],
        ..group(answer.tool.as_str(), &format!("Allowed for {asker}: {titles}."))
    };
    revocable(&answer.id, shown)
}

fn excuse(ctx: &RenderContext, excuse: &Excuse) -> Node {
    let (scope, when) = match &excuse.plugin {
        None => ("All plugins", "While you are at the controls, this holds no plugin.".into()),
        Some(plugin) => {
            let name = ctx.plugin_name(plugin);
            ("This plugin", format!("It is no pattern that this comes with the calls of {name}."))
        }
    };
    let shown = Group {
        badges: vec![label(scope, Tone::Info)],
        ..group(&format!("That was me: {}", excuse.effect.title()), &when)
    };
    revocable(&excuse.id, shown)
}

fn spending(ctx: &RenderContext, approval: &SpendingApproval) -> Node {
    let tools: Vec<_> = approval.tools.iter().map(ToolName::as_str).collect();
    let tools = if tools.is_empty() { "any tool".into() } else { tools.join(", ") };
    let owner = ctx.asker(&approval.owner);
    let until = ctx.time(approval.expires);
    let spent = format!("{} spent", grouped(approval.spent));
    let capability = Capability::to_spend(&approval.currency_id());
    let shown = Group {
        children: nodes![
            progress(approval.spent, approval.amount, &spent, Tone::Warning),
            allowed_spending::warning(ctx, &approval.owner, capability, &approval.tools),
        ],
        ..group(
            &format!("Up to {} {}", grouped(approval.amount), approval.currency),
            &format!("For {owner}, on {}, with {tools}, until {until}.", character(ctx, approval)),
        )
    };
    revocable(&approval.id, shown)
}

fn character<'a>(ctx: &'a RenderContext, approval: &'a SpendingApproval) -> &'a str {
    let is_current = ctx.overview.game.character.as_ref() == Some(&approval.character);
    let unnamed = if is_current { "this character" } else { "another character" };
    approval.character_name.as_deref().unwrap_or(unnamed)
}

fn spends(capability: Capability) -> bool {
    matches!(capability, Capability::SpendGil | Capability::SpendCurrency)
}

fn spending_tools(plugin: &PluginView) -> impl Iterator<Item = &ToolName> {
    let tools = plugin.tools.iter().filter(|tool| tool.capabilities.iter().any(spends));
    tools.map(|tool| &tool.name)
}

/// The assistant can spend through a plugin only if one of the plugin's own tools spends.
fn is_for_jobs(view: &View, plugin: &PluginView) -> bool {
    view.field(Field::Spender) == ITS_JOBS || spending_tools(plugin).next().is_none()
}

fn spending_form(ctx: &RenderContext, plugin: &PluginView) -> Option<Node> {
    plugin.sections.iter().find(|section| spends(section.id))?;
    let form = Form::Spending(plugin.plugin.clone());
    if ctx.view.form.as_ref() != Some(&form) {
        return Some(row(vec![button("Give a spending approval…", ViewChange::Form(Some(form)))]));
    }
    let options = |field, first: &str, others: Vec<(String, &str)>| {
        let others = others.into_iter().map(|(value, words)| ctx.pick(field, &value, words));
        [ctx.pick(field, "", first)].into_iter().chain(others).collect()
    };
    let currencies = ctx.overview.game.currencies.iter().flat_map(|held| held.values());
    let currencies = currencies.map(|currency| (currency.name.clone(), currency.name.as_str()));
    let durations = DURATIONS[1..].iter().map(|&(minutes, words)| (minutes.to_string(), words));
    let tools: Vec<_> =
        spending_tools(plugin).map(|name| (name.to_string(), name.as_str())).collect();
    let spenders = match tools[..] {
        [] => options(Field::Spender, "Its own jobs", Vec::new()),
        _ => options(Field::Spender, "The assistant", vec![(ITS_JOBS.into(), "Its own jobs")]),
    };
    let any = if is_for_jobs(ctx.view, plugin) { "Any tool" } else { "Any of its tools" };
    let (owner, named) = scope(ctx.view, plugin);
    let is_gil = ctx.view.field(Field::Currency).is_empty();
    let capability = if is_gil { Capability::SpendGil } else { Capability::SpendCurrency };
    let character = ctx.overview.game.character_name.as_deref().unwrap_or("this character");
    let fields = nodes![
        muted(&format!(
            "Until it is used up or over, spending within it on {character} does not ask you."
        )),
        row(vec![
            ctx.input(Field::Amount, "Up to", "10,000"),
            menu("Currency", options(Field::Currency, "Gil", currencies.collect())),
            menu("Lasting", options(Field::Minutes, DURATIONS[0].1, durations.collect())),
        ]),
        row(vec![menu("For", spenders), menu("With", options(Field::SpendingTool, any, tools))]),
        allowed_spending::warning(ctx, &owner, capability, &named),
        row(vec![
            primary("Give approval", Event::GiveSpending { owner, tools: named }),
            button("Cancel", ViewChange::Form(None)),
        ]),
    ];
    Some(notice(Tone::Info, "New spending approval", fields))
}

/// The owner and the tools are fixed as they are drawn, since the plugin can change its tools.
fn scope(view: &View, plugin: &PluginView) -> (Asker, Vec<ToolName>) {
    let for_jobs = is_for_jobs(view, plugin);
    let tools = match view.field(Field::SpendingTool).parse() {
        Ok(tool) => vec![tool],
        Err(_) if for_jobs => Vec::new(),
        Err(_) => spending_tools(plugin).cloned().collect(),
    };
    let owner = if for_jobs { Asker::Plugin(plugin.plugin.clone()) } else { Asker::Assistant };
    (owner, tools)
}

/// The terms in the form.
pub fn terms(view: &View, tools: Vec<ToolName>) -> Result<SpendingTerms, Refusal> {
    let currency = Some(view.field(Field::Currency)).filter(|name| !name.is_empty());
    Ok(SpendingTerms {
        currency: currency.unwrap_or("gil").to_owned(),
        amount: amount(view.field(Field::Amount))?,
        minutes: view.field(Field::Minutes).parse().unwrap_or(DURATIONS[0].0),
        tools,
    })
}

fn amount(typed: &str) -> Result<u64, Refusal> {
    match amount::read(typed)? {
        0 => refuse!("An approval for 0 approves nothing. Type a larger amount."),
        amount => Ok(amount),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_may_be_grouped_by_thousands_but_has_no_fraction() {
        for good in ["10000", " 10,000 ", "10.000", "10 000"] {
            assert_eq!(amount(good), Ok(10_000), "{good}");
        }
        for bad in ["", "0", "-5", "10.50", "1e3", "10k", "99999999999999999999999"] {
            assert!(amount(bad).is_err(), "{bad}");
        }
    }
}
