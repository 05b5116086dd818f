//! The ways in which the host is asked to stop.

use std::io::{self, Write};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use tokio::sync::oneshot;

/// Longer than all stages of a stop together.
const STOP_WITHIN: Duration = Duration::from_secs(30);

/// Ends the process if it has not ended in time, since the runtime waits for every write.
pub fn exit_if_stuck() {
    let watch = || {
        std::thread::sleep(STOP_WITHIN);
        let _ = writeln!(
            io::stderr(),
            "xivmcp: The disk does not answer, so the last changes may be lost. Check your settings after the next start."
        );
        std::process::exit(1);
    };
    if let Err(error) = std::thread::Builder::new().name("stop".into()).spawn(watch) {
        tracing::debug!(%error, "the stop has no time limit");
    }
}

/// Yields the name of each request. Those made from now on are not missed.
pub fn requests(at_end_of_input: bool) -> io::Result<LocalBoxStream<'static, &'static str>> {
    macro_rules! named {
        ($name:literal, $signal:expr) => {{
            let mut signal = $signal?;
            stream::poll_fn(move |context| signal.poll_recv(context)).map(|()| $name).boxed_local()
        }};
    }
    #[cfg(unix)]
    let mut requests = {
        use tokio::signal::unix::{SignalKind, signal};
        // Without a handler, a limit on file size would kill the host. With one, the write fails.
        drop(signal(SignalKind::from_raw(nix::libc::SIGXFSZ))?);
        vec![
            named!("Ctrl-C", signal(SignalKind::interrupt())),
            named!("SIGTERM", signal(SignalKind::terminate())),
        ]
    };
    #[cfg(windows)]
    let mut requests = {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
        vec![
            named!("Ctrl-C", ctrl_c()),
            named!("Ctrl-Break", ctrl_break()),
            named!("the console closed", ctrl_close()),
            named!("Windows shuts down", ctrl_shutdown()),
        ]
    };
    if at_end_of_input {
        requests.push(stream::once(end_of_input()?).map(|_| "the game closed").boxed_local());
    }
    Ok(stream::select_all(requests).boxed_local())
}

fn end_of_input() -> io::Result<oneshot::Receiver<()>> {
    let (ended, end) = oneshot::channel();
    // Not tokio's stdin: the runtime could not end while that waits for input.
    std::thread::Builder::new().name("stdin".into()).spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        let _ = ended.send(());
    })?;
    Ok(end)
}
