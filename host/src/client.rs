//! How commands read from the running host.

use std::time::Duration;

use anyhow::{Context, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::data_dir::{DataDir, RunningHost, Secret};

/// An HTTP client for the host on this machine. A key never goes to a proxy or follows a redirect.
pub fn loopback() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(5))
        .build()
}

/// Reads the player's API. It cannot post: no command grants anything.
pub struct HostClient {
    pub host: RunningHost,
    key: Secret,
    http: reqwest::Client,
}

impl HostClient {
    /// Fails, saying how to start one, if no host runs on this folder.
    pub fn find(data_dir: &DataDir) -> anyhow::Result<Self> {
        let host = data_dir.running_host().ok_or_else(|| data_dir.no_host())?;
        Ok(Self { host, key: data_dir.player_key()?, http: loopback()? })
    }

    /// `path` is such as `/api/state`.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        let url = format!("{}{}", self.host.addresses.window_url, path.trim_start_matches('/'));
        let request = self.http.get(&url).bearer_auth(self.key.expose());
        let response =
            request.timeout(Duration::from_secs(10)).send().await.with_context(|| {
                format!(
                    "The host (process {}) does not answer, and may need a restart",
                    self.host.pid
                )
            })?;
        let status = response.status();
        if !status.is_success() {
            let body: Value = response.json().await.unwrap_or_default();
            bail!("{}", body["error"].as_str().map_or_else(|| status.to_string(), str::to_owned));
        }
        response.json().await.with_context(|| {
            format!("The host (version {}) answered in another shape", self.host.version)
        })
    }
}
