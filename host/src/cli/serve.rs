use crate::data_dir::DataDir;
use crate::serve::{Host, Options};

/// Run the host
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,

    /// For the Dalamud plugin: stop when stdin closes, and let the browser grant nothing until the
    /// player allows that in the game
    #[arg(long)]
    in_game: bool,
}

impl Args {
    pub fn run(mut self, data_dir: &DataDir) -> anyhow::Result<()> {
        self.options.in_game = self.in_game;
        super::block_on(async {
            let host = Host::start(&self.options, data_dir, None).await?;
            host.print_ready();
            host.run().await
        })
    }
}
