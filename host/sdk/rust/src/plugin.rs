use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::locate::Location;
use crate::peer::Peer;
use crate::secret::SecretSource;
use crate::session::Session;
use crate::{Dependency, Error, Host, Tool};

const API_VERSION: u32 = 2;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(2);
/// A refusal may pass: the host may not have noticed yet that this plugin's last process ended.
const REFUSALS_BEFORE_GIVING_UP: u32 = 4;

/// A plugin: who it is, what it offers, and where its host is.
#[must_use = "a plugin does nothing until it runs"]
pub struct Plugin {
    id: String,
    title: Option<String>,
    version: String,
    uses: Vec<Dependency>,
    location: Option<Location>,
    secret: Option<SecretSource>,
    host: Host,
}

impl Plugin {
    /// `id` is its internal name, such as `FarmHelper`. The player's decisions are stored under it.
    pub fn new(id: &str, version: &str) -> Self {
        Self {
            id: id.into(),
            title: None,
            version: version.into(),
            uses: Vec::new(),
            location: None,
            secret: None,
            host: Host::new(),
        }
    }

    /// The name that the player sees, such as `Farm Helper`.
    pub fn title(self, title: &str) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// Offers a tool.
    pub fn tool(self, tool: Tool) -> Self {
        self.host.insert_tool(tool);
        self
    }

    /// Declares a tool that its jobs use, so that the player sees what is missing. It allows nothing.
    pub fn uses(mut self, dependency: Dependency) -> Self {
        self.uses.push(dependency);
        self
    }

    /// Connects to the host that runs on this data folder, and to no other.
    pub fn data_dir(self, path: impl Into<PathBuf>) -> Self {
        Self { location: Some(Location::DataDir(path.into())), ..self }
    }

    /// Connects to this socket path or pipe name, and to no other.
    pub fn ipc(self, address: &str) -> Self {
        Self { location: Some(Location::Ipc(address.into())), ..self }
    }

    /// Keeps its secret in this file, which is made if need be.
    pub fn secret_file(self, path: impl Into<PathBuf>) -> Self {
        Self { secret: Some(SecretSource::File(path.into())), ..self }
    }

    /// Uses a secret that is kept elsewhere: 16 characters or more, the same at every start.
    pub fn secret(self, secret: &str) -> Self {
        Self { secret: Some(SecretSource::Given(secret.into())), ..self }
    }

    /// The handle for status and jobs. Take it before [`run`](Self::run).
    pub fn host(&self) -> Host {
        self.host.clone()
    }

    /// Connects, registers and serves calls, and does so again whenever the host comes back.
    /// Dropping the future disconnects, and cancels the calls.
    ///
    /// Unless told where, it looks at `XIVMCP_IPC` or `XIVMCP_DATA_DIR`, and without those in the
    /// data folders of `xivmcp demo`, `xivmcp serve` and the Dalamud plugin, in that order. Its
    /// secret is `XIVMCP_SECRET`, or one that it keeps under `xivmcp-plugins` in the user's local
    /// data folder. A host that starts the program sets these variables itself.
    ///
    /// Once a host has accepted the plugin, it reconnects only to that host's data folder.
    ///
    /// It returns only when waiting would not help: its secret cannot be kept, or the host refuses
    /// its name, secret or a tool from the start.
    pub async fn run(mut self) -> Error {
        let environment = Environment::read();
        let locations = self
            .location
            .take()
            .map_or_else(|| Location::defaults(&environment), |named| vec![named]);
        match self.hello(environment).await {
            Ok(hello) => self.stay_connected(&locations, &hello).await,
            Err(error) => error,
        }
    }

    async fn stay_connected(&self, mut locations: &[Location], hello: &Value) -> Error {
        let mut retry = FIRST_RETRY;
        let mut refusals = 0;
        let mut has_run = false;
        loop {
            if let Some((location, stream)) = connect(locations).await {
                // What began in the demo must not go on with the real character.
                let keep_to_it = || locations = std::slice::from_ref(location);
                let ended = self.serve(stream, hello, keep_to_it).await;
                if self.host.disconnect() {
                    retry = FIRST_RETRY;
                    has_run = true;
                }
                if ended != Error::Disconnected {
                    tracing::warn!(plugin = self.id, "{ended}");
                    refusals += 1;
                    if !has_run && refusals == REFUSALS_BEFORE_GIVING_UP {
                        return ended;
                    }
                }
            }
            tokio::time::sleep(retry).await;
            retry = SLOWEST_RETRY.min(retry * 2);
        }
    }

    async fn hello(&mut self, environment: Environment) -> Result<Value, Error> {
        let source = match (self.secret.take(), environment.secret) {
            (Some(source), _) => source,
            (None, Some(secret)) => {
                // The host made that secret for the name in its config.
                self.id = environment.plugin.unwrap_or_else(|| self.id.clone());
                SecretSource::Given(secret)
            }
            (None, None) => SecretSource::DefaultFile,
        };
        Ok(json!({
            "role": "plugin",
            "apiVersion": API_VERSION,
            "plugin": self.id,
            "name": self.title.as_ref().unwrap_or(&self.id),
            "version": self.version,
            "secret": source.secret(&self.id).await?,
        }))
    }

    /// Serves one connection, and says why it ended.
    async fn serve(&self, stream: Stream, hello: &Value, on_accepted: impl FnOnce()) -> Error {
        let (peer, lines) = Peer::new();
        let session = Session::new(self.host(), peer.clone()).run(stream, lines);
        let register = async {
            peer.request::<IgnoredAny>("Hello", hello).await?;
            on_accepted();
            self.host.register_all(&peer, &self.uses).await
        };
        // Joined, not raced: the last line that the session read may be the refusal.
        let session = async {
            session.await;
            Ok::<_, Error>(())
        };
        tokio::try_join!(register, session).err().unwrap_or(Error::Disconnected)
    }
}

async fn connect(locations: &[Location]) -> Option<(&Location, Stream)> {
    for location in locations {
        if let Some(stream) = location.connect().await {
            return Some((location, stream));
        }
    }
    None
}

/// Leaves out the secret.
impl fmt::Debug for Plugin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Plugin").field("id", &self.id).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn identity(mut plugin: Plugin) -> Value {
        let (name, secret) = (Some("Configured".into()), Some("from the host".into()));
        let environment = Environment { plugin: name, secret, ..Environment::default() };
        let hello = plugin.hello(environment).await.unwrap();
        json!([hello["plugin"], hello["secret"]])
    }

    #[tokio::test]
    async fn a_program_that_the_host_started_goes_by_the_hosts_name_unless_it_brings_a_secret() {
        let plugin = || Plugin::new("Own", "1");
        assert_eq!(identity(plugin()).await, json!(["Configured", "from the host"]));
        assert_eq!(identity(plugin().secret("its own")).await, json!(["Own", "its own"]));
    }

    #[cfg(unix)]
    #[tokio::test]
    async fn it_reconnects_only_where_its_hello_was_first_accepted() {
        use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
        use tokio::net::UnixListener;

        let folder = tempfile::tempdir().unwrap();
        let paths = ["preferred", "accepting"].map(|name| folder.path().join(name));
        let locations = paths.each_ref().map(|path| Location::Ipc(path.display().to_string()));
        let accepting = UnixListener::bind(&paths[1]).unwrap();
        let hosts = async {
            let mut link = BufReader::new(accepting.accept().await.unwrap().0);
            let mut line = String::new();
            link.read_line(&mut line).await.unwrap();
            let hello: Value = serde_json::from_str(&line).unwrap();
            let answer = json!({ "id": hello["id"], "result": {} });
            link.write_all(format!("{answer}\n").as_bytes()).await.unwrap();
            link.read_line(&mut line).await.unwrap();
            let preferred = UnixListener::bind(&paths[0]).unwrap();
            drop(link);
            tokio::select! {
                _ = preferred.accept() => panic!("it moved to another host"),
                _ = accepting.accept() => {}
            }
        };
        let (plugin, hello) = (Plugin::new("Probe", "1"), json!({}));
        tokio::select! {
            error = plugin.stay_connected(&locations, &hello) => panic!("{error}"),
            () = hosts => {}
        }
    }
}
