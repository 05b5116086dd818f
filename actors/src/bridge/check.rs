//! Checks a bridge for all that can be known before it runs.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use xivmcp_messages::capability::Capability;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::limits::{GATES_PER_BRIDGE, TOOLS_PER_BRIDGE};
use xivmcp_messages::text::quoted;
use xivmcp_messages::tool::ArgumentRules;
use xivmcp_messages::wire::read_params;

use super::format::{Argument, Definition, Step, Text, Tool};
use super::gate_call::GateCall;
use super::mistake::Mistake;
use super::values::{self, GIVEN_NAMES};
use crate::expression::{self, Scope};
use crate::gate::{check_repo, declared_tool};
use crate::schema::Schema;

type Checked<'a, T = ()> = Result<T, Mistake<'a>>;

/// Ends every bridge's name, so that none passes for the plugin that it calls.
pub const SUFFIX: &str = "Bridge";

/// Gives the bridge's name and its target's.
pub fn names(definition: &Definition) -> Checked<'_, (PluginId, PluginId)> {
    let Definition { target, name, .. } = definition;
    let parse = |name: &str, at| name.parse::<PluginId>().map_err(|why| Mistake::new(at, why));
    let target_id = parse(target, target)?;
    let plugin = match name {
        Some(name) if !name.ends_with(SUFFIX) => {
            let problem = format!("A bridge's name ends in {SUFFIX}. Write \"{name}{SUFFIX}\".");
            return Err(Mistake::new(name, problem));
        }
        Some(name) => parse(name, name)?,
        None => parse(&format!("{target}{SUFFIX}"), target)?,
    };
    Ok((plugin, target_id))
}

pub fn contents<'a>(definition: &'a Definition, plugin: &PluginId) -> Checked<'a> {
    let Definition { target, author, tools, .. } = definition;
    if author.is_empty() {
        return Err(Mistake::new(author, "The card says who wrote a bridge. Give a name."));
    }
    if !(1..=TOOLS_PER_BRIDGE).contains(&tools.iter().len()) {
        return Err(Mistake::new(target, format!("Give a bridge 1 to {TOOLS_PER_BRIDGE} tools.")));
    }
    let mut gates = BTreeSet::new();
    for (name, tool) in tools.iter() {
        declaration(plugin, name, tool)?;
        let scope = values::initial(tool, &json!({}));
        for step in tool.steps() {
            self::step(step, tool, &scope)?;
            gates.extend(GateCall::of(step).map(|call| call.gate.gate));
        }
        tool.result.iter().try_for_each(|(_, source)| expression(source, source, &scope))?;
        if gates.len() > GATES_PER_BRIDGE {
            let problem = format!("A bridge can call {GATES_PER_BRIDGE} gates. Split the file.");
            return Err(Mistake::new(name, problem));
        }
    }
    Ok(())
}

fn declaration<'a>(plugin: &PluginId, name: &'a Text, tool: &'a Tool) -> Checked<'a> {
    for capability in &tool.capabilities {
        capability.parse::<Capability>().map_err(|why| Mistake::new(capability, why))?;
    }
    for helper in &tool.helpers {
        check_repo(&helper.repo).map_err(|why| Mistake::new(&helper.repo, why))?;
        for plugin in helper.or.iter().chain([&helper.plugin]) {
            plugin.parse::<PluginId>().map_err(|why| Mistake::new(plugin, why))?;
        }
    }
    tool.args.iter().try_for_each(|(name, argument)| self::argument(name, argument))?;
    if tool.limit_minutes == 0 {
        return Err(Mistake::new(name, "Its limit_minutes is 0. Give 1 or more."));
    }
    let declared = read_params("RegisterTool", tool.registration(name));
    let declared = declared.map_err(|why| Mistake::new(name, why))?;
    declared_tool(plugin.clone(), declared).map(drop).map_err(|why| Mistake::new(name, why))
}

/// A default is used as it stands, so it must be a value that a caller could have given.
fn argument<'a>(name: &'a Text, argument: &Argument) -> Checked<'a> {
    let Some(default) = &argument.default else { return Ok(()) };
    let schema = json!({"type": "object", "properties": {"it": argument.schema()}});
    let accepted = Schema::compile(Some(schema)).and_then(|it| it.accept(json!({"it": default})));
    if accepted.is_ok_and(|accepted| accepted.get("it") == Some(default)) {
        return Ok(());
    }
    Err(Mistake::new(name, "Its default does not fit its type, min, max or choices. Correct it."))
}

fn step<'a>(step: &'a Step, tool: &Tool, scope: &Scope) -> Checked<'a> {
    if let Some(name) = step.sets() {
        value_name(name)?;
    }
    let gate_call = |text: &'a Text, action| {
        let call = GateCall::parse(text, action).map_err(|why| Mistake::new(text, why))?;
        expression(&call.args, text, scope)
    };
    match step {
        Step::Do(call) if !tool.acts() => Err(Mistake::new(
            call,
            "Do acts, and this tool declares no capabilities. List the worst that it can do.",
        )),
        Step::Do(call) => gate_call(call, true),
        Step::Read(_, call) => gate_call(call, false),
        Step::Add(_, row) => row.iter().try_for_each(|(_, it)| expression(it, it, scope)),
        Step::Require(condition, text) => {
            expression(condition, condition, scope).and_then(|()| message(text, scope))
        }
        Step::Progress(text) => message(text, scope),
        Step::Let(_, source)
        | Step::FindItem(_, source)
        | Step::FindDuty(_, source)
        | Step::FindQuest(_, source)
        | Step::If(source, _)
        | Step::Each(_, source, _)
        | Step::Until(source, _) => expression(source, source, scope),
    }
}

fn value_name(name: &Text) -> Checked<'_> {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let problem = if !is_word {
        "is no name for a value. Use letters, digits and _, and start with a letter."
    } else if GIVEN_NAMES.contains(&&**name) {
        "has a meaning already. Choose another name."
    } else {
        return Ok(());
    };
    Err(Mistake::new(name, format!("{} {problem}", quoted(name))))
}

fn expression<'a>(source: &str, at: &'a Text, scope: &Scope) -> Checked<'a> {
    expression::check(source, scope).map(drop).map_err(|why| Mistake::new(at, why))
}

fn message<'a>(text: &'a Text, scope: &Scope) -> Checked<'a> {
    let (_, problems) = expression::check_args(&Value::from(&**text), scope);
    problems
        .first()
        .map_or(Ok(()), |why| Err(Mistake::new(text, why.trim_start_matches("In args: "))))
}
