//! The player's bridges: the `.ron` files in `bridges`, in the data folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

use xivmcp_messages::limits::BRIDGE_FILES;

use super::{Bridge, file};

pub const FOLDER: &str = "bridges";

/// What the folder held when it was last read.
#[derive(Clone, Default)]
pub(super) struct Folder {
    files: Vec<FileStamp>,
    pub bridges: Vec<Arc<Bridge>>,
    /// A line for each file that is refused.
    pub problems: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct FileStamp {
    path: PathBuf,
    bytes: u64,
    modified: Option<SystemTime>,
}

impl Folder {
    /// Reads the files again if any has come, gone or changed. It blocks.
    pub fn refreshed(self, data_dir: &Path) -> Self {
        let folder = data_dir.join(FOLDER);
        match list(&folder) {
            Ok(files) if files == self.files && !files.is_empty() => self,
            Ok(files) => Self::read(files),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::default(),
            Err(error) => {
                let problem = format!(
                    "{} cannot be read ({error}). Check that it is a folder that you may read.",
                    folder.display()
                );
                Self { problems: vec![problem], ..Self::default() }
            }
        }
    }

    fn read(files: Vec<FileStamp>) -> Self {
        let (mut bridges, mut problems) = (Vec::<Arc<Bridge>>::new(), Vec::new());
        for FileStamp { path, .. } in files.iter().take(BRIDGE_FILES) {
            let shown = path.display();
            if !has_extension(path, "ron") {
                problems.push(format!("{shown} is not read. Rename it so that it ends in .ron."));
                continue;
            }
            match file::load(path) {
                Ok(bridge) if bridges.iter().any(|other| other.plugin == bridge.plugin) => {
                    problems.push(format!(
                        "{shown}: another file is {} already. Give this one a name of its own.",
                        bridge.plugin
                    ));
                }
                Ok(bridge) => bridges.push(Arc::new(bridge)),
                Err(refusal) => problems.push(refusal.to_string()),
            }
        }
        if files.len() > BRIDGE_FILES {
            problems
                .push(format!("Only the first {BRIDGE_FILES} bridge files are read. Remove some."));
        }
        Self { files, bridges, problems }
    }
}

/// In the order of their names. Hidden files are editors' own.
fn list(folder: &Path) -> io::Result<Vec<FileStamp>> {
    let is_meant = |path: &PathBuf| {
        // Notepad adds .txt, and Explorer hides it.
        let saved_as_text =
            has_extension(path, "txt") && has_extension(&path.with_extension(""), "ron");
        let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        (has_extension(path, "ron") || saved_as_text) && !is_hidden
    };
    let stamp = |path: PathBuf| {
        let file = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        Some(FileStamp { path, bytes: file.len(), modified: file.modified().ok() })
    };
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter(is_meant).filter_map(stamp).collect();
    files.sort();
    Ok(files)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
