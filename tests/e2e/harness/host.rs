//! Starting, stopping and killing the host.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::within;

/// The binary under test. Give it a `--data-dir`, or it uses the real one.
pub fn xivmcp() -> Command {
    xivmcp_through(&[])
}

fn xivmcp_through(wrapper: &[&str]) -> Command {
    let words = [wrapper, &[env!("CARGO_BIN_EXE_xivmcp")]].concat();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).env_remove("RUST_LOG").stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// A host that has yet to start. Its data folder exists, so that a test can put files there.
pub struct Launch {
    /// Holds the data folder and the host's stderr.
    pub root: TempDir,
    pub data_dir: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// A command that becomes the host, such as `["nice"]`.
    pub wrapper: Vec<&'static str>,
}

impl Launch {
    /// `args` is the subcommand and its flags, without `--data-dir`, `--port` and `--json`.
    pub fn new(args: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let data_dir = root.path().join("data");
        fs::create_dir(&data_dir).unwrap();
        Self {
            root,
            data_dir,
            args: args.iter().map(|&arg| arg.into()).collect(),
            env: Vec::new(),
            wrapper: Vec::new(),
        }
    }

    pub fn config(self, ron: &str) -> Self {
        fs::write(self.data_dir.join("config.ron"), ron).unwrap();
        self
    }

    /// The host obeys permission bits, even as root. Needs `setpriv` (util-linux).
    #[cfg(target_os = "linux")]
    pub fn unprivileged(mut self) -> Self {
        if nix::unistd::geteuid().is_root() {
            self.wrapper = vec![
                "setpriv",
                "--bounding-set=-dac_override,-dac_read_search",
                "--inh-caps=-dac_override,-dac_read_search",
            ];
        }
        self
    }

    /// Another command on this data folder, such as `["audit", "verify"]`.
    pub fn command(&self, args: &[impl AsRef<std::ffi::OsStr>]) -> Command {
        let mut command = xivmcp_through(&self.wrapper);
        command.args(args).arg("--data-dir").arg(&self.data_dir).envs(self.env.iter().cloned());
        command
    }

    pub async fn start(self) -> Host {
        let started = self.try_start().await;
        started.unwrap_or_else(|launch| panic!("the host did not start: {}", launch.stderr()))
    }

    pub async fn try_start(self) -> Result<Host, Self> {
        let log = File::options().create(true).append(true).open(self.root.path().join("stderr"));
        let mut command = self.command(&self.args);
        command.args(["--port", "0", "--json"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(log.unwrap()).spawn().unwrap();
        let mut stdout = BufReader::new(process.stdout.as_mut().unwrap()).lines();
        let line = within("the ready line", stdout.next_line()).await.unwrap();
        let Some(line) = line else {
            within("the host's end", process.wait()).await.unwrap();
            return Err(self);
        };
        let ready: Value = serde_json::from_str(&line).unwrap();
        let address = |name: &str| ready[name].as_str().unwrap().to_owned();
        Ok(Host {
            mcp_url: address("mcpUrl"),
            window_url: address("windowUrl"),
            ipc: address("ipc"),
            http: xivmcp::client::loopback().unwrap(),
            ready,
            process,
            launch: self,
        })
    }

    /// What the host has written to stderr, in all its runs.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.root.path().join("stderr")).unwrap()).into_owned()
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        if std::thread::panicking() && self.root.path().join("stderr").exists() {
            eprintln!("The host's stderr:\n{}", self.stderr());
        }
    }
}

/// A running host. Dropping it kills the process and removes its folder.
pub struct Host {
    pub mcp_url: String,
    pub window_url: String,
    pub ipc: String,
    pub ready: Value,
    pub http: reqwest::Client,
    pub process: Child,
    pub launch: Launch,
}

impl Host {
    pub async fn start() -> Self {
        Launch::new(&["serve"]).start().await
    }

    pub async fn with_config(ron: &str) -> Self {
        Launch::new(&["serve"]).config(ron).start().await
    }

    pub fn data_dir(&self) -> &Path {
        &self.launch.data_dir
    }

    pub fn token(&self) -> String {
        self.read("assistant.token").trim().to_owned()
    }

    pub fn player_key(&self) -> String {
        self.read("player.key").trim().to_owned()
    }

    /// The whole lines of `audit.jsonl`, oldest first.
    pub fn audit(&self) -> Vec<Value> {
        let log = self.read("audit.jsonl");
        let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.data_dir().join(file))
            .unwrap()
            .trim_start_matches('\u{feff}')
            .into()
    }

    /// Runs another command on this host's data folder, to its end.
    pub async fn cli(&self, args: &[&str]) -> Output {
        within("the command", self.launch.command(args).output()).await.unwrap()
    }

    /// `kill -9`. Start what it returns for a restart, which has a new port and the same `ipc`.
    pub async fn kill(mut self) -> Launch {
        self.process.kill().await.unwrap();
        self.launch
    }

    #[cfg(unix)]
    pub async fn signal(self, signal: nix::sys::signal::Signal) -> (ExitStatus, Launch) {
        let pid = nix::unistd::Pid::from_raw(self.process.id().unwrap().cast_signed());
        nix::sys::signal::kill(pid, signal).unwrap();
        self.ended().await
    }

    /// Closes the host's stdin, and waits for it to end.
    pub async fn ended(mut self) -> (ExitStatus, Launch) {
        (within("the host's end", self.process.wait()).await.unwrap(), self.launch)
    }
}
