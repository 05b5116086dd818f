//! The number and hash of the log's last line, kept beside the log.
//!
//! The chain cannot show that its own end was cut or edited. This copy is written about once a
//! second, and only of a line that is synced, so it never names more than the log had.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::storage;

pub const FILE_NAME: &str = "audit-end.json";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogEnd {
    pub seq: u64,
    pub hash: String,
}

impl LogEnd {
    /// `None` if none was kept.
    pub fn read(folder: &Path) -> io::Result<Option<Self>> {
        let bytes = storage::if_there(storage::read_text(&folder.join(FILE_NAME), 1024))?;
        Ok(bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
    }

    /// Overwrites the file in place and does not sync it, so that no intent waits behind it.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        // One length for all, so that a kill or a reader never meets a mixture of two.
        let text = format!("{:<99}\n", serde_json::to_string(self)?);
        let path = folder.join(FILE_NAME);
        match storage::private_options().write(true).open(&path) {
            Ok(mut file) if file.metadata()?.len() == text.len() as u64 => {
                file.write_all(text.as_bytes())
            }
            _ => storage::replace(&path, text.as_bytes()),
        }
    }
}

/// What is wrong with the file. It changes nothing.
pub(crate) fn check(folder: &Path) -> Vec<String> {
    let problem = |error| format!("{} cannot be read: {error}", folder.join(FILE_NAME).display());
    LogEnd::read(folder).err().map(problem).into_iter().collect()
}
