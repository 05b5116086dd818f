//! The practice market: a plain MCP server on stdin and stdout, which knows nothing of xivmcp.
//! The demo starts it as it would any entry under `servers`.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use super::VERSION;
use crate::config::{Endpoint, PrivateValues, Server};
use crate::practice::content::{ITEMS, find_item};

pub const PLUGIN: &str = "Market";
/// The subcommand that serves it.
pub const COMMAND: &str = "practice-market";
const GET_PRICE: &str = "getPrice";

/// Its entry, as `config.ron` would give it.
pub fn server() -> anyhow::Result<Server> {
    let command = vec![std::env::current_exe()?.display().to_string(), COMMAND.into()];
    let endpoint = Endpoint::Stdio { command, env: PrivateValues::default() };
    Ok(Server { read_only: vec!["get*".into()], ..Server::new(PLUGIN.parse()?, endpoint) })
}

/// Ends at the end of input.
pub async fn serve() -> anyhow::Result<()> {
    Market.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

struct Market;

impl ServerHandler for Market {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("practice-market", VERSION))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let schema = rmcp::model::object(json!({
            "type": "object",
            "properties": {"item": {"type": "string", "description": "Its name or id"}},
            "required": ["item"],
        }));
        let description = "An item's going price on the practice market: `price`, in gil for one.";
        Ok(ListToolsResult::with_all_items(vec![Tool::new(GET_PRICE, description, schema)]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if request.name != GET_PRICE {
            return Err(ErrorData::invalid_params(format!("The only tool is {GET_PRICE}."), None));
        }
        let item = request.arguments.as_ref().and_then(|args| args.get("item")?.as_str());
        let result = match find_item(ITEMS, item.unwrap_or_default()) {
            Ok(item) => CallToolResult::structured(json!({"item": item.name, "price": item.price})),
            Err(refusal) => CallToolResult::error(vec![ContentBlock::text(refusal.to_string())]),
        };
        Ok(result.into())
    }
}
