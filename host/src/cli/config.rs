use std::io::{self, Write};
use std::path::PathBuf;

use xivmcp_actors::bridge;

use crate::config::{Config, FILE_NAME};
use crate::data_dir::DataDir;

/// Check config.ron, or a bridge
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the settings in force, or the error with its line and column
    Check {
        /// The config or the bridge to check [default: the running host's, or config.ron in the data folder]
        file: Option<PathBuf>,
    },
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        let Command::Check { file } = self.command;
        if let Some(file) = file.as_deref().filter(|file| bridge::is_bridge_file(file)) {
            return Ok(writeln!(io::stdout(), "{}", bridge::check_file(file)?.join("\n"))?);
        }
        let file = file.or_else(|| data_dir.running_config());
        let config = Config::load(file.as_deref(), data_dir.path())?;
        let origin = match &config.file {
            Some(file) => format!("From {}", file.display()),
            None => format!("The defaults: {} holds no {FILE_NAME}", data_dir.path().display()),
        };
        writeln!(io::stdout(), "// {origin}\n{config}")?;
        let Some((last, others)) = config.refused.split_last() else { return Ok(()) };
        for refusal in others {
            writeln!(io::stderr(), "xivmcp: {refusal}")?;
        }
        Err(last.clone().into())
    }
}
