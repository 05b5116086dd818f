use crate::data_dir::DataDir;

/// Relay MCP on stdin and stdout to the running host, for apps that cannot use HTTP
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        super::block_on(crate::stdio::run(data_dir.clone()))
    }
}
