//! How much longer another plugin's small call takes while the host does large work.

use std::convert::Infallible;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use futures_util::future::try_join_all;
use serde_json::{Map, Value, json};

use super::app::{App, SUCCESS, giving, step};
use super::plugin::{self, GIVES, HeavyPlugin, TAKES};
use super::{ARGUMENT_BYTES, CALLS_PER_PLUGIN, RESULT_BYTES, row, zeros};
use crate::host::Host;
use crate::load::{Era, median, millis_since};
use crate::peers::READING_TOOL;

const TARGET_MILLIS: f64 = 20.0;
const BETWEEN_CALLS: Duration = Duration::from_millis(5);
const APPS: usize = 16;
/// With the heavy plugin's usual three, as many tools as it may have.
const FURTHER_TOOLS: usize = 253;

#[derive(Clone, Copy)]
pub enum Load {
    Placeholders,
    LongLines,
    Results,
    Arguments,
    Starts,
    Reading,
    Schemas,
    Listing,
}

impl Load {
    pub const ALL: [Self; 8] = [
        Self::Placeholders,
        Self::LongLines,
        Self::Results,
        Self::Arguments,
        Self::Starts,
        Self::Reading,
        Self::Schemas,
        Self::Listing,
    ];

    fn title(self) -> &'static str {
        match self {
            Self::Placeholders => "64 loops whose placeholders read a result of 250 KB",
            Self::LongLines => "a plugin that sends lines of 1 MB",
            Self::Results => "16 calls at once with results of 250 KB",
            Self::Arguments => "calls with 1 MB of arguments",
            Self::Starts => "starts of jobs of 1,000 steps and 1 MB",
            Self::Reading => "16 `get_job` at once on 500 KB of results",
            Self::Schemas => "schemas of 60 KB that are registered and first called",
            Self::Listing => "listings of 256 tools with schemas of 60 KB",
        }
    }

    fn further_tools(self) -> usize {
        match self {
            Self::Schemas => APPS,
            Self::Listing => FURTHER_TOOLS,
            _ => 0,
        }
    }

    /// Ends only if something goes wrong.
    async fn keep_up(self, host: &Host) -> Result<Infallible> {
        let mut app = App::connect(host).await?;
        let asking = |bytes| format!(r#"{{"bytes":{bytes}}}"#);
        let (apps, tool, args, expected) = match self {
            Self::LongLines => (APPS, GIVES, asking(ARGUMENT_BYTES), "over the limit"),
            Self::Results => (APPS, GIVES, asking(RESULT_BYTES), SUCCESS),
            Self::Arguments => {
                (1, TAKES, format!(r#"{{"list":{}}}"#, zeros(ARGUMENT_BYTES)), SUCCESS)
            }
            Self::Reading => {
                (APPS, "get_job", app.job_with_results(2, RESULT_BYTES).await?, SUCCESS)
            }
            Self::Placeholders => {
                let args = json!({"list": "{{s1}}", "bytes": "{{s1 | length}}"});
                let reads = json!({"tool": TAKES, "args": args, "repeat": {"times": 10_000}});
                let mut job = String::new();
                for _ in 0..CALLS_PER_PLUGIN {
                    job = app.start_job(&[giving(RESULT_BYTES), reads.to_string()]).await?;
                }
                let wait = job.replace('}', r#","brief":true,"wait_seconds":30}"#);
                loop {
                    let reply = app.call("get_job", &wait, SUCCESS).await?;
                    ensure!(!reply.contains("pending"), "a loop failed: {reply}");
                }
            }
            Self::Starts => {
                let steps = vec![step(TAKES, ARGUMENT_BYTES / 1000 - 40); 1000];
                loop {
                    let job = app.start_job(&steps).await?;
                    app.call("cancel_job", &job, SUCCESS).await?;
                }
            }
            Self::Schemas => {
                for index in 0..self.further_tools() {
                    app.call(&format!("{TAKES}{index}"), "{}", SUCCESS).await?;
                }
                let mut other = plugin::greet(host, "Other").await?;
                for index in 0.. {
                    other
                        .ask("RegisterTool", plugin::tool("other_tool", large_schema(index)))
                        .await?;
                }
                bail!("the schemas ran out");
            }
            Self::Listing => loop {
                let listing = app.request("tools/list", "", "").await?;
                ensure!(listing.len() > FURTHER_TOOLS * 50_000, "the listing is short");
            },
        };
        let repeat = async |mut app: App| -> Result<Infallible> {
            loop {
                app.call(tool, &args, expected).await?;
            }
        };
        try_join_all(App::many(host, apps).await?.into_iter().map(repeat)).await?;
        bail!("no app made the load")
    }
}

/// Nearly as many bytes and patterns as a schema may have.
fn large_schema(seed: usize) -> Value {
    let field = |index: usize| match index {
        ..60 => json!({"type": "string", "pattern": format!("^[a-z]{{1,40}}{seed}_{index}$")}),
        _ => json!({"type": "integer", "minimum": seed}),
    };
    let fields: Map<_, _> =
        (0..1350).map(|index| (format!("field{index}"), field(index))).collect();
    json!({"type": "object", "properties": fields})
}

pub async fn measure(binary: &Path, folder: &Path, load: Load, span: Duration) -> Result<()> {
    let host = Host::start(binary, folder).await?;
    let schemas = (0..load.further_tools()).map(large_schema).collect();
    let _plugin = HeavyPlugin::connect(&host, schemas).await?;
    let host = host.with_plugins(1).await?;
    let usual = median(call_times(&host, span / 10).await?);
    let mut times = tokio::select! {
        times = call_times(&host, span) => times?,
        Err(failure) = load.keep_up(&host) => return Err(failure.context(load.title())),
    };
    times.sort_by(f64::total_cmp);
    let delay = |percent: usize| (times[(times.len() - 1) * percent / 100] - usual).max(0.0);
    let [middle, high, longest] = [50, 99, 100].map(delay);
    let measured =
        format!("{longest:.1} ms at most; median {middle:.1}, 99th percentile {high:.1}");
    let what = format!("A neighbour's delay beside {}", load.title());
    row(&what, &format!("{TARGET_MILLIS} ms"), &measured, longest < TARGET_MILLIS);
    Ok(())
}

/// In milliseconds. The calls have a thread of their own, so that making the load delays none.
async fn call_times(host: &Host, span: Duration) -> Result<Vec<f64>> {
    let target = host.target(Era::Modern, READING_TOOL)?;
    let calls = async move {
        let (mut app, mut times) = (target.connect().await?, Vec::new());
        let began = Instant::now();
        while times.is_empty() || began.elapsed() < span {
            let start = Instant::now();
            app.call(READING_TOOL, json!({"text": "neighbour"}), "neighbour").await?;
            times.push(millis_since(start));
            tokio::time::sleep(BETWEEN_CALLS).await;
        }
        anyhow::Ok(times)
    };
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    tokio::task::spawn_blocking(move || runtime()?.block_on(calls)).await?
}
