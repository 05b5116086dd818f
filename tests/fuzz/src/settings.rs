//! Files that people and other programs edit.

use std::fs;

use xivmcp::config::Config;
use xivmcp::connect::{App, FileChange, Server};
use xivmcp_messages::text;

/// Line ends make no difference, and a mistake comes with its place.
pub fn config(source: &str) {
    let [plain, windows] = ["\n", "\r\n"].map(|end| {
        let text = source.replace('\r', "").replace('\n', end);
        Config::from_bytes(text.as_bytes()).map(|it| it.to_string()).map_err(|it| it.to_string())
    });
    assert_eq!(plain, windows);
    assert!(plain.err().is_none_or(|mistake| mistake.starts_with(|c: char| c.is_ascii_digit())));
}

/// Nothing unsafe reaches a bridge's card.
pub fn bridge(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("fuzz.ron");
    fs::write(&file, bytes).unwrap();
    xivmcp_actors::bridge::is_bridge_file(&file);
    let card = xivmcp_actors::bridge::check_file(&file).unwrap_or_default();
    assert!(!card.concat().contains(text::is_unsafe));
}

/// The input stands for each stored file in turn. Checking changes none, and finds any that is no JSON.
pub fn decisions(bytes: &[u8]) {
    for name in [
        "decisions/host.json",
        "decisions/limits.json",
        "decisions/plugin-farm.json",
        "saved-jobs.json",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(name);
        fs::create_dir(folder.path().join("decisions")).unwrap();
        fs::write(&file, bytes).unwrap();
        let problems = xivmcp_actors::check_stored(folder.path());
        assert!(bytes.contains(&b'{') || !problems.is_empty());
        assert_eq!(fs::read(file).unwrap(), bytes);
    }
}

/// The input is an AI app's settings. A refusal leaves them as they were, and an added entry is
/// found again and can be removed.
pub fn app_settings(bytes: &[u8]) {
    let server = Server::Http { url: "http://127.0.0.1:37521/mcp".into(), token: "token".into() };
    for app in [App::Cursor, App::OpenCode, App::Codex] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("settings");
        fs::write(&file, bytes).unwrap();
        if app.add(&file, &server).is_err() {
            assert_eq!(fs::read(&file).unwrap(), bytes);
            continue;
        }
        assert_eq!(app.add(&file, &server), Ok(FileChange::None));
        assert!(matches!(app.remove(&file), Ok(FileChange::Written { .. })));
    }
}
