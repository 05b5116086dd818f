use std::io::{self, Write};

use anyhow::Context;

use crate::data_dir::DataDir;
use crate::window::SignIn;

/// Open the window in the browser, signed in
#[derive(clap::Args)]
pub struct Args {
    /// Print the link, which is good for an hour, instead of opening it
    #[arg(long)]
    print: bool,
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        let host = data_dir.require_host()?;
        let url = reqwest::Url::parse(&host.addresses.window_url).ok();
        let port = url.and_then(|url| url.port_or_known_default());
        let port = port.context("The running host gives no address for its window. Restart it.")?;
        let link = SignIn::new(&data_dir.player_key()?, port).link();

        if self.print {
            writeln!(io::stdout(), "{link}")?;
            return Ok(());
        }
        // A browser can fail to appear without any error, so the link is always given.
        writeln!(io::stdout(), "If no browser opens, use this link within an hour:\n{link}")?;
        if open::that_detached(&link).is_err() {
            writeln!(io::stderr(), "xivmcp: No browser could be opened.")?;
        }
        Ok(())
    }
}
