//! Makes `docs/tools.md` from the own tools, and tests that the page is current.

use std::fmt::Write;

use serde_json::Value;
use xivmcp_messages::tool::{Module, Provider, Tool, ToolKind, UsableIn};

use super::OwnTools;
use crate::listing::listed;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/tools.md");
const INTRODUCTION: &str = "# The own tools

These are all the tools that xivmcp itself offers, in the words that the assistant reads. The player switches and sets them by
module in /xivmcp → Modules. A tool follows its module's Reading or Changes, unless it is set on its own.

This page is generated from the code: `UPDATE_DOCS=1 cargo test -p xivmcp-actors reference`.
";

fn page() -> Result<String, std::fmt::Error> {
    let tools = OwnTools::new().unwrap();
    let mut page = INTRODUCTION.to_owned();
    for module in Module::ALL {
        let id = serde_json::to_value(module).unwrap();
        writeln!(page, "\n## {} (`{}`)", module.title(), id.as_str().unwrap())?;
        for tool in tools.iter().filter(|tool| tool.module() == Some(module)) {
            let listed = listed(tool);
            writeln!(page, "\n### `{}`\n\n{}\n\n{}", tool.name, listed.description, facts(tool))?;
            let required = listed.input_schema.get("required").and_then(Value::as_array);
            let arguments = listed.input_schema["properties"].as_object().unwrap();
            if !arguments.is_empty() {
                writeln!(page, "\n| Argument | Takes | Notes |\n| --- | --- | --- |")?;
            }
            for (name, schema) in arguments {
                let needed = required.is_some_and(|names| names.contains(&name.as_str().into()));
                let optional = if needed { "" } else { ", optional" };
                let notes = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
                writeln!(page, "| `{name}` | {}{optional} | {notes} |", takes(schema))?;
            }
        }
    }
    Ok(page)
}

fn facts(tool: &Tool) -> String {
    let Provider::Host(info) = &tool.provider else { panic!("{} is no own tool", tool.name) };
    let kind = match tool.kind {
        ToolKind::Reads => "Follows Reading.",
        ToolKind::Manages => "Follows Changes, and needs no acting turn.",
        ToolKind::Defers => "Follows Changes, where Ask adds no second question.",
        ToolKind::Acts => "Follows Changes, and acts in the game.",
    };
    let always = tool.capabilities.iter().map(|it| format!("`{}`", it.id()));
    let sometimes = info.sometimes.iter().map(|it| format!("`{}` when needed", it.id()));
    let uses = always.chain(sometimes).reduce(|all, one| format!("{all}, {one}"));
    let step = match info.usable_in {
        UsableIn::NoJob => "Never a job's step.",
        UsableIn::AssistantJobs => "A step of the assistant's jobs only.",
        UsableIn::AnyJob => "A step of any job.",
    };
    format!("{kind}{} {step}", uses.map(|uses| format!(" Uses {uses}.")).unwrap_or_default())
}

fn takes(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["type"].as_str().unwrap()) {
        (Some(choices), _) => {
            let choices = choices.iter().map(|choice| format!("`{}`", choice.as_str().unwrap()));
            choices.collect::<Vec<_>>().join(" or ")
        }
        (None, "array") => format!("array of {}s", takes(&schema["items"])),
        (None, kind) => kind.to_owned(),
    }
}

#[test]
fn the_tool_reference_is_current() {
    let page = page().unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let stored = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    assert!(stored == page, "docs/tools.md is out of date. Run this test with UPDATE_DOCS=1.");
}
