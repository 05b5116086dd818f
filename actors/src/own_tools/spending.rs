//! The `market` module's tools for spending approvals.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::{AskToSpend, ListSpending, RevokeSpending};
use xivmcp_messages::call::Stage;
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::player::SpendingTerms;
use xivmcp_messages::tool::{Module, OwnToolInfo, ToolKind, UsableIn};

use super::{OwnCall, OwnTool, ToolDefinition, ToolSpec, basic_info, define, page};
use crate::port::Port;

const INFO: OwnToolInfo = basic_info(Module::Market, UsableIn::AssistantJobs);

pub(super) fn tools() -> Vec<ToolDefinition> {
    vec![define::<RequestSpendingApproval>(), define::<ListApprovals>(), define::<RevokeApproval>()]
}

#[derive(Deserialize, JsonSchema)]
struct RequestSpendingApproval {
    /// gil, or a name from get_currencies.
    currency: String,
    amount: u64,
    minutes: u64,
    /// Only for these tools.
    tools: Option<Vec<String>>,
}

impl OwnTool for RequestSpendingApproval {
    const SPEC: ToolSpec = ToolSpec {
        name: "request_spending_approval",
        description: "Asks the player for a budget, so that calls which spend within it need not ask each time. Use it before many purchases or a long job. Overspending ends it and cancels the call. Needs a character logged in.",
        kind: ToolKind::Defers,
        capabilities: Capabilities::empty(),
        info: INFO,
    };

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let Self { currency, amount, minutes, tools } = self;
        let tools = tools.iter().flatten().map(|tool| tool.parse()).collect::<Result<_, _>>()?;
        let terms = SpendingTerms { currency, amount, minutes, tools };
        call.reporter.reached(Stage::AwaitingAnswer);
        let answer = call.ports.gate.send(AskToSpend { call: call.id, terms });
        Ok(json!({"approval": call.cancel.unless(answer).await???}))
    }
}

#[derive(Deserialize, JsonSchema)]
struct ListApprovals {
    offset: Option<usize>,
}

impl OwnTool for ListApprovals {
    const SPEC: ToolSpec = ToolSpec {
        name: "list_approvals",
        description: "Lists the spending approvals in force, with what each has spent.",
        kind: ToolKind::Reads,
        capabilities: Capabilities::empty(),
        info: INFO,
    };

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let approvals = call.ports.gate.send(ListSpending {}).await?;
        let (mut result, rows) = (json!({}), approvals.iter().map(|approval| json!(approval)));
        page::add(&mut result, "approvals", rows, self.offset, &call);
        Ok(result)
    }
}

#[derive(Deserialize, JsonSchema)]
struct RevokeApproval {
    id: String,
}

impl OwnTool for RevokeApproval {
    const SPEC: ToolSpec = ToolSpec {
        name: "revoke_approval",
        description: "Ends a spending approval from list_approvals that is no longer needed.",
        kind: ToolKind::Manages,
        capabilities: Capabilities::empty(),
        info: INFO,
    };

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        call.ports.gate.send(RevokeSpending { id: self.id.as_str().into() }).await??;
        Ok(json!({"revoked": self.id}))
    }
}
