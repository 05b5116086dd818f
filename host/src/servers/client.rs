//! rmcp's client for one server: its handshake, its refusals, and the ways in which it fails.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{
    ClientCapabilities, ClientConfig, ClientRequest, ClientResult, ErrorCode, Implementation,
    ProtocolVersion, ServerNotification, ServerRequest,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    RequestContext, RunningService,
};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, Transport};
use rmcp::{ErrorData, Peer, RoleClient, Service, ServiceError};
use serde_json::Value;
use xivmcp_messages::limits::{CALLS_PER_PLUGIN, MESSAGE_BYTES};
use xivmcp_messages::text;

use super::Card;
use super::transport::{GuardedTransport, Signals};
use crate::config::PrivateValues;

/// How a connection begins.
#[derive(Clone, Copy)]
pub enum Era {
    /// Up to 2025-11-25.
    Initialize,
    /// From 2026-07-28.
    Discover,
}

/// Dropping it closes the connection.
pub struct Client {
    pub peer: Peer<RoleClient>,
    pub signals: Arc<Signals>,
    _service: RunningService<RoleClient, Declining>,
}

/// Why a request failed, or a connection ended. The texts may be the server's words.
#[derive(Debug)]
pub enum Failure {
    Closed,
    Unreachable,
    Unauthorized,
    TooLarge,
    Silent(Duration),
    Handshake(String),
    /// It answered with a JSON-RPC error.
    Error(String),
    Transport(String),
    /// The host refused or closed its connection as a plugin.
    Dismissed(String),
}

impl Failure {
    /// What the server did, in the host's words alone, and then what it said.
    pub fn words(&self) -> (String, Option<&str>) {
        let (how, detail) = match self {
            Self::Closed => ("closed the connection".into(), None),
            Self::Unreachable => ("cannot be reached".into(), None),
            Self::Unauthorized => ("refuses access".into(), None),
            Self::TooLarge => {
                (format!("sent an answer over the limit of {}", text::size(MESSAGE_BYTES)), None)
            }
            Self::Silent(time) => (format!("did not answer in {}", text::duration(*time)), None),
            Self::Handshake(why) => ("made no MCP handshake".into(), Some(why)),
            Self::Error(why) => ("answered with an error".into(), Some(why)),
            Self::Transport(why) | Self::Dismissed(why) => ("broke off".into(), Some(why)),
        };
        (how, detail.map(String::as_str))
    }

    fn of_transport(error: &DynamicTransportError) -> Self {
        match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
            Some(
                StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_),
            ) => Self::Unauthorized,
            Some(StreamableHttpError::Client(error)) if error.is_connect() => Self::Unreachable,
            Some(StreamableHttpError::ResponseBodyTooLarge { .. }) => Self::TooLarge,
            _ => Self::Transport(error.error.to_string()),
        }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::Error(error.message.into()),
            ServiceError::TransportClosed => Self::Closed,
            ServiceError::TransportSend(error) => Self::of_transport(&error),
            ServiceError::ResponseTooLarge { .. } => Self::TooLarge,
            other => Self::Transport(other.to_string()),
        }
    }
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::ConnectionClosed(_) => Self::Closed,
            ClientInitializeError::JsonRpcError(error) => Self::Handshake(error.message.into()),
            ClientInitializeError::TransportError { error, .. } => match Self::of_transport(&error)
            {
                _ if error.error.is::<std::io::Error>() => Self::Closed,
                Self::Transport(why) => Self::Handshake(why),
                other => other,
            },
            other => Self::Handshake(other.to_string()),
        }
    }
}

pub fn http(
    url: &Url,
    headers: &PrivateValues,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, Failure> {
    let build = || -> Result<_, Box<dyn Error>> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            // Every call can be a request of its own, beside the listing and the subscription.
            .max_concurrent_requests(2 * CALLS_PER_PLUGIN + 2)
            .max_json_response_size(MESSAGE_BYTES)
            .max_sse_event_size(MESSAGE_BYTES)
            .reinit_on_expired_session(true);
        for (name, value) in &headers.0 {
            let mut value = HeaderValue::try_from(value)?;
            value.set_sensitive(true);
            config.custom_headers.insert(HeaderName::try_from(name)?, value);
        }
        Ok(StreamableHttpClientTransport::with_client(crate::client::loopback()?, config))
    };
    build().map_err(|error| Failure::Transport(error.to_string()))
}

pub async fn connect(
    transport: impl Transport<RoleClient> + 'static,
    era: Era,
    card: Card,
) -> Result<Client, Failure> {
    let lifecycle = match era {
        Era::Initialize => ClientLifecycleMode::Initialize,
        Era::Discover => {
            ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] }
        }
    };
    let (transport, signals) = GuardedTransport::new(transport, card);
    let service = Declining.serve_with_lifecycle(transport, lifecycle).await?;
    Ok(Client { peer: service.peer().clone(), signals, _service: service })
}

/// The result as JSON. rmcp's typed results would lose a whole answer to one odd part of it.
pub async fn request(peer: &Peer<RoleClient>, request: ClientRequest) -> Result<Value, Failure> {
    Ok(serde_json::json!(peer.send_request(request).await?))
}

/// A client that does nothing for its server: no sampling, no elicitation and no roots.
struct Declining;

impl Service<RoleClient> for Declining {
    async fn handle_request(
        &self,
        request: ServerRequest,
        _: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        if let ServerRequest::PingRequest(_) = request {
            return Ok(ClientResult::empty(()));
        }
        let why = "xivmcp declines sampling, elicitation and roots.";
        Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, why, None))
    }

    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        let xivmcp = Implementation::new("xivmcp", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), xivmcp)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }
}
