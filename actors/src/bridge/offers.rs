//! Keeps each bridge connected while its target is loaded and offers no tools itself.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{AbortHandle, JoinSet, spawn_blocking};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::Identity;
use xivmcp_messages::game::InstalledPlugin;
use xivmcp_messages::ids::PluginId;

use super::folder::Folder;
use super::session::Session;
use super::{Bridge, Ports, built_in};

/// How often the folder is looked at, while a game with plugins is linked.
const FOLDER_INTERVAL: Duration = Duration::from_secs(2);
/// Bad files must leave room for the window's other warnings.
const WARNINGS_SHOWN: usize = 8;

struct Offers {
    ports: Arc<Ports>,
    folder: Folder,
    /// Those that have been needed so far, by target.
    built_in: HashMap<&'static str, Arc<Bridge>>,
    connected: BTreeMap<PluginId, Connected>,
    sessions: JoinSet<()>,
}

struct Connected {
    identity: Identity,
    withdraw: CancellationToken,
    session: AbortHandle,
}

/// Runs until the host ends.
pub(crate) async fn offer_bridges(ports: Ports) {
    let mut game = ports.connection.game.state();
    let mut registrations = ports.connection.plugins.changes();
    let (folder, built_in, connected, sessions) = Default::default();
    let mut offers = Offers { ports: Arc::new(ports), folder, built_in, connected, sessions };
    let mut folder_due = Instant::now();
    loop {
        let installed = game.borrow().installed.clone();
        if !installed.is_empty() && folder_due <= Instant::now() {
            offers.read_folder().await;
            folder_due = Instant::now() + FOLDER_INTERVAL;
        }
        offers.update(&installed).await;
        tokio::select! {
            _ = async { game.wait_for(|game| game.installed != installed).await.is_ok() } => {}
            _ = registrations.changed() => {}
            Some(_) = offers.sessions.join_next() => {}
            () = sleep_until(folder_due), if !installed.is_empty() => {}
        }
    }
}

impl Offers {
    async fn read_folder(&mut self) {
        let (folder, data_dir) = (self.folder.clone(), self.ports.env.data_dir.clone());
        if let Ok(folder) = spawn_blocking(move || folder.refreshed(&data_dir)).await {
            self.folder = folder;
        }
    }

    async fn update(&mut self, installed: &[InstalledPlugin]) {
        let mut problems = self.folder.problems.clone();
        let mut wanted = self.wanted(installed);
        wanted.retain(|bridge| {
            let name = bridge.plugin.as_str();
            let is_taken = installed.iter().any(|it| it.plugin.eq_ignore_ascii_case(name));
            problems.extend(is_taken.then(|| {
                format!("An installed plugin is called {name}. Give the bridge another name.")
            }));
            !is_taken
        });
        self.connected.retain(|_, connected| !connected.session.is_finished());
        for (plugin, connected) in &self.connected {
            if !wanted.iter().any(|it| it.plugin == *plugin && it.identity() == connected.identity)
            {
                connected.withdraw.cancel();
            }
        }
        for bridge in wanted {
            // A changed file waits here until the calls of its earlier text have ended.
            if !self.connected.contains_key(&bridge.plugin)
                && let Err(why) = self.connect(&bridge).await
            {
                problems.push(format!("The bridge to {} is not offered. {why}", bridge.target));
            }
        }
        self.warn(problems);
    }

    fn wanted(&mut self, installed: &[InstalledPlugin]) -> Vec<Arc<Bridge>> {
        let is_loaded = |target: &str| {
            installed.iter().any(|it| it.loaded && it.plugin.eq_ignore_ascii_case(target))
        };
        for built_in in built_in::ALL.iter().filter(|it| is_loaded(it.target)) {
            if !self.built_in.contains_key(built_in.target) {
                self.built_in.extend(built_in.load().map(|it| (built_in.target, Arc::new(it))));
            }
        }
        let plugins = &self.ports.connection.plugins;
        let all = self.built_in.values().chain(&self.folder.bridges);
        all.filter(|it| is_loaded(it.target.as_str()) && !plugins.has_tools(&it.target))
            .cloned()
            .collect()
    }

    async fn connect(&mut self, bridge: &Arc<Bridge>) -> Result<(), Refusal> {
        let session = Session::open(self.ports.clone(), bridge.clone()).await?;
        let withdraw = CancellationToken::new();
        let session = self.sessions.spawn(session.serve(withdraw.clone()));
        let identity = bridge.identity();
        self.connected.insert(bridge.plugin.clone(), Connected { identity, withdraw, session });
        Ok(())
    }

    fn warn(&self, mut problems: Vec<String>) {
        if problems.len() > WARNINGS_SHOWN {
            let more = problems.drain(WARNINGS_SHOWN - 1..).count();
            problems.push(format!("{more} more bridges have a problem. Correct the others first."));
        }
        for slot in 0..WARNINGS_SHOWN {
            let topic = format!("bridge {slot}");
            match problems.get(slot) {
                Some(problem) => self.ports.env.warnings.warn(&topic, problem),
                None => self.ports.env.warnings.clear(&topic),
            }
        }
    }
}
