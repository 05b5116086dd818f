use std::io::{self, IsTerminal, Read, Write};
use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use rmcp::model::CallToolResult;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use xivmcp_actors::storage;
use xivmcp_messages::limits::{MESSAGE_BYTES, RESULT_CHARS};
use xivmcp_messages::{text, wire};

use super::{block_on, show};
use crate::client::NoAnswer;
use crate::data_dir::DataDir;
use crate::mcp::handler::ToolSource;
use crate::stdio::Relay;

/// The host sends a line every few seconds, even for a call that reports nothing.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const UNPRINTED_LINES: usize = 64;
/// What a shell gives for a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Call a tool as the assistant, and print its result as JSON (exit 1 on an error)
#[derive(clap::Args)]
pub struct Args {
    /// Such as get_position. list_plugin_tools lists the plugins' tools
    tool: String,

    /// The arguments, such as '{"item":"Potion"}', or - to read them from stdin
    #[arg(value_name = "JSON")]
    args: Option<String>,

    /// Print one line of JSON on a terminal too, also for an error
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
        let args = match self.args.as_deref() {
            None => json!({}),
            Some("-") => parse(&read_stdin()?)?,
            Some(json) => parse(json)?,
        };
        let Some(result) = block_on(call(data_dir, &self.tool, args.clone()))? else {
            tell("Cancelled. A tool that had begun is told to stop, and may have had effects.");
            return Ok(ExitCode::from(INTERRUPTED));
        };
        let failed = result.is_error == Some(true);
        let result = result.structured_content.unwrap_or_default();
        let printed = if self.json || !io::stdout().is_terminal() {
            show::print(&show::json(&result)?)
        } else if failed {
            Ok(())
        } else {
            let lines = serde_json::to_string_pretty(&result)?;
            show::print(&lines.lines().map(|line| show::escaped(line) + "\n").collect::<String>())
        };
        remarks(&result, &args, data_dir).iter().for_each(|remark| tell(remark));
        if failed {
            tell(&format!("xivmcp: {}", result["error"].as_str().unwrap_or("The call failed.")));
            return Ok(ExitCode::FAILURE);
        }
        Ok(printed.map(|()| ExitCode::SUCCESS)?)
    }
}

fn read_stdin() -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    let limit = MESSAGE_BYTES as u64 + 1;
    io::stdin().take(limit).read_to_end(&mut bytes).context("Stdin cannot be read")?;
    ensure!(bytes.len() <= MESSAGE_BYTES, wire::too_large());
    let text = storage::ron_text(&bytes);
    ensure!(!text.contains(char::REPLACEMENT_CHARACTER), "Stdin is not UTF-8. Convert it.");
    Ok(text)
}

fn parse(json: &str) -> anyhow::Result<Value> {
    serde_json::from_str(json).map_err(|error| {
        anyhow!(
            r#"The arguments are not JSON: {error} of {}. Write them like '{{"item":"Potion"}}'. If your shell removes the double quotes, give - and pipe them in."#,
            text::quoted(json)
        )
    })
}

/// Prints progress meanwhile. `None` after Ctrl-C: dropping the request cancels the call.
async fn call(
    data_dir: &DataDir,
    tool: &str,
    args: Value,
) -> anyhow::Result<Option<CallToolResult>> {
    let host = data_dir.require_host()?;
    let relay = Relay::new(data_dir.clone(), CancellationToken::new())?;
    let (lines, mut unprinted) = mpsc::channel(UNPRINTED_LINES);
    let progress = move |line: String| drop(lines.try_send(line));
    let mut call = pin!(relay.call(tool.to_owned(), args.into(), std::future::pending(), progress));
    let mut ctrl_c = pin!(tokio::signal::ctrl_c());
    let mut last = String::new();
    loop {
        tokio::select! {
            biased;
            Ok(()) = &mut ctrl_c => return Ok(None),
            Some(line) = unprinted.recv() => {
                if line != last {
                    tell(&line);
                }
                last = line;
            }
            result = &mut call => return Ok(Some(result)),
            () = tokio::time::sleep(LONGEST_SILENCE) => return Err(NoAnswer(host.pid).into()),
        }
    }
}

/// What a person should know about a result, and could overlook in it.
fn remarks(result: &Value, args: &Value, data_dir: &DataDir) -> Vec<String> {
    let mut remarks = Vec::new();
    let job = &result["job"];
    // A job tool gives such a job too, but then it was asked for by its id.
    if let Some(id) = job["id"].as_str().filter(|id| job["handedOver"] == true && args["id"] != *id)
    {
        remarks.push(format!(
            "The call is still under way, and goes on as {id}. Do not call the tool again. To follow it, run: {}",
            data_dir.command(&format!("jobs {id}"))
        ));
    }
    if result["cut"] == true {
        remarks.push(format!("The result was cut at {}.", text::count(RESULT_CHARS, "character")));
    }
    let flagged = result["flagged"].as_array().into_iter().flatten();
    remarks.extend(flagged.filter_map(|effect| {
        Some(format!(
            "The call was flagged for what it had not declared: {}.",
            effect["detail"].as_str()?
        ))
    }));
    remarks
}

/// Says something on stderr, where a plugin's words cannot steer the terminal, nor start a line.
fn tell(words: &str) {
    let _ = writeln!(io::stderr(), "{}", text::plain(words).replace('\n', "\n  "));
}
