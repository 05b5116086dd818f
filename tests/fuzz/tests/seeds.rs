//! Each target holds on its seeds and on cut-off copies of them, so that none rots between runs of
//! the fuzzer.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

type Target = fn(&[u8]);

macro_rules! targets {
    (bytes: $($bytes:ident)*; text: $($text:ident)*) => {[
        $((stringify!($bytes), xivmcp_fuzz::$bytes as Target),)*
        $((stringify!($text), |input| xivmcp_fuzz::$text(&String::from_utf8_lossy(input))),)*
    ]};
}

const TARGETS: &[(&str, Target)] = &targets!(
    bytes: action app_settings audit_log bridge decisions ipc_line journal ledger mcp_lines
        server_result step;
    text: config description placeholder schema version window
);

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
}

#[test]
fn each_target_holds_on_its_seeds() {
    let files = files_in("targets");
    let names = files.iter().map(|file| file.file_stem().unwrap().to_str().unwrap());
    assert_eq!(BTreeSet::from_iter(names), TARGETS.iter().map(|(name, _)| *name).collect());

    for (name, target) in TARGETS {
        let seeds = match *name {
            "journal" => files_in("../fixtures/stored-1/jobs"),
            "decisions" => files_in("../fixtures/stored-2/decisions"),
            "audit_log" => files_in("../fixtures/stored-1"),
            _ => files_in(&format!("seeds/{name}")),
        };
        assert!(!seeds.is_empty(), "{name} has no seed");
        for seed in seeds.iter().map(|file| fs::read(file).unwrap()) {
            (0..=4).for_each(|quarters| target(&seed[..seed.len() * quarters / 4]));
        }
    }
}
