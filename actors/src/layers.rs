//! Holds the crate's imports to its layers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// From the top down. A module imports from its own layer and those below, except that no actor
/// imports another.
const LAYERS: [&[&str]; 5] = [
    &["core"],
    &["supervisor"],
    &["bridge", "call", "connection", "job_runner", "own_tools"],
    ACTORS,
    &[
        "timer",
        "clock",
        "connected_plugins",
        "environment",
        "expression",
        "game_link",
        "large_work",
        "ledger",
        "link",
        "listing",
        "notes",
        "port",
        "reply_size",
        "schema",
        "storage",
        "warnings",
    ],
];
const ACTORS: &[&str] =
    &["acting_mutex", "audit_writer", "gate", "observer", "plugin", "saved_jobs", "scheduler"];
const ACTOR_TYPES: [&str; 8] = [
    "ActingMutex",
    "AuditWriter",
    "Gate",
    "Observer",
    "PluginActor",
    "SavedJobs",
    "Scheduler",
    "Supervisor",
];

/// Each module's code, without comments and tests.
type Sources = BTreeMap<String, String>;

fn code_in(path: &Path) -> String {
    if path.file_stem().is_some_and(|name| name == "tests" || name == "reference") {
        return String::new();
    }
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code_in(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n") + "\n"
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that starts at the crate's root.
fn imports(code: &str) -> BTreeSet<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| words(path).next()).collect()
}

fn violations(sources: &Sources) -> Vec<String> {
    let layer = |module: &str| LAYERS.iter().position(|layer| layer.contains(&module));
    let mut found = Vec::new();
    for (module, code) in sources {
        if layer(module).is_none() {
            found.push(format!("{module} is in no layer"));
        }
        for import in imports(code).into_iter().filter(|import| import != module) {
            let between_actors = ACTORS.contains(&module.as_str()) && ACTORS.contains(&import);
            // A name from `lib.rs` is in no layer, and could hide any module.
            if between_actors || layer(import) < layer(module) {
                found.push(format!("{module} imports {import}"));
            } else if reaches(sources, import, module, &mut BTreeSet::new()) {
                found.push(format!("{module} and {import} are in a circle"));
            }
        }
        let types: BTreeSet<_> = words(code).filter(|word| ACTOR_TYPES.contains(word)).collect();
        if types.len() > 1 && module != "supervisor" {
            found.push(format!("{module} names the actors {types:?}"));
        }
    }
    found
}

fn reaches<'a>(
    sources: &'a Sources,
    from: &'a str,
    to: &str,
    seen: &mut BTreeSet<&'a str>,
) -> bool {
    let next = sources.get(from).filter(|_| seen.insert(from)).map(|code| imports(code));
    next.into_iter().flatten().any(|import| import == to || reaches(sources, import, to, seen))
}

#[test]
fn imports_run_one_way() {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    let mut sources: Sources = (entries.map(|entry| entry.unwrap().path()))
        .map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), code_in(&path)))
        .collect();
    sources.retain(|module, _| !["lib", "layers", "scenarios"].contains(&module.as_str()));
    assert_eq!(violations(&sources), [""; 0]);
}

#[test]
fn each_way_of_breaking_the_layers_is_found() {
    let check = |sources: &[(&str, &str)]| {
        violations(
            &sources.iter().map(|(name, code)| (name.to_string(), code.to_string())).collect(),
        )
    };
    assert_eq!(check(&[("gate", "use crate::observer::Ports;")]), ["gate imports observer"]);
    assert_eq!(check(&[("link", "use crate::{clock, call::run};")]), ["link imports call"]);
    assert_eq!(check(&[("gate", "crate::Core::start()")]), ["gate imports Core"]);
    assert_eq!(check(&[("cache", "")]), ["cache is in no layer"]);
    assert_eq!(check(&[("call", "Addr<Gate>, Addr<Observer>")]).len(), 1);
    let circle = [("link", "crate::port"), ("port", "crate::clock"), ("clock", "crate::link")];
    assert_eq!(check(&circle).len(), 3);
}
