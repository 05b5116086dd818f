//! A server's list of tools, and the registrations that it comes to.

use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams};
use rmcp::{Peer, RoleClient};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use xivmcp_messages::capability::Capability;
use xivmcp_messages::limits::{MESSAGE_BYTES, TOOLS_PER_PLUGIN};
use xivmcp_messages::text::{plain, quoted};

use super::client::{self, Failure};
use super::names;
use crate::config::Server;

pub const TOOLS_NOTE: &str = "tools";

/// Reading stops past any of these. There is room for tools that turn out to be unfit.
const MAX_PAGES: usize = TOOLS_PER_PLUGIN;
const MAX_TOOLS: usize = 2 * TOOLS_PER_PLUGIN;
const MAX_BYTES: usize = 8 * MESSAGE_BYTES;

pub type Fingerprint = [u8; 32];

#[derive(Default)]
pub struct Listing {
    tools: Vec<Value>,
    is_cut: bool,
}

/// One tool, as the plugin registers it.
pub struct Offer {
    pub name: String,
    /// The server's name for it.
    pub original: String,
    /// The params of `RegisterTool`.
    pub registration: Value,
}

pub async fn read(peer: &Peer<RoleClient>) -> Result<Listing, Failure> {
    let mut listing = Listing::default();
    let (mut cursors, mut bytes) = (Vec::<String>::new(), 0);
    while !listing.is_cut {
        let params = PaginatedRequestParams::default().with_cursor(cursors.last().cloned());
        let request = ClientRequest::ListToolsRequest(ListToolsRequest::with_param(params));
        let mut page = client::request(peer, request).await?;
        bytes += page.to_string().len();
        let Some(Value::Array(tools)) = page.get_mut("tools").map(Value::take) else {
            return Err(Failure::Error("tools/list gave no list of tools".into()));
        };
        listing.tools.extend(tools);
        let next = page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty());
        listing.is_cut = listing.tools.len() > MAX_TOOLS;
        let Some(next) = next.map(str::to_owned) else { break };
        listing.is_cut |=
            cursors.len() == MAX_PAGES || bytes > MAX_BYTES || cursors.contains(&next);
        cursors.push(next);
    }
    listing.tools.truncate(MAX_TOOLS);
    Ok(listing)
}

impl Listing {
    /// Tells whether a later listing differs, without keeping this one.
    pub fn fingerprint(&self) -> Fingerprint {
        Sha256::digest(json!([self.tools, self.is_cut]).to_string()).into()
    }

    /// The tools in the server's order, and what is wrong with the list.
    pub fn offers(&self, server: &Server) -> (Vec<Offer>, Vec<String>) {
        let mut problems = Vec::new();
        if self.is_cut {
            problems.push(
                "Its list of tools is too long or has no end. The rest is not offered.".into(),
            );
        } else if self.tools.is_empty() {
            problems.push("It lists no tools.".into());
        }
        let originals: Vec<_> =
            self.tools.iter().filter_map(|tool| tool["name"].as_str()).collect();
        problems.extend(server.unused_patterns(&originals).into_iter().map(|pattern| {
            format!("{} in config.ron matches none of its tools. Patterns go by the server's own names, and letter case counts.", quoted(pattern))
        }));
        let mut unclaimed = names::offered(&server.plugin, &originals);
        let mut offers = Vec::new();
        for tool in &self.tools {
            let Some(original) = tool["name"].as_str() else {
                problems.push("A tool without a name is not offered.".into());
                continue;
            };
            match unclaimed.remove(original) {
                Some(name) => offers.push(offer(server, name, original, tool)),
                None => problems
                    .push(format!("A second tool named {} is not offered.", quoted(original))),
            }
        }
        (offers, problems)
    }
}

/// The config says what the tool may do. The server's hints are not looked at.
fn offer(server: &Server, name: String, original: &str, tool: &Value) -> Offer {
    let capabilities = server.capabilities_of(original);
    let mut words = ["description", "title"].iter().filter_map(|field| tool[field].as_str());
    let description = words.find(|words| !plain(words).trim().is_empty());
    let fallback = format!("The server gives no description of its tool {}.", quoted(original));
    let registration = json!({
        "name": name,
        "description": description.unwrap_or(&fallback),
        "inputSchema": tool["inputSchema"],
        "readOnly": capabilities.is_empty(),
        "capabilities": capabilities.iter().map(Capability::id).collect::<Vec<_>>(),
    });
    Offer { name, original: original.to_owned(), registration }
}
