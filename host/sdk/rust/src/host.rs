use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::peer::Peer;
use crate::{
    Capability, Dependency, DryRun, Error, Job, JobPlan, JobState, Mode, Status, Step, Tool, lock,
};

/// The plugin's handle on xivmcp. It is cheap to clone and outlives every connection.
///
/// While there is no connection, the `until_` methods wait, and requests fail with
/// [`Error::Disconnected`].
#[derive(Debug, Clone)]
pub struct Host(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    tools: Mutex<Vec<Tool>>,
    /// Held while registering, so that a tool added during a reconnect is not missed.
    registering: tokio::sync::Mutex<()>,
    /// Signals each new connection, and each notification on it.
    peer: watch::Sender<Option<Peer>>,
}

#[derive(Deserialize)]
struct JobResponse {
    job: Job,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DryRunResponse {
    dry_run: DryRun,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JobsResponse {
    jobs: Vec<Job>,
    next_offset: Option<usize>,
}

#[derive(Deserialize)]
struct PermissionResponse {
    mode: Mode,
}

#[derive(Deserialize)]
struct RegisterResponse {
    warning: Option<String>,
}

impl Host {
    /// What the player has decided about this plugin.
    pub async fn status(&self) -> Result<Status, Error> {
        self.request("GetStatus", json!({})).await
    }

    /// The player's setting for a capability: [`Mode::Deny`] unless the plugin is enabled.
    pub async fn permission(&self, capability: Capability) -> Result<Mode, Error> {
        let asked = self.request("CheckPermission", json!({ "capability": capability }));
        asked.await.map(|PermissionResponse { mode }| mode)
    }

    /// Waits until the plugin is connected and has registered its tools.
    pub async fn until_connected(&self) {
        let _ = self.changes().wait_for(|peer| peer.as_ref().is_some_and(Peer::is_open)).await;
    }

    /// Waits until the player has enabled the plugin, so that it can start jobs.
    pub async fn until_enabled(&self) -> Result<Status, Error> {
        self.until("GetStatus", json!({}), |status: &Status| status.can_run).await
    }

    /// Offers one more tool, or replaces the one of that name.
    ///
    /// Prefer [`Plugin::tool`](crate::Plugin::tool): a new tool pauses the plugin until the player
    /// has agreed to it.
    pub async fn add_tool(&self, tool: Tool) -> Result<(), Error> {
        let _registering = self.0.registering.lock().await;
        let replaced = self.take_tool(&tool.name);
        self.insert_tool(tool.clone());
        let outcome = ignore_disconnected(async { register(&self.peer()?, &tool).await }.await);
        if outcome.is_err() {
            self.take_tool(&tool.name);
            lock(&self.0.tools).extend(replaced);
        }
        outcome
    }

    /// Withdraws a tool.
    pub async fn remove_tool(&self, name: &str) -> Result<(), Error> {
        let _registering = self.0.registering.lock().await;
        self.take_tool(name);
        let removed = self.request::<IgnoredAny>("UnregisterTool", json!({ "name": name })).await;
        ignore_disconnected(removed.map(drop))
    }

    /// Starts a job. The host checks it whole, and a refusal lists every problem.
    pub async fn start_job(&self, name: &str, steps: &[Step]) -> Result<Job, Error> {
        self.start_plan(&JobPlan::new(name, steps)).await
    }

    /// Like [`start_job`](Self::start_job), for a job with [`finally`](JobPlan::finally).
    pub async fn start_plan(&self, plan: &JobPlan) -> Result<Job, Error> {
        if !plan.is_plain() {
            self.require_adaptive_jobs().await?;
        }
        self.request("StartJob", json!(plan)).await.map(|JobResponse { job }| job)
    }

    /// Starts nothing, and says which steps would ask or be refused, and how often each can run.
    pub async fn dry_run(&self, plan: &JobPlan) -> Result<DryRun, Error> {
        self.require_adaptive_jobs().await?;
        let mut params = json!(plan);
        params["dry_run"] = true.into();
        self.request("StartJob", params).await.map(|DryRunResponse { dry_run }| dry_run)
    }

    /// One of this plugin's jobs, with its steps and log.
    pub async fn job(&self, id: &str) -> Result<Job, Error> {
        self.job_request("GetJob", id).await
    }

    /// The jobs that this plugin started.
    pub async fn jobs(&self) -> Result<Vec<Job>, Error> {
        let mut all: JobsResponse = self.request("ListJobs", json!({})).await?;
        while let Some(offset) = all.next_offset {
            let page: JobsResponse = self.request("ListJobs", json!({ "offset": offset })).await?;
            all.jobs.extend(page.jobs);
            all.next_offset = page.next_offset;
        }
        Ok(all.jobs)
    }

    /// Stops the running step safely, and holds the job.
    pub async fn pause_job(&self, id: &str) -> Result<Job, Error> {
        self.job_request("PauseJob", id).await
    }

    /// Goes on from the start of the stopped step. What the player paused, only they resume.
    pub async fn resume_job(&self, id: &str) -> Result<Job, Error> {
        self.job_request("ResumeJob", id).await
    }

    /// Ends the job for good.
    pub async fn cancel_job(&self, id: &str) -> Result<Job, Error> {
        self.job_request("CancelJob", id).await
    }

    /// Waits until the job has ended or needs somebody: it is neither queued nor running.
    pub async fn until_job_stops(&self, id: &str) -> Result<Job, Error> {
        let stopped =
            |it: &JobResponse| !matches!(it.job.state, JobState::Queued | JobState::Running);
        self.until("GetJob", json!({ "id": id }), stopped).await.map(|JobResponse { job }| job)
    }

    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    pub(crate) fn tool(&self, name: &str) -> Option<Tool> {
        lock(&self.0.tools).iter().find(|tool| tool.name == name).cloned()
    }

    pub(crate) fn insert_tool(&self, tool: Tool) {
        self.take_tool(&tool.name);
        lock(&self.0.tools).push(tool);
    }

    /// Registers everything on a new connection, and then opens it to requests.
    pub(crate) async fn register_all(&self, peer: &Peer, uses: &[Dependency]) -> Result<(), Error> {
        let _registering = self.0.registering.lock().await;
        let tools = lock(&self.0.tools).clone();
        for tool in &tools {
            register(peer, tool).await?;
        }
        peer.request::<IgnoredAny>("DeclareDependencies", &json!({ "tools": uses })).await?;
        self.0.peer.send_replace(Some(peer.clone()));
        Ok(())
    }

    /// Forgets the connection, and says whether registration on it had completed.
    pub(crate) fn disconnect(&self) -> bool {
        self.0.peer.send_replace(None).is_some()
    }

    pub(crate) fn changes(&self) -> watch::Receiver<Option<Peer>> {
        self.0.peer.subscribe()
    }

    pub(crate) fn wake_waiters(&self) {
        self.0.peer.send_modify(|_| ());
    }

    fn take_tool(&self, name: &str) -> Option<Tool> {
        lock(&self.0.tools).extract_if(.., |tool| tool.name == name).next()
    }

    fn peer(&self) -> Result<Peer, Error> {
        self.0.peer.borrow().clone().ok_or(Error::Disconnected)
    }

    async fn request<R: DeserializeOwned>(&self, method: &str, params: Value) -> Result<R, Error> {
        self.peer()?.request(method, &params).await
    }

    /// An older host ignores the keys that it does not know, and would run the steps regardless.
    async fn require_adaptive_jobs(&self) -> Result<(), Error> {
        let status: Value = self.request("GetStatus", json!({})).await?;
        if status["adaptiveJobs"] == true {
            return Ok(());
        }
        let too_old = "This xivmcp runs only plain lists of steps. The player can update it.";
        Err(Error::Refused(too_old.into()))
    }

    async fn job_request(&self, method: &str, id: &str) -> Result<Job, Error> {
        self.request(method, json!({ "id": id })).await.map(|JobResponse { job }| job)
    }

    /// Asks again after each notification and each reconnect, until the answer `is_final`.
    async fn until<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        is_final: impl Fn(&T) -> bool,
    ) -> Result<T, Error> {
        let mut changes = self.changes();
        loop {
            match async { self.peer()?.request_patiently(method, &params).await }.await {
                Ok(answer) if !is_final(&answer) => {}
                Err(Error::Disconnected) => {}
                outcome => return outcome,
            }
            changes.changed().await.map_err(|_| Error::Disconnected)?;
        }
    }
}

async fn register(peer: &Peer, tool: &Tool) -> Result<(), Error> {
    let RegisterResponse { warning } = peer.request("RegisterTool", tool).await?;
    if let Some(warning) = warning {
        tracing::warn!(tool = tool.name, "{warning}");
    }
    Ok(())
}

/// A change to the tools that found no connection is made by the next one.
fn ignore_disconnected(outcome: Result<(), Error>) -> Result<(), Error> {
    outcome.or_else(|error| if error == Error::Disconnected { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_host_that_stalls_fails_a_request_but_ends_no_long_wait() {
        let (host, (peer, _unread)) = (Host::new(), Peer::new());
        host.0.peer.send_replace(Some(peer));
        assert!(matches!(host.job("j1").await, Err(Error::Protocol(_))));
        let waiting = tokio::time::timeout(Duration::from_hours(1), host.until_job_stops("j1"));
        assert!(waiting.await.is_err());
    }
}
