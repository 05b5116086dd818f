use std::io::{self, Write};

use clap::CommandFactory;

use super::Cli;
use crate::data_dir::DataDir;

/// Print the script that makes a shell complete xivmcp's commands
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self, _: &DataDir) -> anyhow::Result<()> {
        // The generator panics if its writer fails, as a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "xivmcp", &mut script);
        io::stdout().write_all(&script)?;
        Ok(())
    }
}
