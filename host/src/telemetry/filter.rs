//! Which events go where. Calls and jobs are traced whatever `RUST_LOG` says.

use tracing::Metadata;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use xivmcp_messages::text;

pub struct LogFilter {
    terminal: Targets,
    file: Targets,
}

impl LogFilter {
    /// Also returns a warning if `rust_log` cannot be read.
    pub fn new(rust_log: Option<&str>) -> (Self, Option<String>) {
        let rust_log = rust_log.unwrap_or_default().trim().trim_matches(',');
        let (asked, warning) = match rust_log.parse::<Targets>() {
            _ if rust_log.is_empty() => (Targets::new(), None),
            Ok(asked) => (asked, None),
            Err(error) => {
                let written = text::quoted(rust_log);
                let fix = "Write it like debug, or warn,xivmcp_actors=debug.";
                (Targets::new(), Some(format!("RUST_LOG {written} is ignored: {error}. {fix}")))
            }
        };
        // rmcp reports each request several times, and a client that hangs up as an error.
        let quiet =
            Targets::new().with_default(LevelFilter::WARN).with_target("rmcp", LevelFilter::OFF);
        let terminal = quiet
            .clone()
            .with_default(asked.default_level().unwrap_or(LevelFilter::WARN))
            .with_targets(asked.iter());
        let file =
            quiet.with_targets([("xivmcp", LevelFilter::INFO), ("program", LevelFilter::INFO)]);
        (Self { terminal, file }, warning)
    }

    pub fn prints(&self, metadata: &Metadata) -> bool {
        self.terminal.would_enable(metadata.target(), metadata.level())
    }

    /// `RUST_LOG` can add to the files, but not take from them.
    pub fn records(&self, metadata: &Metadata) -> bool {
        if metadata.is_span() {
            return metadata.target().starts_with("xivmcp");
        }
        self.file.would_enable(metadata.target(), metadata.level()) || self.prints(metadata)
    }
}
