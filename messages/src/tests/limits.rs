//! The limits, for the clients that cannot import this crate, and for the manual.

use super::{check_file, check_generated, pascal_case, read};
use crate::limits::*;
use crate::text::{duration, grouped, size};

const SOURCE: &str = "messages/src/limits.rs";

/// A line for each constant, which `declare` makes from its name and value.
macro_rules! constants {
    ($declare:expr, $($name:ident),*) => {
        vec![$($declare(stringify!($name), $name)),*]
    };
}

#[test]
fn the_browsers_limits_are_current() {
    let declare = |name, value| format!("export const {name} = {value};");
    let lines = constants!(declare, CLICK_GUARD_MS, INPUT_CHARS);
    check_generated("host/src/window/page/limits.js", SOURCE, &lines);
}

#[test]
fn the_dalamud_plugins_limits_are_current() {
    let declare = |name, value| format!("    public const int {} = {value};", pascal_case(name));
    let constants = constants!(declare, MESSAGE_BYTES, JSON_NESTING, CLICK_GUARD_MS, INPUT_CHARS);
    let class = format!("internal static class Limits\n{{\n{}\n}}", constants.join("\n"));
    check_generated("host/dalamud/Limits.cs", SOURCE, &["namespace XivMcp;\n".into(), class]);
}

#[test]
fn the_rust_sdks_limits_are_current() {
    let declare = |name, value| format!("pub const {name}: usize = {value};");
    let lines = constants!(declare, MESSAGE_BYTES, JSON_NESTING, RESULT_BYTES);
    check_generated("host/sdk/rust/src/limits.rs", SOURCE, &lines);
}

/// The example is one file that authors copy, so it holds the number itself.
#[test]
fn the_python_example_has_the_limit_of_a_line() {
    let example = read("host/sdk/python/shopper.py");
    assert!(example.contains(&format!("MAX_LINE_OUT = {MESSAGE_BYTES}\n")));
    assert!(example.contains(&format!("over {}.", size(MESSAGE_BYTES))));
}

#[test]
fn the_table_of_limits_in_the_manual_is_current() {
    const PAGE: &str = "docs/ipc.md";
    const HEAD: &str = "## Limits\n\n| What | Limit |\n| --- | --- |\n";
    let number = |limit: usize| grouped(limit as u64);
    let rows = [
        ("a line to the host", size(MESSAGE_BYTES)),
        ("JSON nesting", number(JSON_NESTING)),
        ("a schema", size(SCHEMA_BYTES)),
        ("a result", size(RESULT_BYTES)),
        ("tools", number(TOOLS_PER_PLUGIN)),
        ("declared tools", number(DEPENDENCIES_PER_PLUGIN)),
        ("calls in flight", number(CALLS_PER_PLUGIN)),
        ("open questions", number(QUESTIONS_PER_ASKER)),
        ("steps in a job", number(STEPS_PER_JOB)),
        ("unfinished jobs", number(UNFINISHED_JOBS_PER_OWNER)),
        ("time to respond to `Invoke`", duration(INVOKE_ANSWER)),
    ];
    let rows = rows.map(|(what, limit)| format!("| {what} | {limit} |")).join("\n");
    let page = read(PAGE);
    let (before, rest) = page.split_once(HEAD).unwrap();
    let (_, after) = rest.split_once("\n\n").unwrap();
    check_file(PAGE, &format!("{before}{HEAD}{rows}\n\n{after}"));
}
