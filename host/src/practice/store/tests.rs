use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::practice::{Doer, PracticeAction};

/// Never edit it: every later release must open it.
const FORMAT_1: &str = include_str!("format-1.json");

fn open(folder: &TempDir) -> (Practice, Warnings) {
    let (game, warnings) = (Practice::default(), Warnings::default());
    game.store_in(folder.path(), &StoredFiles::default(), &warnings);
    (game, warnings)
}

fn folder_with(bytes: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(FILE), bytes).unwrap();
    folder
}

async fn until(holds: impl Fn() -> bool) {
    let looking = async {
        while !holds() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(Duration::from_secs(60), looking).await.unwrap();
}

#[tokio::test]
async fn the_first_format_is_read_whole_however_an_editor_saved_it() {
    let utf16 = format!("\u{feff}{FORMAT_1}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n")).into_bytes();
    for bytes in [FORMAT_1.into(), windows, utf16] {
        let (game, warnings) = open(&folder_with(bytes));
        assert_eq!(warnings.list(), [""; 0]);
        assert_eq!(json!(game.contents()), serde_json::from_str::<Value>(FORMAT_1).unwrap());
    }
}

#[tokio::test]
async fn a_damaged_file_is_set_aside_whole_and_the_warning_names_the_cause() {
    let edited = |old, new| FORMAT_1.replacen(old, new, 1);
    for (text, cause) in [
        (String::new(), "cut short"),
        (FORMAT_1[..200].to_owned(), "cut short"),
        (" ".repeat(3 << 20), "too large"),
        (edited(r#""format": 1"#, r#""format": 2"#), "newer xivmcp"),
        (edited("1300", "-1"), "line 8"),
        (edited("1300", "1000000000"), "more than 999,999,999 gil"),
        (edited(r#""gil""#, r#""gill""#), "gill"),
        (edited("1036", "7"), "No zone has the id 7"),
        (edited("1036", "129"), "duty does not fit"),
        (edited("11.0", "1e9"), "off the map"),
        (edited("4555", "9"), "No item has the id"),
        (edited(r#""28": 20"#, r#""28": 2001"#), "Nobody holds 2,001"),
        (edited("practice-2", "practice-1"), "Both characters"),
        (edited("practice-2", "someone"), "No character"),
        (edited("pvp", "loading"), "loading screen"),
    ] {
        let folder = folder_with(&text);
        let (game, warnings) = open(&folder);
        let warning = warnings.list().concat();
        assert!(warning.contains(cause) && warning.contains("practice.json.damaged"), "{warning}");
        assert!(fs::read(folder.path().join("practice.json.damaged")).unwrap() == text.as_bytes());
        assert!(game.contents() == Practice::default().contents(), "{cause}");
    }
}

#[tokio::test]
async fn a_file_that_is_deleted_under_the_game_is_written_again() {
    let folder = folder_with(FORMAT_1);
    let (game, path) = (open(&folder).0, folder.path().join(FILE));
    fs::remove_file(&path).unwrap();
    until(|| path.exists()).await;
    assert!(open(&folder).0.contents() == game.contents());
}

#[tokio::test]
async fn a_failed_write_holds_nothing_up_and_is_made_again() {
    let folder = TempDir::new().unwrap();
    let ((game, warnings), path) = (open(&folder), folder.path().join(FILE));
    // Unlike a permission, a folder in the file's place stops every user.
    fs::create_dir(&path).unwrap();
    game.act(PracticeAction::Spend { gil: 500 }, Doer::Plugin).unwrap();
    game.stored().await;
    until(|| warnings.list().concat().contains("cannot be stored")).await;

    fs::remove_dir(&path).unwrap();
    until(|| warnings.list().is_empty()).await;
    assert_eq!(open(&folder).0.view().gil, 99_500);
}
