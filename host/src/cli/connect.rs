use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use crate::connect::{App, FileChange, Server};
use crate::data_dir::{ASSISTANT_TOKEN, DataDir};

/// Add this server to an AI app's settings
#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    app: App,

    /// Write the host's address and token, in place of the relay that the app starts
    #[arg(long)]
    http: bool,

    /// Print the settings, and change none of the app's files
    #[arg(long, conflicts_with = "remove")]
    print: bool,

    /// Take this server out of the app's settings
    #[arg(long)]
    remove: bool,

    /// The settings file to change [default: the app's own]
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        let app = self.app;
        let server = if self.remove { None } else { Some(self.server(data_dir)?) };
        if self.print
            && let Some(server) = &server
        {
            write!(io::stdout(), "{}", app.snippet(server))?;
            return Ok(());
        }

        let files = self.file.map_or_else(|| app.files(), |file| vec![file]);
        ensure!(!files.is_empty(), "This user has no home folder. Name the file with --file.");
        // A file that cannot be changed does not stop the others from being changed.
        let mut refusals = Vec::new();
        for file in &files {
            match server.as_ref().map_or_else(|| app.remove(file), |it| app.add(file, it)) {
                Ok(change) => {
                    writeln!(io::stdout(), "{}", report(app.title(), file, change, self.remove))?
                }
                Err(refusal) => refusals.push(refusal.to_string()),
            }
        }
        if !refusals.is_empty() {
            bail!(refusals.join(" "));
        }
        Ok(())
    }

    fn server(&self, data_dir: &DataDir) -> anyhow::Result<Server> {
        ensure!(
            !self.http || self.app.takes_an_address(),
            "{} can only start a program. Leave out --http.",
            self.app.title()
        );
        // An app may be set up before the host's first start.
        if !data_dir.path().join(ASSISTANT_TOKEN).exists() {
            data_dir.lock()?.keys()?;
            writeln!(
                io::stderr(),
                "No host has run on {} yet. If the game starts your host, run this again with \
                 --data-dir and the game's folder pluginConfigs/XivMcp.",
                data_dir.path().display()
            )?;
        }
        if self.http { Server::http(data_dir) } else { Ok(Server::installed_relay(data_dir)?) }
    }
}

fn report(title: &str, file: &Path, change: FileChange, removing: bool) -> String {
    let file = file.display();
    match change {
        FileChange::None if removing => {
            format!("{file} does not name this server. Nothing changed.")
        }
        FileChange::None => format!("{title} is already set up in {file}. Nothing changed."),
        FileChange::Written { backup } => {
            let done = if removing { "Removed this server from" } else { "Set up this server in" };
            let backup =
                backup.map(|it| format!("\nThe earlier file is kept as {}.", it.display()));
            format!(
                "{done} {file}.{}\nQuit {title} and start it again.",
                backup.unwrap_or_default()
            )
        }
    }
}
