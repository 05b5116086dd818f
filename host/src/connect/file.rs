//! Another program's settings file, replaced atomically and with a backup.

use std::path::{Path, PathBuf};
use std::{fs, io};

use xivmcp_actors::storage;

/// Claude Code keeps its history in the same file, which can make it large.
const MAX_BYTES: u64 = 64 * 1024 * 1024;
const MAX_BACKUPS: usize = 10;
const BOM: &str = "\u{feff}";

pub struct SettingsFile {
    path: PathBuf,
    /// `None` if there is no file yet.
    contents: Option<String>,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self, String> {
        let contents = match storage::read(path, MAX_BYTES).map(String::from_utf8) {
            Ok(Ok(text)) if !text.contains('\0') => Some(text),
            Ok(_) => return Err("it is not saved as UTF-8".into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(format!("it cannot be read ({error})")),
        };
        Ok(Self { path: path.into(), contents })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        let contents = self.contents.as_deref().unwrap_or_default();
        contents.strip_prefix(BOM).unwrap_or(contents)
    }

    /// Replaces the text, and returns where the earlier file is kept.
    pub fn replace(&self, text: &str) -> Result<Option<PathBuf>, String> {
        self.write(text).map_err(|error| format!("it cannot be written ({error})"))
    }

    fn write(&self, text: &str) -> io::Result<Option<PathBuf>> {
        // A file that links into someone's dotfiles stays a link.
        let target = match self.path.is_symlink() {
            true => fs::canonicalize(&self.path)?,
            false => std::path::absolute(&self.path)?,
        };
        let Some(earlier) = &self.contents else {
            target.parent().map(fs::create_dir_all).transpose()?;
            return storage::replace(&target, text.as_bytes()).map(|()| None);
        };
        if fs::metadata(&target)?.permissions().readonly() {
            return Err(io::Error::other("it is marked read-only"));
        }
        let backup = self.backup_path();
        storage::replace(&backup, earlier.as_bytes())?;
        let bom = if earlier.starts_with(BOM) { BOM } else { "" };
        let text = with_line_ends_of(self.text(), text);
        storage::replace(&target, [bom, &text].concat().as_bytes())?;
        Ok(Some(backup))
    }

    /// The first free backup name. When all are taken the last is reused, so the oldest backup stays.
    fn backup_path(&self) -> PathBuf {
        let numbered = |number| self.path.with_added_extension(format!("xivmcp-{number}.bak"));
        let free = (1..MAX_BACKUPS).map(numbered).find(|path| !path.exists());
        free.unwrap_or_else(|| numbered(MAX_BACKUPS))
    }
}

/// Gives the lines around an edit the ends that they had, and new lines the file's usual end.
fn with_line_ends_of(old: &str, new: &str) -> String {
    let usual =
        if old.matches("\r\n").count() * 2 > old.matches('\n').count() { "\r\n" } else { "\n" };
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let same = |(old, new): &(&&str, &&str)| split_line_end(old) == split_line_end(new);
    let head = old.iter().zip(&new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();

    let mut text = old[..head].concat();
    for (line, has_end) in new[head..new.len() - tail].iter().map(|line| split_line_end(line)) {
        text.extend([line, if has_end { usual } else { "" }]);
    }
    text + &old[old.len() - tail..].concat()
}

/// A line's text, and whether it had an end.
fn split_line_end(line: &str) -> (&str, bool) {
    let text = line.strip_suffix("\r\n").or(line.strip_suffix('\n'));
    (text.unwrap_or(line), text.is_some())
}
