use std::fs;

use clap::ValueEnum;
use serde_json::json;
use tempfile::TempDir;

use super::apps::UserFolders;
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

fn server(token: &str) -> Server {
    let program = r#"C:\Program Files\"x"\xivmcp.exe"#.into();
    Server { program, ..Server::new("http://127.0.0.1:37521/mcp", token, r"C:\new\鉄") }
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

    fn file_count(&self) -> usize {
        fs::read_dir(&self.folder).unwrap().count()
    }
}

#[test]
fn each_app_gets_the_entry_that_it_reads() {
    let (url, headers) = (server("").url, json!({"Authorization": "Bearer t"}));
    let plain = json!({"url": url, "headers": headers});
    let typed = json!({"type": "http", "url": url, "headers": headers});
    let stdio =
        json!({"command": server("").program, "args": ["stdio", "--data-dir", r"C:\new\鉄"]});
    for (app, settings) in [
        (App::ClaudeDesktop, json!({"mcpServers": {"ffxiv": stdio}})),
        (App::ClaudeCode, json!({"mcpServers": {"ffxiv": typed}})),
        (App::Cursor, json!({"mcpServers": {"ffxiv": plain}})),
        (App::VsCode, json!({"servers": {"ffxiv": typed}})),
        (App::LmStudio, json!({"mcpServers": {"ffxiv": plain}})),
    ] {
        assert_eq!(serde_json::from_str::<Value>(&app.snippet(&server("t"))).unwrap(), settings);
    }
    assert_eq!(
        App::Codex.snippet(&server("t")),
        format!(
            "[mcp_servers.ffxiv]\nurl = \"{url}\"\nhttp_headers = {{ Authorization = \"Bearer t\" }}\n"
        )
    );
}

#[test]
fn a_missing_file_is_made_checked_and_emptied_again() {
    for app in App::ALL {
        assert_eq!(App::from_str(app.id(), false), Ok(app));
        assert!(!app.snippet(&server("s3cret").hidden()).contains("s3cret"));
        let folder = tempfile::tempdir().unwrap();
        let (path, server) = (folder.path().join("new").join("settings"), server("t"));
        assert_eq!(app.remove(&path), Ok(FileChange::None));
        assert!(!path.exists());

        assert_eq!(app.add(&path, &server), Ok(FileChange::Written { backup: None }));
        assert_eq!(app.add(&path, &server), Ok(FileChange::None));
        assert_eq!(app.setup_state(&path, &server), SetupState::Current);
        let moved = Server { token: "new".into(), program: "moved".into(), ..server.clone() };
        assert_eq!(app.setup_state(&path, &moved), SetupState::Outdated);
        app.remove(&path).unwrap();
        assert_eq!(app.setup_state(&path, &server), SetupState::NotSetUp);
    }
}

#[test]
fn adding_and_removing_keep_every_other_byte() {
    for (app, text) in [(App::Cursor, JSON), (App::Codex, TOML)] {
        let crlf = text.replace('\n', "\r\n");
        let mixed = text.replacen('\n', "\r\n", 2);
        for original in [text.into(), format!("\u{feff}{crlf}"), crlf, mixed] {
            let file = Scratch::with(&original);
            let Ok(FileChange::Written { backup: Some(backup) }) =
                app.add(&file.path, &server("t"))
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
    ] {
        let file = Scratch::with(text);
        app.add(&file.path, &server("t")).unwrap();
        assert_eq!(app.setup_state(&file.path, &server("t")), SetupState::Current);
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
        (App::Cursor, b"\xff\xfe{\0}\0", "not saved as UTF-8"),
        (App::Codex, b"a = 1\nb = \n", "not valid TOML at line 2"),
        (App::Codex, b"mcp_servers = 1", "is not a table"),
    ];
    for (app, bytes, words) in cases {
        let file = Scratch::with(bytes);
        let refusal = app.add(&file.path, &server("t")).unwrap_err();
        assert!(refusal.to_string().contains(words), "{refusal}");
        assert_eq!(app.remove(&file.path), Err(refusal.clone()));
        assert_eq!(app.setup_state(&file.path, &server("t")), SetupState::Unreadable(refusal));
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

#[test]
fn claude_desktop_is_looked_for_in_the_microsoft_store_too() {
    let home = tempfile::tempdir().unwrap();
    let [config, local] = ["Roaming", "Local"].map(|name| home.path().join(name));
    let usual = config.join("Claude");
    let store = local.join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude");
    let variable = |name: &str| (name == "CODEX_HOME").then(|| "moved".into());
    let folders = UserFolders { home: home.path().into(), config, local, variable };
    let file = |folder: &Path| folder.join("claude_desktop_config.json");

    assert_eq!(App::ClaudeDesktop.files_in(&folders), [file(&usual)]);
    fs::create_dir_all(&store).unwrap();
    assert_eq!(App::ClaudeDesktop.files_in(&folders), [file(&store)]);
    fs::create_dir_all(&usual).unwrap();
    assert_eq!(App::ClaudeDesktop.files_in(&folders), [file(&usual), file(&store)]);
    assert_eq!(App::Codex.files_in(&folders), [Path::new("moved/config.toml")]);
}
