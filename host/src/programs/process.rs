//! One run of a program, together with everything that it starts.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{self as wrap, ChildWrapper, CommandWrap};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::text;

use super::{Ended, Redactor, output};

/// Time to exit after `Disposing` and the end of stdin, then after SIGTERM where there is one.
const AFTER_REQUEST: Duration = Duration::from_millis(500);
const AFTER_SIGNAL: Duration = Duration::from_millis(2500);
pub const LONGEST_STOP: Duration = Duration::from_secs(4);
const LINES_ON_CARD: usize = 3;
const LINE_CHARS_ON_CARD: usize = 200;

/// What a program is started with.
pub struct LaunchSpec<'a> {
    pub plugin: &'a PluginId,
    pub command: &'a [String],
    /// The config file's folder.
    pub folder: &'a Path,
    pub env: Vec<(&'a str, &'a str)>,
    pub redactor: &'a Redactor,
}

/// Dropping it kills the program and its children.
pub struct Process {
    group: Box<dyn ChildWrapper>,
    stdin: Option<ChildStdin>,
    stderr: JoinHandle<Vec<String>>,
}

impl Process {
    /// Its stderr goes to the trace. Its stdout is the caller's to read.
    pub fn start(launch: LaunchSpec) -> Result<Self, Ended> {
        Self::spawn(launch).map_err(|error| {
            Ended::died(format!("could not be started ({error}); check its command in config.ron"))
        })
    }

    pub fn spawn(launch: LaunchSpec) -> io::Result<Self> {
        let LaunchSpec { plugin, command, folder, env, redactor } = launch;
        let (name, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = CommandWrap::with_new(locate(name, folder), |command| {
            // What the host itself was given under these names is not passed on.
            for (name, _) in std::env::vars_os() {
                if name.as_encoded_bytes().starts_with(b"XIVMCP_") {
                    command.env_remove(name);
                }
            }
            command.args(arguments).current_dir(folder).envs(env);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        // With a job object, this also ends the program when the host is killed.
        command.wrap(wrap::KillOnDrop);
        #[cfg(windows)]
        command
            .wrap(wrap::CreationFlags(windows_sys::Win32::System::Threading::CREATE_NO_WINDOW))
            .wrap(wrap::JobObject);
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(target_os = "linux")]
        command.wrap(wrap::PropagateThreadDeath::new(nix::libc::SIGKILL)?);

        let mut group = command.spawn()?;
        tracing::info!(%plugin, pid = group.id(), "its program was started");
        let stderr = output::trace(group.stderr().take(), "stderr", plugin, redactor);
        Ok(Self { stdin: group.stdin().take(), stderr, group })
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.stdin.take()
    }

    pub fn take_stdout(&mut self) -> Option<ChildStdout> {
        self.group.stdout().take()
    }

    /// Waits for the program itself, not its children, and says how it ended.
    pub async fn ended(&mut self) -> Ended {
        Ended::died(format!("ended ({})", self.exit_status().await))
    }

    /// The same, with the system's words alone.
    pub async fn exit_status(&mut self) -> String {
        let status = self.group.inner_mut().wait().await;
        status.map_or_else(|error| error.to_string(), |status| status.to_string())
    }

    /// Kills what is left of it, and gives the last lines that it wrote to stderr.
    pub async fn last_lines(mut self) -> Vec<String> {
        let _ = self.group.start_kill();
        timeout(AFTER_REQUEST, &mut self.stderr).await.ok().and_then(Result::ok).unwrap_or_default()
    }

    /// The same, cut to fit a card.
    pub async fn last_output(self) -> Option<String> {
        let lines = self.last_lines().await;
        let shown = &lines[lines.len().saturating_sub(LINES_ON_CARD)..];
        let shown: Vec<_> = shown.iter().map(|line| text::line(line, LINE_CHARS_ON_CARD)).collect();
        (!shown.is_empty()).then(|| shown.join(" / "))
    }

    pub async fn stop(&mut self) {
        self.stdin = None;
        if timeout(AFTER_REQUEST, self.ended()).await.is_ok() {
            return;
        }
        #[cfg(unix)]
        let _ = self.group.signal(nix::libc::SIGTERM);
        if timeout(AFTER_SIGNAL, self.ended()).await.is_err() {
            tracing::warn!(
                pid = self.group.id(),
                "a program did not stop when asked, and is killed"
            );
            let _ = self.group.start_kill();
            self.ended().await;
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This fails when nothing of it is left.
        let _ = self.group.start_kill();
    }
}

/// A bare name is looked for on PATH, unless the config's folder has a file of that name.
fn locate(name: &str, folder: &Path) -> PathBuf {
    let beside = folder.join(name);
    let is_path = Path::new(name).components().count() > 1;
    if is_path || beside.is_file() { beside } else { name.into() }
}
