//! One run of a program, together with everything that it starts.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{self as wrap, ChildWrapper, CommandWrap};
use tokio::process::ChildStdin;
use tokio::time::timeout;

use super::output;
use crate::config::Program;
use crate::data_dir::Secret;

/// Time to exit after `Disposing` and the end of stdin, then after SIGTERM where there is one.
const AFTER_REQUEST: Duration = Duration::from_millis(500);
const AFTER_SIGNAL: Duration = Duration::from_millis(2500);
pub const LONGEST_STOP: Duration = Duration::from_secs(4);

/// What a program is started with.
pub struct LaunchSpec {
    pub program: Program,
    /// The config file's folder.
    pub folder: PathBuf,
    pub ipc: String,
    pub secret: Secret,
}

/// Dropping it kills the program and its children.
pub struct Process {
    group: Box<dyn ChildWrapper>,
    stdin: Option<ChildStdin>,
}

impl Process {
    pub fn start(launch: &LaunchSpec) -> io::Result<Self> {
        let LaunchSpec { program: Program { plugin, command }, folder, ipc, secret } = launch;
        let (name, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = CommandWrap::with_new(locate(name, folder), |command| {
            command.args(arguments).current_dir(folder);
            command.env("XIVMCP_IPC", ipc).env("XIVMCP_PLUGIN", plugin.as_str());
            command.env("XIVMCP_SECRET", secret.expose());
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
        output::trace(group.stdout().take(), "stdout", plugin, secret);
        output::trace(group.stderr().take(), "stderr", plugin, secret);
        Ok(Self { stdin: group.stdin().take(), group })
    }

    /// Waits for the program itself, not its children, and says how it ended.
    pub async fn ended(&mut self) -> String {
        match self.group.inner_mut().wait().await {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        }
    }

    pub async fn stop(mut self) {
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
