//! The `plugin_tools` module, for AI apps that never refresh their list of tools.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::ListTools;
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::tool::{Conduct, Module, OwnTraits, StepOf, Tool};

use super::{Entry, OwnCall, OwnTool, Spec, entry, typed};
use crate::call::listing::listed;
use crate::schema;

pub(crate) const CALL_PLUGIN_TOOL: &str = "call_plugin_tool";

const TRAITS: OwnTraits = OwnTraits {
    module: Module::PluginTools,
    step_of: StepOf::Nobody,
    sometimes: Capabilities::empty(),
    helpers: &[],
};

pub(super) fn tools() -> Vec<Entry> {
    let spec = Spec {
        name: CALL_PLUGIN_TOOL,
        description: "Calls a tool from list_plugin_tools that is missing from your own tool list. The player's rules apply as to a direct call.",
        conduct: Conduct::Defers,
        capabilities: Capabilities::empty(),
        traits: TRAITS,
    };
    vec![entry::<ListPluginTools>(), Entry { spec, schema: schema::of::<Forwarded>(), code: None }]
}

#[derive(Deserialize, JsonSchema)]
struct ListPluginTools {}

impl OwnTool for ListPluginTools {
    const SPEC: Spec = Spec {
        name: "list_plugin_tools",
        description: "Lists the tools that enabled plugins offer right now, with their arguments. Use it when a tool seems missing, then call_plugin_tool.",
        conduct: Conduct::Reads,
        capabilities: Capabilities::empty(),
        traits: TRAITS,
    };

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let tools = call.services.gate.send(ListTools {}).await?;
        let describe = |tool: &std::sync::Arc<Tool>| {
            let (plugin, listed) = (tool.plugin()?, listed(tool));
            Some(json!({
                "name": listed.name,
                "plugin": plugin,
                "description": listed.description,
                "inputSchema": listed.input_schema,
                "readOnly": listed.read_only,
                "capabilities": tool.capabilities,
            }))
        };
        Ok(json!({"tools": tools.iter().filter_map(describe).collect::<Vec<_>>()}))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Forwarded {
    tool: String,
    /// The tool's arguments.
    args: Option<Map<String, Value>>,
}

/// The tool and the arguments that a call of `call_plugin_tool` carries.
pub(crate) fn forwarded(forwarder: &Tool, args: Value) -> Result<(String, Value), Refusal> {
    let Forwarded { tool, args } =
        typed(CALL_PLUGIN_TOOL, &forwarder.arguments.accept(args)?.into())?;
    Ok((tool, args.unwrap_or_default().into()))
}
