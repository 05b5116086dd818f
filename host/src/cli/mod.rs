//! The command line. Each subcommand is a file with an `Args` that has a `run`.

mod audit;
mod call;
mod check;
mod completions;
mod config;
mod connect;
mod demo;
mod doctor;
mod jobs;
mod practice_market;
mod report;
mod serve;
pub(crate) mod show;
mod state;
mod status;
mod stdio;
mod trace;
mod window;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{ExitCode, Termination};

use clap::Parser;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use xivmcp_messages::text;

use crate::data_dir::DataDir;

/// Declares the subcommands. The doc comment on each `Args` is its help.
macro_rules! commands {
    ($($name:ident($args:ty),)*) => {
        #[derive(clap::Subcommand)]
        enum Command {
            $($name($args),)*
        }

        impl Command {
            fn run(self, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
                match self {
                    $(Self::$name(args) => args.run(data_dir).map(Termination::report),)*
                }
            }
        }
    };
}

commands! {
    Serve(serve::Args),
    Demo(demo::Args),
    Stdio(stdio::Args),
    Connect(connect::Args),
    Window(window::Args),
    Call(call::Args),
    Check(check::Args),
    Status(status::Args),
    Jobs(jobs::Args),
    Report(report::Args),
    Audit(audit::Args),
    Trace(trace::Args),
    Doctor(doctor::Args),
    Config(config::Args),
    PracticeMarket(practice_market::Args),
    Completions(completions::Args),
}

#[derive(Parser)]
#[command(name = "xivmcp", version, about)]
pub struct Cli {
    /// The folder with the keys, decisions, jobs and logs [default: the local data folder]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

pub fn main() -> ExitCode {
    let Cli { data_dir, command } = Cli::parse();
    match DataDir::choose(data_dir).and_then(|data_dir| command.run(&data_dir)) {
        Ok(code) => code,
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "xivmcp: {}", text::line(&format!("{error:#}"), 2000));
            ExitCode::FAILURE
        }
    }
}

/// Whether stdout was closed early, as in `xivmcp audit | head`.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Runs a command's async part on this thread, inside an actix system.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    // The runtime polls its outermost future whenever any task wakes. This passes on only its own.
    let mut alone = FuturesUnordered::from_iter([work]);
    actix::System::new().block_on(alone.select_next_some())
}
