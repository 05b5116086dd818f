//! Links what an idle host never runs into segments of its own, so that it takes no memory.
//!
//! Linux maps up to 2 MiB of a program around each page that is used, but never past the end of a
//! segment. Left where the linker puts it, nearly all the code is resident.

use std::path::Path;
use std::{env, fs, io};

/// Crates, modules and functions that run only once a feature is used. One that does run at the
/// start costs only memory, which `scripts/bench` shows.
const ON_DEMAND: &[&str] = &[
    "aho_corasick",
    "clap_builder::error",
    "clap_builder::output::help_template",
    "clap_complete",
    "data_encoding",
    "encoding_rs",
    "fancy_regex",
    "hyper_util::client",
    "idna",
    "jsonc_parser",
    "jsonschema::error",
    "jsonschema::keywords::pattern_properties",
    "jsonschema::keywords::unevaluated_items",
    "jsonschema::keywords::unevaluated_properties",
    "jsonschema::unfinished_matches",
    "minijinja",
    "opentelemetry_otlp",
    "opentelemetry_sdk",
    "regex_automata::dfa",
    "regex_automata::hybrid",
    "regex_automata::meta::strategy::new",
    "regex_automata::nfa",
    "regex_automata::util",
    "reqwest",
    "rmcp::model::elicitation_schema",
    "rmcp::model::skill",
    "rmcp::model::task",
    "rmcp::service::client",
    "rmcp::transport::common::reqwest",
    "rmcp::transport::streamable_http_client",
    "serde_path_to_error",
    "toml_edit",
    "toml_parser",
    "tracing_opentelemetry",
    "url",
    "xivmcp::check",
    "xivmcp::cli::audit",
    "xivmcp::cli::doctor",
    "xivmcp::cli::jobs",
    "xivmcp::cli::report",
    "xivmcp::practice",
    "xivmcp::programs",
    "xivmcp::samples",
    "xivmcp::servers",
    "xivmcp::stdio",
    "xivmcp::window::Window::answer",
    "xivmcp::window::Window::body",
    "xivmcp::window::Window::serve",
    "xivmcp::window::context",
    "xivmcp::window::event",
    "xivmcp::window::handler",
    "xivmcp::window::question",
    "xivmcp::window::tabs",
    "xivmcp::window::view",
    "xivmcp_actors::bridge",
    "xivmcp_actors::expression",
    "xivmcp_actors::game_link::read_answer",
    "xivmcp_actors::job_runner",
    "xivmcp_actors::ledger::report",
    "xivmcp_actors::own_tools::define",
    "xivmcp_actors::own_tools::game_access",
    "xivmcp_actors::own_tools::market",
    "xivmcp_actors::own_tools::navigation",
    "xivmcp_actors::own_tools::parse_arguments",
    "xivmcp_actors::scheduler::checks",
    "xivmcp_actors::scheduler::steps",
    "xivmcp_actors::scheduler::tree",
    "xivmcp_actors::scheduler::view",
    "xivmcp_plugin",
];

pub fn apply() -> io::Result<()> {
    let setting = |name| env::var(name).unwrap_or_default();
    // A linker of the user's choice may read no such script, as mold and gold do not.
    let has_usual_linker =
        setting("RUSTC_LINKER").is_empty() && !setting("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if setting("TARGET") != "x86_64-unknown-linux-gnu" || !has_usual_linker {
        return Ok(());
    }
    let path = Path::new(&setting("OUT_DIR")).join("layout.ld");
    fs::write(&path, script())?;
    println!("cargo::rustc-link-arg=-T{}", path.display());
    Ok(())
}

/// The tables for unwinding are read only after a panic. The first parts the two segments of code.
/// The others follow both, since lld sorts the index wrongly when there is code on either side of it.
fn script() -> String {
    let sections: String = ON_DEMAND.iter().copied().map(sections_of).collect();
    format!(
        "SECTIONS {{
  .gcc_except_table : {{ *(.gcc_except_table .gcc_except_table.*) }}
  .text.on_demand : {{
{sections}  }}
  .eh_frame_hdr : {{ *(.eh_frame_hdr) }}
  .eh_frame : {{ KEEP(*(.eh_frame)) }}
}} INSERT AFTER .plt;
"
    )
}

/// Each function has a section that is named after its symbol, which spells a path in two ways.
fn sections_of(path: &str) -> String {
    let function: String = path.split("::").map(|name| format!("{}{name}", name.len())).collect();
    let implementor = path.replace("::", "..");
    format!("    *(.text.*_ZN{function}* .text.*_$LT${implementor}..*)\n")
}
