//! Checks what a plugin declares about a tool, before the gate hears of it.

use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::ids::{PluginId, ToolName};
use xivmcp_messages::tool::{Provider, Tool, ToolKind, Wording};
use xivmcp_messages::wire::plugin::RegisterTool;
use xivmcp_messages::{Refusal, refuse, text};

use crate::schema::Schema;

/// How much of a description is kept for the window's tooltip.
const KEPT_DESCRIPTION_CHARS: usize = 16_000;
/// AI apps put a prefix before a tool's name, and some refuse the two beyond 64 characters.
const PORTABLE_NAME_CHARS: usize = 52;

pub fn declared_tool(plugin: PluginId, declared: RegisterTool) -> Result<Tool, Refusal> {
    let name: ToolName = declared.name.parse()?;
    let description = declared.description.unwrap_or_default();
    if text::plain(&description).trim().is_empty() {
        refuse!("{name} has no description. Say what it does and when to use it.");
    }
    let ids = declared.capabilities.unwrap_or_default();
    let capabilities: Capabilities =
        ids.iter().map(|id| id.parse::<Capability>()).collect::<Result<_, _>>()?;
    let capabilities = capabilities - Capability::ReadGame;
    let destructive = declared.destructive.unwrap_or(false);
    let kind = match (declared.read_only.unwrap_or(false), capabilities.is_empty()) {
        (true, true) if destructive => {
            refuse!("{name} is both readOnly and destructive. Drop one.")
        }
        (true, true) => ToolKind::Reads,
        (true, false) => {
            refuse!("{name} is readOnly but declares acting capabilities. Drop one or the other.")
        }
        (false, true) => refuse!(
            "{name} declares no acting capability. Declare what it does (see ListCapabilities), or mark it readOnly."
        ),
        (false, false) => ToolKind::Acts,
    };
    let schema = Schema::compile(declared.input_schema)?;
    let description = text::shorten(&description, KEPT_DESCRIPTION_CHARS).into();
    Ok(Tool {
        name,
        provider: Provider::Plugin(plugin),
        wording: Wording { description, schema: schema.text() },
        kind,
        capabilities,
        destructive,
        arguments: Box::new(schema),
    })
}

pub fn name_warning(name: &ToolName) -> Option<String> {
    (name.as_str().len() > PORTABLE_NAME_CHARS).then(|| {
        format!("Some AI apps drop a tool whose name is longer than {PORTABLE_NAME_CHARS} characters. A shorter one is safer.")
    })
}
