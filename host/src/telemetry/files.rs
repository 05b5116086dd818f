//! `traces/trace.jsonl` and the few older files behind it. Everything here blocks.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use xivmcp_actors::storage;

use super::record::{Fields, LogLine, Trace};

const FILE_BYTES: u64 = 8 << 20;
const FILES: usize = 4;

pub struct TraceFiles {
    folder: PathBuf,
    file_bytes: u64,
}

/// All that the files hold of one call or job.
#[derive(Default)]
pub struct TraceHistory {
    /// The call, or each run of the job and each of its calls, oldest first.
    pub traces: Vec<Trace>,
    pub events: Vec<LogLine>,
}

impl TraceFiles {
    pub fn new(data_dir: &Path) -> Self {
        Self::of_size(data_dir, FILE_BYTES)
    }

    pub(super) fn of_size(data_dir: &Path, file_bytes: u64) -> Self {
        Self { folder: data_dir.join("traces"), file_bytes }
    }

    /// Age 0 is the file being written.
    fn path(&self, age: usize) -> PathBuf {
        self.folder.join(if age == 0 { "trace.jsonl".into() } else { format!("trace.{age}.jsonl") })
    }

    /// Opens the file anew each time, so that it recovers from a full disk or a deleted folder.
    pub(super) fn append(&self, lines: &[u8]) -> io::Result<()> {
        let mut file = self.open()?;
        let length = file.metadata()?.len();
        if length > 0 && length + lines.len() as u64 > self.file_bytes {
            drop(file);
            self.rotate()?;
            file = self.open()?;
        } else if length > 0 {
            let mut last = [0];
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
            if last != *b"\n" {
                file.write_all(b"\n")?;
            }
        }
        file.write_all(lines)
    }

    fn open(&self) -> io::Result<File> {
        let open =
            || storage::private_options().read(true).append(true).create(true).open(self.path(0));
        open().or_else(|_| fs::create_dir(&self.folder).and_then(|()| open()))
    }

    fn rotate(&self) -> io::Result<()> {
        for age in (1..FILES).rev().filter(|age| self.path(age - 1).exists()) {
            storage::patiently(|| fs::rename(self.path(age - 1), self.path(age)))?;
        }
        Ok(())
    }

    /// Visits every line of every file, oldest first.
    pub(super) fn each_line(&self, mut visit: impl FnMut(&str)) -> io::Result<()> {
        for age in (0..FILES).rev() {
            let bytes = match storage::read(&self.path(age), 8 * FILE_BYTES) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                bytes => bytes?,
            };
            String::from_utf8_lossy(&bytes).lines().for_each(&mut visit);
        }
        Ok(())
    }

    /// Lines that cannot be read are passed over.
    pub fn find(&self, id: &str) -> io::Result<TraceHistory> {
        let mut found = TraceHistory::default();
        self.each_line(|line| {
            if line.contains(id) {
                found.add_if_about(line, id);
            }
        })?;
        found.traces.sort_by_key(|trace| trace.time);
        Ok(found)
    }
}

impl TraceHistory {
    fn add_if_about(&mut self, line: &str, id: &str) {
        let is_about =
            |fields: &Fields| [fields.text("call"), fields.text("job")].contains(&Some(id));
        if let Ok(trace) = serde_json::from_str::<Trace>(line) {
            if is_about(&trace.fields) {
                let is_earlier_state = |earlier: &Trace| {
                    (earlier.time, &earlier.span, earlier.fields.text("call"))
                        == (trace.time, &trace.span, trace.fields.text("call"))
                };
                self.traces.retain(|earlier| !is_earlier_state(earlier));
                self.traces.push(trace);
            }
        } else if let Ok(event) = serde_json::from_str::<LogLine>(line)
            && is_about(&event.fields)
        {
            self.events.push(event);
        }
    }
}
