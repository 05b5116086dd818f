//! The params and results of a plugin's requests, and the notifications that it gets.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{RpcError, UnknownKeys, read_params_noting};
use crate::capability::{Capability, Mode};
use crate::ids::{CallId, ItemId, JobId, PluginId, QuestionId, ToolName};
use crate::job::{JobRequest, JobView};
use crate::json_text::JsonText;
use crate::overview::{DependencyView, PluginState};
use crate::question::ApprovalState;

/// Declares each method with the type of its params.
macro_rules! requests {
    ($($method:ident($params:ty),)*) => {
        /// A request of a plugin. The variant's name is its method.
        #[derive(Debug)]
        pub enum Request {
            $($method($params),)*
        }

        impl Request {
            pub const METHODS: &[&str] = &[$(stringify!($method)),*];

            pub fn read(
                method: &str,
                params: &Value,
                unknown: &mut UnknownKeys,
            ) -> Result<Self, RpcError> {
                match method {
                    $(stringify!($method) => {
                        read_params_noting(method, params, unknown).map(Self::$method)
                    })*
                    _ => Err(RpcError::method_not_found(method)),
                }
            }
        }
    };
}

requests! {
    ListCapabilities(NoParams),
    RegisterTool(RegisterTool),
    UnregisterTool(UnregisterTool),
    UnregisterAll(NoParams),
    GetStatus(NoParams),
    CheckPermission(CheckPermission),
    DeclareDependencies(DeclareDependencies),
    RequestApproval(RequestApproval),
    GetApproval(GetApproval),
    ReportProgress(ReportProgress),
    CompleteCall(CompleteCall),
    FailCall(FailCall),
    StartJob(StartJob),
    GetJob(GetJob),
    ListJobs(ListJobs),
    PauseJob(JobParams),
    ResumeJob(JobParams),
    CancelJob(JobParams),
}

#[derive(Debug, Clone, Deserialize)]
pub struct NoParams {}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RegisterTool {
    pub name: String,
    pub description: Option<String>,
    pub input_schema: Option<Value>,
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    pub capabilities: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Registered {
    pub name: ToolName,
    pub enabled: bool,
    pub awaiting_consent: bool,
    pub state: PluginState,
    pub capabilities: Vec<CapabilityMode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CapabilityMode {
    pub id: Capability,
    pub mode: Mode,
}

#[derive(Debug, Clone, Deserialize)]
pub struct UnregisterTool {
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub state: PluginState,
    pub can_run: bool,
    pub held: bool,
    pub suspend_reason: Option<String>,
    pub tools: Vec<ToolStatus>,
    pub capabilities: Vec<CapabilityMode>,
    pub dependencies: Vec<DependencyView>,
    /// Always true. A host without it ignores `dry_run`, `finally` and a step's options.
    pub adaptive_jobs: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ToolStatus {
    pub name: ToolName,
    pub mode: Mode,
    pub own: Option<Mode>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct CheckPermission {
    pub capability: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Permission {
    pub mode: Mode,
    pub enabled: bool,
    pub suspended: bool,
    pub state: PluginState,
}

#[derive(Debug, Clone, Deserialize)]
pub struct DeclareDependencies {
    pub tools: Vec<DependencySpec>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DependencySpec {
    pub tool: String,
    pub plugin: Option<String>,
    pub name: Option<String>,
    pub repo: Option<String>,
    pub min_version: Option<String>,
    /// For one of the plugin's own tools: the plugins that it cannot do without.
    pub helpers: Option<Vec<HelperSpec>>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct HelperSpec {
    pub plugin: PluginId,
    pub repo: String,
    /// Plugins that do as well.
    #[serde(default)]
    pub or: Vec<PluginId>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestApproval {
    pub call_id: CallId,
    pub capability: String,
    pub summary: String,
    /// How much the call is about to spend.
    pub amount: Option<u64>,
    /// `gil`, which is the default, or a currency's id or name.
    pub currency: Option<String>,
    /// The items that it is about to sell, trade or destroy.
    pub items: Option<Vec<ItemId>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub approval_id: QuestionId,
    pub state: ApprovalState,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GetApproval {
    pub approval_id: QuestionId,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReportProgress {
    pub call_id: CallId,
    pub text: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompleteCall {
    pub call_id: CallId,
    #[serde(default, deserialize_with = "JsonText::deserialize_parsed")]
    pub result: JsonText,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FailCall {
    pub call_id: CallId,
    pub message: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct StartJob {
    pub name: String,
    pub steps: Vec<JsonText>,
    pub finally: Option<Vec<JsonText>>,
    #[serde(alias = "dryRun")]
    pub dry_run: Option<bool>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, Value>,
}

impl StartJob {
    /// An unknown key is refused, so that a misspelt `dry_run` never starts the job.
    pub fn into_request(self) -> Result<JobRequest, crate::Refusal> {
        const KEYS: [&str; 4] = ["name", "steps", "finally", "dry_run"];
        if let Some((key, _)) = self.unknown.iter().find(|(_, value)| !value.is_null()) {
            let advice = match crate::text::nearest(key, KEYS) {
                Some(meant) => format!("Write \"{meant}\" in its place."),
                None => format!("It takes {}.", KEYS.join(", ")),
            };
            crate::refuse!("A job has no key {}. {advice}", crate::text::quoted(key));
        }
        let finally = self.finally.unwrap_or_default();
        Ok(JobRequest { name: self.name, steps: self.steps, finally, ..JobRequest::default() })
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct GetJob {
    pub id: JobId,
    /// Only the step with this id.
    pub step: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct ListJobs {
    /// Leaves out this many of the newest.
    pub offset: Option<usize>,
}

/// The params of `PauseJob`, `ResumeJob` and `CancelJob`.
#[derive(Debug, Clone, Deserialize)]
pub struct JobParams {
    pub id: JobId,
}

/// A notification to a plugin. The variant's name is its method.
#[derive(Debug, Clone, Serialize, strum::IntoStaticStr)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Notice {
    Cancel { call_id: CallId },
    Disposing {},
    StatusChanged { state: PluginState },
    ApprovalDecided(Approval),
    JobChanged { job: Box<JobView> },
    // About a message that has no reply to carry them. The game link gets these too.
    Warnings { warnings: Vec<String> },
}

impl Notice {
    pub fn method(&self) -> &'static str {
        self.into()
    }
}
