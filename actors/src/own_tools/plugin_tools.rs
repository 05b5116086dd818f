//! The `plugin_tools` module, for AI apps that never refresh their list of tools.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::ListTools;
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::tool::{CALL_PLUGIN_TOOL, Module, OwnToolInfo, Tool, ToolKind, UsableIn};

use super::{OwnCall, OwnTool, ToolDefinition, ToolSpec, basic_info, define, page};
use crate::listing::listed;
use crate::port::Port;
use crate::schema;

const INFO: OwnToolInfo = basic_info(Module::PluginTools, UsableIn::NoJob);

pub(super) fn tools() -> Vec<ToolDefinition> {
    let spec = ToolSpec {
        name: CALL_PLUGIN_TOOL,
        description: "Calls a tool from list_plugin_tools that is missing from your own tool list. The player's rules apply as to a direct call.",
        kind: ToolKind::Defers,
        capabilities: Capabilities::empty(),
        info: INFO,
    };
    let schema = schema::of::<CallPluginTool>();
    vec![define::<ListPluginTools>(), ToolDefinition { spec, schema, methods: None }]
}

#[derive(Deserialize, JsonSchema)]
struct ListPluginTools {
    /// Part of a tool's name or description, or of its plugin's name.
    search: Option<String>,
    offset: Option<usize>,
}

impl OwnTool for ListPluginTools {
    const SPEC: ToolSpec = ToolSpec {
        name: "list_plugin_tools",
        description: "Lists the tools that enabled plugins offer right now, with their arguments. Use it when a tool seems missing, then call_plugin_tool.",
        kind: ToolKind::Reads,
        capabilities: Capabilities::empty(),
        info: INFO,
    };

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let mut tools = call.ports.gate.send(ListTools {}).await?.to_vec();
        tools.retain(|tool| {
            tool.plugin().is_some_and(|plugin| {
                let texts = [tool.name.as_str(), &tool.wording.description, plugin.as_str()];
                page::matches(self.search.as_deref(), &texts)
            })
        });
        let describe = |tool: &std::sync::Arc<Tool>| {
            let listed = listed(tool);
            json!({
                "name": listed.name,
                "plugin": tool.plugin(),
                "description": listed.description,
                "inputSchema": listed.input_schema,
                "readOnly": listed.read_only,
                "capabilities": tool.capabilities,
            })
        };
        let mut result = json!({});
        page::add(&mut result, "tools", tools.iter().map(describe), self.offset, &call);
        Ok(result)
    }
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only gives the schema; the gate reads the arguments")]
struct CallPluginTool {
    tool: String,
    /// The tool's arguments.
    args: Option<Map<String, Value>>,
}
