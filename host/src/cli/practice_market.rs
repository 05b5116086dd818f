use crate::data_dir::DataDir;
use crate::samples::market;

/// The demo's market: an MCP server on stdin and stdout, to try under `servers`
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, _: &DataDir) -> anyhow::Result<()> {
        super::block_on(market::serve())
    }
}
