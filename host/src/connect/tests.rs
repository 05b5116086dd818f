use std::fs;

use clap::ValueEnum;
use serde_json::json;
use tempfile::TempDir;

use super::*;

const JSON: &str = r#"// Mine
{
	"theme": "鉄", /* dark */
	"mcpServers": {
		"other": { "command": "x", "big": 1e400, }, // keep
	},
}
"#;
const TOML: &str = r#"# Mine
note = """
two lines"""

[mcp_servers.other]   # keep
command = 'x'

[profiles.fast]
big = 1_000
"#;

const URL: &str = "http://127.0.0.1:37521/mcp";

fn server(token: &str) -> Server {
    Server::Http { url: URL.into(), token: token.into() }
}

/// On a folder whose name needs escaping.
fn relay() -> Server {
    Server::Relay { data_dir: r#"C:\new\"鉄's""#.into() }
}

struct Scratch {
    folder: TempDir,
    path: PathBuf,
}

impl Scratch {
    fn with(contents: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings");
        fs::write(&path, contents).unwrap();
        Self { folder, path }
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }

    fn data_dir(&self) -> DataDir {
        DataDir::choose(Some(self.folder.path().into())).unwrap()
    }

    /// The state for a host on this folder, with the token `t`.
    fn state(&self, app: App) -> SetupState {
        SetupReader::default().state(app, &self.path, &self.data_dir(), Some(&server("t")))
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.folder).unwrap().count()
    }
}

#[test]
fn each_app_gets_the_entry_that_it_reads() {
    let stdio = r#""command":"PROGRAM","args":["stdio","--data-dir","data"]"#;
    let http = r#""url":"URL","headers":{"Authorization":"Bearer t"}"#;
    let typed = |kind: &str, fields: &str| format!(r#""type":"{kind}",{fields}"#);
    let all_tools = |fields: String| fields + r#","tools":["*"]"#;
    for (app, key, as_relay, as_http) in [
        (App::ClaudeDesktop, "mcpServers", stdio.into(), http.into()),
        (App::ClaudeCode, "mcpServers", typed("stdio", stdio), typed("http", http)),
        (App::Cursor, "mcpServers", typed("stdio", stdio), http.into()),
        (App::VsCode, "servers", typed("stdio", stdio), typed("http", http)),
        (App::LmStudio, "mcpServers", stdio.into(), http.into()),
        (App::Gemini, "mcpServers", stdio.into(), http.replace("url", "httpUrl")),
        (App::Windsurf, "mcpServers", stdio.into(), http.replace("url", "serverUrl")),
        (App::Zed, "context_servers", stdio.into(), http.into()),
        (
            App::Copilot,
            "mcpServers",
            all_tools(typed("local", stdio)),
            all_tools(typed("http", http)),
        ),
        (
            App::OpenCode,
            "mcp",
            typed("local", r#""command":["PROGRAM","stdio","--data-dir","data"]"#),
            typed("remote", http) + r#","oauth":false"#,
        ),
    ] {
        let program = json!(relay_copy::path("data".as_ref())).to_string();
        let relay = Server::Relay { data_dir: "data".into() };
        for (server, fields) in [(relay, as_relay), (server("t"), as_http)] {
            let fields = fields.replace("\"PROGRAM\"", &program).replace("URL", URL);
            let entry: Value = serde_json::from_str(&format!("{{{fields}}}")).unwrap();
            let written: Value = serde_json::from_str(&app.snippet(&server)).unwrap();
            assert_eq!(written, json!({key: {"ffxiv": entry}}), "{app:?}");
        }
    }
    assert_eq!(
        App::Codex.snippet(&server("t")),
        format!(
            "[mcp_servers.ffxiv]\nurl = \"{URL}\"\nhttp_headers = {{ Authorization = \"Bearer t\" }}\n"
        )
    );
}

#[test]
fn a_missing_file_is_made_changes_transport_without_a_trace_and_is_emptied_again() {
    for &app in App::ALL {
        assert_eq!(App::from_str(app.id(), false), Ok(app));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new").join("settings");
        assert_eq!(app.remove(&path), Ok(FileChange::None));
        assert!(!path.exists());

        assert_eq!(app.add(&path, &relay()), Ok(FileChange::Written { backup: None }));
        for server in [server("t"), relay()] {
            app.add(&path, &server).unwrap();
            assert_eq!(app.add(&path, &server), Ok(FileChange::None));
            let fresh = Scratch::with(app.snippet(&server));
            assert_eq!(app.open(&path).unwrap().entry, app.open(&fresh.path).unwrap().entry);
        }
        app.remove(&path).unwrap();
        assert_eq!(app.open(&path).unwrap().entry, None);
    }
}

#[test]
fn an_entry_that_should_be_renewed_says_why() {
    for &app in App::ALL {
        let file = Scratch::with("");
        assert_eq!(file.state(app), SetupState::NotSetUp);
        let own = Server::Relay { data_dir: file.folder.path().into() };
        for (server, why) in [
            (server("t"), Staleness::Address),
            (server("old"), Staleness::OtherHost),
            (relay(), Staleness::OtherHost),
            (own, Staleness::MissingCopy),
        ] {
            app.add(&file.path, &server).unwrap();
            assert_eq!(file.state(app), SetupState::Stale(why), "{app:?}");
        }

        let copy = relay_copy::path(file.folder.path());
        fs::create_dir(copy.parent().unwrap()).unwrap();
        fs::write(copy, "").unwrap();
        assert_eq!(file.state(app), SetupState::Current);
        fs::write(&file.path, file.text().replace("relay", "0.1.0")).unwrap();
        assert_eq!(file.state(app), SetupState::Stale(Staleness::OtherProgram));
    }
}

#[test]
fn opencode_gets_the_entry_in_the_list_that_its_file_uses() {
    for (text, place) in [
        (r#"{"mcp": {"other": {"type": "local"}}}"#, "/mcp/ffxiv"),
        (r#"{"mcp": {"servers": {"type": "local"}}}"#, "/mcp/ffxiv"),
        (r#"{"mcp": {"servers": {}, "ffxiv": {"url": "old"}}}"#, "/mcp/ffxiv"),
        (r#"{"mcp": {"servers": {}}}"#, "/mcp/servers/ffxiv"),
    ] {
        let file = Scratch::with(text);
        App::OpenCode.add(&file.path, &relay()).unwrap();
        let written: Value = serde_json::from_str(&file.text()).unwrap();
        assert_eq!(written.pointer(place).unwrap()["type"], "local");
        App::OpenCode.remove(&file.path).unwrap();
        assert!(!file.text().contains("ffxiv"), "{text}");
    }
}

#[test]
fn adding_and_removing_keep_every_other_byte() {
    for (app, text) in [(App::Cursor, JSON), (App::Codex, TOML)] {
        let crlf = text.replace('\n', "\r\n");
        let mixed = text.replacen('\n', "\r\n", 2);
        for original in [text.into(), format!("\u{feff}{crlf}"), crlf, mixed] {
            let file = Scratch::with(&original);
            let Ok(FileChange::Written { backup: Some(backup) }) = app.add(&file.path, &relay())
            else {
                panic!("{original} was not changed");
            };
            let added = file.text();
            let mut lines = added.split_inclusive('\n');
            assert!(
                original.split_inclusive('\n').all(|old| lines.any(|new| new == old)),
                "{added}"
            );
            let only_crlf = |text: &str| !text.replace("\r\n", "").contains('\n');
            assert_eq!(only_crlf(&added), only_crlf(&original));

            app.remove(&file.path).unwrap();
            assert_eq!(file.text(), original);
            assert_eq!(fs::read_to_string(backup).unwrap(), original);
        }
    }
}

#[test]
fn an_update_keeps_what_the_user_added_to_the_entry() {
    for (app, text) in [
        (
            App::Cursor,
            r#"{"mcpServers":{"ffxiv":{"command":"old","mine":1,"headers":{"X":"mine"}}}}"#,
        ),
        (App::Codex, "[mcp_servers.ffxiv]\nurl = 'old' # mine\nmine = 1\ncommand = 'old'"),
        (App::Codex, "[mcp_servers.ffxiv.http_headers]\nmine = 'mine'\nAuthorization = 'old'"),
        (App::Codex, "mcp_servers = { mine = { command = 'mine' } }"),
        (App::Codex, "mcp_servers.mine.command = 'mine'"),
        (App::Copilot, r#"{"mcpServers":{"ffxiv":{"command":"old","tools":["mine","mine"]}}}"#),
    ] {
        let file = Scratch::with(text);
        app.add(&file.path, &server("t")).unwrap();
        assert_eq!(file.state(app), SetupState::Stale(Staleness::Address));
        let text = file.text();
        assert_eq!((text.matches("mine").count(), text.contains("old")), (2, false), "{text}");
    }
}

#[test]
fn removing_a_table_keeps_the_comments_above_it() {
    for after in ["", "[next]\n"] {
        let file = Scratch::with(format!("a = 1\n# b = 2\n[mcp_servers.ffxiv]\nurl = ''\n{after}"));
        App::Codex.remove(&file.path).unwrap();
        assert_eq!(file.text(), format!("a = 1\n# b = 2\n{after}"));
    }
}

#[test]
fn a_file_that_is_not_understood_is_left_alone_with_the_reason() {
    let deep = "[".repeat(100_000);
    let cases: [(App, &[u8], &str); _] = [
        (App::Cursor, b"{\n\"a\": 1\n\"b\": 2}", "not valid JSON at line"),
        (App::Cursor, br#"{"path": "C:\Users"}"#, "not valid JSON at line 1"),
        (App::Cursor, deep.as_bytes(), "not valid JSON"),
        (App::Cursor, b"[]", "no JSON object"),
        (App::Cursor, br#"{"mcpServers": []}"#, "is not an object"),
        (App::Cursor, br#"{"mcpServers": {}, "mcpServers": {}}"#, "twice"),
        (App::OpenCode, br#"{"mcp": {"ffxiv": {}, "servers": {"ffxiv": {}}}}"#, "twice"),
        (App::Cursor, b"\xff\xfe{\0}\0", "not saved as UTF-8"),
        (App::Codex, b"a = 1\nb = \n", "not valid TOML at line 2"),
        (App::Codex, b"mcp_servers = 1", "is not a table"),
    ];
    for (app, bytes, words) in cases {
        let file = Scratch::with(bytes);
        let refusal = app.add(&file.path, &server("t")).unwrap_err();
        assert!(refusal.to_string().contains(words), "{refusal}");
        assert_eq!(app.remove(&file.path), Err(refusal.clone()));
        assert_eq!(file.state(app), SetupState::Unreadable(refusal));
        assert_eq!((fs::read(&file.path).unwrap().as_slice(), file.file_count()), (bytes, 1));
    }
}

#[test]
fn backups_are_bounded_and_the_first_one_stays() {
    let file = Scratch::with("{}");
    for token in 0..15 {
        App::Cursor.add(&file.path, &server(&token.to_string())).unwrap();
    }
    assert_eq!(file.file_count(), 11);
    assert_eq!(fs::read(file.path.with_extension("xivmcp-1.bak")).unwrap(), b"{}");
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_the_token_is_private_and_read_only_is_respected() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let file = Scratch::with("{}");
    let link = file.path.with_file_name("link");
    symlink(&file.path, &link).unwrap();
    App::Cursor.add(&link, &server("t")).unwrap();
    assert!(link.is_symlink() && file.text().contains("Bearer t"));
    assert_eq!(fs::metadata(&file.path).unwrap().permissions().mode() & 0o777, 0o600);

    fs::set_permissions(&file.path, fs::Permissions::from_mode(0o400)).unwrap();
    assert!(App::Cursor.remove(&link).unwrap_err().to_string().contains("read-only"));
}
