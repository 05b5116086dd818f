use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SHIPPED: &str = include_str!("../../../config.ron");
const EVERY_KEY: &str = r#"// Réglages
(
    port: 0, approval_timeout_secs: 1, handover_after_secs: 2, cancel_grace_secs: 3,
    settle_ms: 0, long_call_secs: 4 /* short */, long_calls: Flag,
    plugins: [(plugin: "Farm", command: [r"C:\tools\鉄.exe", "-c", "import a\nb"])],
    otlp_endpoint: "http://127.0.0.1:4318"
)"#;

fn read(text: &str) -> Result<Config, Refusal> {
    Config::from_bytes(text.as_bytes())
}

#[test]
fn the_shipped_file_shows_every_default() {
    assert_eq!(read(SHIPPED), Ok(Config::default()));
    assert_eq!(Config::default().settings(), Settings::default());
    for line in Config::default().to_string().lines() {
        assert!(SHIPPED.contains(line.trim_end_matches("],")), "{line}");
    }
}

#[test]
fn every_key_reaches_the_settings() {
    let config = read(EVERY_KEY).unwrap();
    let settings = config.settings();
    let Settings { approval_timeout, handover_after, cancel_grace, long_call, .. } = settings;
    let times = [settings.settle, approval_timeout, handover_after, cancel_grace, long_call];
    assert_eq!(times, [0, 1, 2, 3, 4].map(Duration::from_secs));
    assert_eq!((config.port, settings.long_calls), (0, LongCalls::Flag));
    assert_eq!(config.plugins[0].command, [r"C:\tools\鉄.exe", "-c", "import a\nb"]);
    assert_eq!(config.otlp_endpoint.as_deref(), Some("http://127.0.0.1:4318"));
    assert_eq!(read(&config.to_string()), Ok(config));
}

#[test]
fn a_file_as_people_save_it_gives_the_same_settings() {
    let with_bom = format!("\u{feff}{EVERY_KEY}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| with_bom.encode_utf16().flat_map(bytes).collect();
    let changed = |from, to| EVERY_KEY.replace(from, to).into_bytes();
    for bytes in [
        with_bom.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [b"// R\xe9glages\n", EVERY_KEY.as_bytes(), b" // no line end"].concat(),
        changed("\n", "\r\n"),
        changed("\n", "\r"),
        changed("\n)", ",\n)"),
        changed("])]", ",],),]"),
        changed("Flag", "flag"),
        changed("Flag", "\"FLAG\""),
        changed("\n(", "\nConfig("),
        changed(r#""http://127.0.0.1:4318""#, r#"Some("http://127.0.0.1:4318")"#),
    ] {
        assert_eq!(Config::from_bytes(&bytes), read(EVERY_KEY), "{}", bytes.escape_ascii());
    }
}

#[test]
fn a_file_without_settings_gives_the_defaults() {
    for text in ["", " \r\n", "\u{feff}", "// nothing", "/* nothing */", "()"] {
        assert_eq!(read(text), Ok(Config::default()), "{text}");
    }
}

#[test]
fn a_mistake_is_one_line_with_its_place_and_its_fix() {
    let command = |words| format!("(plugins: [\n(plugin: \"A\", command: {words})])");
    let cases: [(&str, &str); _] = [
        ("(\n  prot: 1)", "2:3: \"prot\" is not a key. Did you mean port?"),
        ("(approvalTimeout: 1)", "Did you mean approval_timeout_secs?"),
        ("(plugins: [(plugin: \"A\", cmd: [])])", "Did you mean command?"),
        ("(zzz: 1)", "\"zzz\" is not a key. Remove it, or use one of: port, "),
        ("(port: 1,\nport: 2)", "2:1: port is set twice"),
        ("(\nport: 70000\n)", "2:7: port cannot be 70000. Write a whole number from 0 to 65535"),
        ("(port: \"80\")", "1:8: port cannot be \"80\""),
        ("(settle_ms: 1.5)", "1:13: settle_ms cannot be 1.5"),
        ("(cancel_grace_secs: 0)", "from 1 to 604800"),
        ("(long_calls: Never)", "1:14: long_calls cannot be Never. Write Ask, Suspend or Flag."),
        ("(otlp_endpoint: \"localhost:4318\")", "1:17: otlp_endpoint cannot be"),
        ("(port: 1\n settle_ms: 2)", "2:2: A comma is missing"),
        ("(port = 1)", "1:7: Expected colon. Write (key: value"),
        ("port: 1", "1:1: The settings must stand in round brackets"),
        ("{\"port\": 1}", "1:1: The settings must stand in round brackets"),
        ("(\n# note\n)", "2:1: A key without quotes is expected here"),
        ("(port: 1,", "The file ends too early"),
        ("()\nport: 1", "2:1: Text follows"),
        ("(\0p\0", "Save it as UTF-8"),
        (&command(r#"["C:\Users\a.exe"]"#), "A backslash in quotes"),
        (&command(r#"["C:\tools\new.exe"]"#), "2:25: A backslash in quotes"),
        (&command(r#"["py", "bots\run.py"]"#), "2:31: A backslash in quotes"),
        (&command("[\"\u{fffd}\"]"), "2:25: The file is in an unknown encoding"),
        (&command("[“py”]"), "2:25: The character \"“\" (U+201C)"),
        (&command("['py']"), "Text needs double quotes"),
        (&command("\"py a.py\""), "2:24: A list or an entry of plugins is expected"),
        (&command("[]"), "2:10: A has no program"),
        (&command("[\"a\"]), (plugin: \"a\", command: [\"b\"]"), "a is listed twice"),
        ("(plugins: [(plugin: \"XivMcp\", command: [\"a\"])])", "1:21: XivMcp is the host's"),
        ("(plugins: [(plugin: \"A\")])", "This entry has no command"),
    ];
    let misses: Vec<_> = cases
        .iter()
        .map(|(text, words)| (read(text).unwrap_err().to_string(), words))
        .filter(|(refusal, words)| !refusal.contains(*words))
        .collect();
    assert!(misses.is_empty(), "{misses:#?}");
}

const SERVERS: &str = r#"(servers: [
    (plugin: "Market", command: ["market-mcp"], env: {"REGION": "eu"}, capabilities: ["game_ui"],
     read_only: ["get*"], tools: {"buy*": ["network", "Spend_Gil"], "*Ore": ["move_items"]}),
    Server(plugin: "Other", url: "http://LOCALHOST:9000/mcp?key=hidden", headers: {"Authorization": "hidden"},),
])"#;

#[test]
fn a_servers_tools_may_do_what_their_patterns_say() {
    let config = read(&SERVERS.replace('\n', " // note\r\n")).unwrap();
    assert_eq!(config.refused, []);
    let ids = |server: usize, tool| {
        let capabilities = config.servers[server].capabilities_of(tool);
        capabilities.iter().map(|capability| capability.id()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        ["getOre", "buyOre", "buy", "GetOre2"].map(|tool| ids(0, tool)),
        ["", "move_items network spend_gil", "network spend_gil", "game_ui"]
    );
    assert_eq!(ids(1, "getOre"), "network");
    let printed = config.to_string();
    assert!(!printed.contains("hidden") && !printed.contains("eu"), "{printed}");
    assert_eq!(read(&printed).unwrap().servers[0].tools, config.servers[0].tools);
}

#[test]
fn a_bad_server_is_left_out_with_its_place_and_its_fix_and_without_its_secrets() {
    let run = |more: &str| format!(r#"(plugin: "A", command: ["a"], {more})"#);
    let url = |url: &str| format!(r#"(plugin: "A", url: "{url}")"#);
    let headers = |map: &str| format!(r#"(plugin: "A", url: "http://[::1]:1", headers: {map})"#);
    let cases: [(String, &str); _] = [
        (run("readonly: []"), "3:31: \"readonly\" is not a key. Did you mean read_only?"),
        (run("command: []"), "3:31: command is set twice"),
        (run(r#"url: "http://127.0.0.1:1""#), "3:36: A server has a command or a url"),
        (run(r#"headers: {"A": "hidden"}"#), "headers go with a url"),
        (run(r#"env: ["hidden"]"#), "3:36: env is no map"),
        (run(r#"env: {"A": hidden}"#), "3:42: The value of \"A\" is no text"),
        (run(r#"env: {"A": "hidden", "A": "b"}"#), "3:52: \"A\" is set twice"),
        (run(r#"env: {"A=hidden": ""}"#), "no environment variable"),
        (run(r#"env: {"A": "C:\tools"}"#), "A backslash in quotes"),
        (run(r#"capabilities: ["gil"]"#), "3:46: \"gil\" is not a capability"),
        (run("capabilities: []"), "List tools that only read under read_only"),
        (run(r#"tools: {"a": "network"}"#), "A list of capabilities is expected"),
        (run("read_only: true"), "read_only is no list"),
        (url("https://127.0.0.1/mcp"), "3:20: url must be an http:// address on this machine"),
        (url("http://127.0.0.1.example/?hidden"), "on this machine"),
        (url("http://192.0.2.1/mcp"), "on this machine"),
        (url("localhost:9000"), "on this machine"),
        (url("http://me:hidden@localhost/"), "Give those in headers"),
        (headers(r#"{"A B": "hidden"}"#), "This is no header"),
        (headers(r#"{"A": "hidden\n"}"#), "This is no header"),
        (headers(r#"{"Accept": "hidden"}"#), "sets the header accept itself"),
        (r#"(plugin: "A", command: "npx a")"#.into(), "3:24: command is a list"),
        (r#"(plugin: "A", command: ["C:\tools"])"#.into(), "3:25: A backslash in quotes"),
        (r#"(plugin: "A")"#.into(), "3:1: This entry has no command and no url"),
        (r#"(command: ["a"])"#.into(), "This entry has no plugin"),
        (r#"(plugin: "farm", command: ["a"])"#.into(), "3:10: farm is listed twice"),
        (r#"(plugin: "a/b", command: ["a"])"#.into(), "is not a plugin name"),
        (r#"{"plugin": "A"}"#.into(), "An entry of servers needs round brackets"),
    ];
    let misses = cases.iter().filter_map(|(entry, words)| {
        let farm = r#"plugins: [(plugin: "Farm", command: ["a"])]"#;
        let good = r#"(plugin: "Good", command: ["a"])"#;
        let config = read(&format!("({farm},\nservers: [\n{entry},\n{good}])")).unwrap();
        let said: String = config.refused.iter().map(ToString::to_string).collect();
        let is_right =
            config.servers.len() == 1 && said.contains(words) && !said.contains("hidden");
        (!is_right).then_some((entry, said))
    });
    assert_eq!(misses.collect::<Vec<_>>(), []);
    assert!(
        read("(servers: ())").unwrap().refused[0]
            .to_string()
            .starts_with("1:11: servers is no list")
    );
}

#[test]
fn only_a_named_file_has_to_exist() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, path) = (folder.path(), folder.path().join(FILE_NAME));
    assert_eq!(Config::load(None, folder), Ok(Config::default()));
    assert!(Config::load(Some(&path), folder).unwrap_err().to_string().contains("cannot be read"));

    std::fs::write(&path, "(port: x)").unwrap();
    let refusal = Config::load(None, folder).unwrap_err();
    assert!(refusal.to_string().starts_with(&format!("{}:1:8: ", path.display())), "{refusal}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_read_or_refused_in_one_line_with_a_place(
        start in 0..EVERY_KEY.len(),
        removed in 0..4usize,
        inserted in "[ -~\n鉄]{0,3}",
    ) {
        let mut bytes = EVERY_KEY.as_bytes().to_vec();
        bytes.splice(start..EVERY_KEY.len().min(start + removed), inserted.bytes());
        match Config::from_bytes(&bytes) {
            Ok(config) => prop_assert_eq!(read(&config.to_string()), Ok(config)),
            Err(refusal) => {
                let message = refusal.to_string();
                let mut place = message.split(':').take(2);
                prop_assert!(place.all(|number| number.parse::<u32>().is_ok()), "{}", refusal);
                prop_assert!(!refusal.to_string().contains(char::is_control));
            }
        }
    }
}
