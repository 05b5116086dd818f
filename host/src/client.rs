//! How commands read from the running host.

use std::time::Duration;

use anyhow::{Context, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::data_dir::{DataDir, RunningHost};

/// How long the host has to answer.
const ANSWER_DEADLINE: Duration = Duration::from_secs(10);

/// A host holds the data folder, and is silent.
#[derive(Debug, thiserror::Error)]
#[error("The host (process {0}) does not answer, and may need a restart")]
pub struct NoAnswer(pub u32);

/// An HTTP client for the host on this machine. A key never goes to a proxy or follows a redirect.
pub fn loopback() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(5))
        .build()
}

/// Reads `path` of the player's API, such as `api/state`. There is no post: no command grants anything.
pub async fn get<T: DeserializeOwned>(
    data_dir: &DataDir,
    path: &str,
) -> anyhow::Result<(RunningHost, T)> {
    let host = data_dir.require_host()?;
    let request = loopback()?
        .get(format!("{}{path}", host.addresses.window_url))
        .bearer_auth(data_dir.player_key()?.expose())
        .timeout(ANSWER_DEADLINE);
    let response = request.send().await.context(NoAnswer(host.pid))?;
    let status = response.status();
    if !status.is_success() {
        let body: Value = response.json().await.unwrap_or_default();
        bail!("{}", body["error"].as_str().map_or_else(|| status.to_string(), str::to_owned));
    }
    let unreadable = || format!("The host (version {}) answered in another shape", host.version);
    let answer = response.json().await.with_context(unreadable)?;
    Ok((host, answer))
}
