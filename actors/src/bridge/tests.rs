use std::fs;

use proptest::prelude::*;
use xivmcp_messages::capability::Capability;

use super::folder::{FOLDER, Folder};
use super::{built_in, check, check_file, file, is_bridge_file};

const FARM: &str = r#"// A comment.
(
    target: "Farm",
    author: "Me",
    tools: {
        "farm_work": (
            description: "Works
                the farm.",
            args: {"rows": (type: Integer, description: "How many", min: 1, default: 2)},
            capabilities: ["move_items"],
            run: [
                Do("Farm.Start(args.rows)"),
                Until("not busy", [Read("busy", "Farm.IsBusy() -> bool")]),
                Require("not busy", "Still {{busy}}."),
            ],
            result: {"busy": "busy"},
        ),
    },
)
"#;

fn refusal_of(source: &str) -> String {
    file::from_source("farm.ron".into(), source).err().expect("it was accepted").to_string()
}

fn folder_with(files: &[(&str, &[u8])]) -> (tempfile::TempDir, Folder) {
    let data_dir = tempfile::tempdir().unwrap();
    fs::create_dir(data_dir.path().join(FOLDER)).unwrap();
    for (name, bytes) in files {
        fs::write(data_dir.path().join(FOLDER).join(name), bytes).unwrap();
    }
    let folder = Folder::default().refreshed(data_dir.path());
    (data_dir, folder)
}

#[test]
fn each_built_in_bridge_passes_the_checks_and_can_be_stopped() {
    let mut names = Vec::new();
    for built_in in &built_in::ALL {
        let bridge = built_in.load().unwrap();
        let definition = file::parse(built_in.source).unwrap();
        if let Err(mistake) = check::contents(&definition, &bridge.plugin) {
            panic!("{}:{}", built_in.target, mistake.locate(built_in.source));
        }
        assert_eq!(bridge.target.as_str(), built_in.target);
        for (name, tool) in definition.tools.iter() {
            let is_followed = !tool.stop.is_empty() && !tool.after.is_empty();
            assert_eq!(tool.acts(), is_followed, "{name}");
            assert!(tool.capabilities.iter().all(|it| it.parse() != Ok(Capability::ReadGame)));
            assert!(include_str!("../../../docs/bridges.md").contains(&format!("`{name}`")));
        }
        names.push(bridge.plugin.to_string());
    }
    let expected = "ArtisanBridge AutoDutyBridge AutoRetainerBridge GatherBuddyRebornBridge \
        InventoryToolsBridge LifestreamBridge QuestionableBridge";
    assert_eq!(names.join(" "), expected);
}

#[test]
fn a_mistake_is_named_with_its_line_and_its_fix() {
    #[rustfmt::skip]
    let cases = [
        ("author:", "auhtor:", "4:5:", "Did you mean author?"),
        ("    author: \"Me\",\n", "", "18:", "has no author"),
        ("\"Me\",", "\"Me\"", "5:", "comma"),
        ("\"Me\"", "“Me”", "4:", "plain quotes"),
        ("\"Me\"", "7", "4:", "double quotes"),
        ("\"Farm\"", "\"XivMcp\"", "3:13:", "host's own name"),
        ("\"Farm\"", "\"artisan\"", "3:13:", "is built in"),
        ("\"Me\",", "\"Me\", name: \"AutoDutyBridge\",", "4:25:", "is built in"),
        ("\"Me\",", "\"Me\", name: \"HelloMcp\",", "4:25:", "HelloMcpBridge"),
        ("farm_work", "artisan_craft", "6:9:", "tool of ArtisanBridge"),
        ("farm_work", "Farm Work", "6:9:", "a-z"),
        ("default: 2", "default: 0", "9:20:", "default does not fit"),
        ("default: 2", "default: \"2\"", "9:20:", "default does not fit"),
        ("Integer", "Int", "9:", "Did you mean Integer?"),
        ("move_items", "move_item", "10:28:", "move_items"),
        ("\"move_items\"", "", "12:20:", "declares no capabilities"),
        ("Do(", "Doo(", "12:17:", "Did you mean Do?"),
        ("Farm.Start(args.rows)", "Farm.Start", "12:20:", "no call of a gate"),
        ("args.rows", "args.row", "12:20:", "Did you mean \"rows\"?"),
        ("Farm.Start", "XivMcp.StartJob", "12:20:", "xivmcp's own gates"),
        ("Farm.Start", "HelloMcp.xivmcp.Invoke", "12:20:", "xivmcp's own gates"),
        ("-> bool", "-> boolean", "13:49:", "Use bool"),
        ("Read(\"busy\", ", "Read(", "13:", "too few parts"),
        ("Require(\"not busy\"", "Require(\"not bsuy\"", "14:25:", "Did you mean \"busy\"?"),
        ("{{busy}}", "{{bsuy}}", "14:37:", "Did you mean \"busy\"?"),
        ("Do(", "Let(\"game\", \"1\"), Do(", "12:21:", "has a meaning already"),
        ("{\"busy\": \"busy\"}", "{\"a\": \"1\", \"a\": \"2\"}", "16:", "stands twice"),
        ("    },\n)", "    },", "19:", "ends too early"),
    ];
    let wrong = cases.map(|(old, new, place, words)| {
        let refusal = refusal_of(&FARM.replacen(old, new, 1));
        (!refusal.starts_with(place) || !refusal.contains(words))
            .then(|| format!("{new}: {refusal}"))
    });
    assert_eq!(wrong.into_iter().flatten().collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_file_is_the_same_bridge_however_it_was_saved() {
    let windows = FARM.replace('\n', "\r\n");
    let utf16: Vec<_> =
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [FARM.into(), format!("\u{feff}{windows}").into_bytes(), utf16, FARM.trim().into()];
    let identities = forms.map(|bytes| {
        let (_data_dir, folder) = folder_with(&[("Farm.RON", &bytes)]);
        assert_eq!(folder.problems, [""; 0]);
        let tool = folder.bridges[0].definition.tools.get("farm_work").unwrap();
        assert_eq!(&*tool.description, "Works the farm.");
        folder.bridges[0].identity()
    });
    assert!(identities.iter().all(|identity| *identity == identities[0]));
}

#[test]
fn a_file_that_is_not_read_costs_only_itself_and_is_named() {
    let farm = FARM.as_bytes();
    let (_data_dir, folder) = folder_with(&[
        ("a.ron", farm),
        ("b.ron", farm),
        ("c.ron.txt", farm),
        ("d.ron", &[b' '; 70_000]),
        (".a.ron", b"an editor's"),
        ("notes.txt", b"mine"),
    ]);
    assert_eq!(folder.bridges.len(), 1);
    let expected = ["b.ron: another file is FarmBridge", "c.ron.txt is not read", "under 64 KiB"];
    assert_eq!(folder.problems.len(), expected.len());
    assert!(folder.problems.iter().zip(expected).all(|(problem, part)| problem.contains(part)));
}

#[test]
fn a_bridge_is_told_from_a_config_wherever_it_lies() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("some.ron");
    let cases = [
        (FARM, true),
        ("(traget: 1)", true),
        ("(port: 1)", false),
        ("(plugins: [])", false),
        ("", false),
    ];
    for (text, is_bridge) in cases {
        fs::write(&path, text).unwrap();
        assert_eq!(is_bridge_file(&path), is_bridge, "{text}");
    }
    fs::write(&path, FARM).unwrap();
    let card = check_file(&path).unwrap().join("\n");
    assert!(
        card.contains("Farm.IsBusy, Farm.Start") && card.contains("cannot be stopped"),
        "{card}"
    );
}

/// A failed step's words are on the job's card too.
#[test]
fn no_built_in_bridge_tells_its_reader_to_ask_the_player() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/bridge/built_in")).unwrap();
    for path in folder.map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap().to_lowercase();
        assert!(!text.contains("ask the player"), "{}", path.display());
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_damaged_file_is_accepted_or_refused_with_a_place(at in 0..FARM.len(), cut in 0..4usize, typed in "\\PC{0,3}") {
        let source = format!("{}{typed}{}", &FARM[..at], &FARM[FARM.len().min(at + cut)..]);
        if let Err(refusal) = file::from_source("farm.ron".into(), &source) {
            prop_assert!(refusal.to_string().starts_with(|c: char| c.is_ascii_digit()), "{refusal}");
        }
    }
}
