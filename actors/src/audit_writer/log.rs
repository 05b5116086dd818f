//! Appends to the live file and rotates it. Whatever fails, the files hold one unbroken chain.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use xivmcp_messages::text::grouped;

use super::chain::ChainHead;
use super::end::{self, LogEnd};
use super::files::{self, Archive, LIVE, LOCK};
use super::line::NewLine;
use super::recovery::{self, LogState};
use super::retention::{RemovalPlan, SizeLimits};
use crate::clock::Clock;
use crate::storage;
use crate::warnings::Warnings;

const NEXT: &str = "audit.next";

/// The live file, and the lock that makes this its only writer.
pub struct AuditLog {
    pub folder: PathBuf,
    limits: SizeLimits,
    pub clock: Clock,
    pub warnings: Warnings,
    state: LogState,
    /// Open only while lines are coming.
    file: Option<File>,
    synced: bool,
    _lock: File,
}

impl AuditLog {
    pub fn open(
        folder: &Path,
        limits: SizeLimits,
        clock: Clock,
        warnings: Warnings,
    ) -> io::Result<Self> {
        let lock_path = folder.join(LOCK);
        let _lock = lock(&lock_path).map_err(storage::naming(&lock_path))?;
        let kept_end = match LogEnd::read(folder) {
            Err(error) if storage::is_damage(&error) => {
                storage::set_aside(&folder.join(end::FILE_NAME), "damaged")?;
                warn_of_lost_end(&format!("damaged ({error})"), &warnings);
                None
            }
            read => read.map_err(storage::naming(&folder.join(end::FILE_NAME)))?,
        };
        let state = recovery::recover(folder, kept_end.as_ref(), clock.now(), &warnings)?;
        let folder = folder.to_owned();
        Ok(Self { folder, limits, clock, warnings, state, file: None, synced: true, _lock })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(LIVE)
    }

    pub fn unknown_ends(&self) -> Vec<NewLine> {
        self.state.chain.unknown_ends(self.clock.now()).collect()
    }

    /// Hands all of `lines` to the operating system, or none. Returns whether the log grew.
    pub fn append(&mut self, lines: &[NewLine]) -> io::Result<bool> {
        let seq = self.state.chain.head.seq;
        let mut file = self.take_file()?;
        if !lines.is_empty() && self.state.bytes >= self.limits.file_bytes {
            self.rotate(file)?;
            file = self.take_file()?;
        }
        if self.state.bytes == 0 && self.state.chain.head.seq > 0 {
            let header = self.state.chain.header(self.clock.now(), self.state.chain.removed);
            self.write(&mut file, &header)?;
        }
        self.write(&mut file, &self.state.notes.clone())?;
        self.state.notes.clear();
        self.write(&mut file, lines)?;
        self.file = Some(file);
        Ok(self.state.chain.head.seq != seq)
    }

    /// On return, everything that was appended survives a power cut.
    pub fn sync(&mut self) -> io::Result<()> {
        if !self.synced {
            let file = self.take_file()?;
            file.sync_data()?;
            self.file = Some(file);
            self.synced = true;
        }
        Ok(())
    }

    /// Notes the last line beside the log. All must be synced.
    pub fn keep_end(&self) -> io::Result<()> {
        let ChainHead { seq, hash, .. } = &self.state.chain.head;
        LogEnd { seq: *seq, hash: hash.clone() }.write(&self.folder)
    }

    pub fn close(&mut self) {
        self.file = None;
    }

    fn write(&mut self, file: &mut File, lines: &[NewLine]) -> io::Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        let (bytes, head) = self.state.chain.encode(lines)?;
        self.synced = false;
        if let Err(error) = file.write_all(&bytes) {
            self.state.torn = file.set_len(self.state.bytes).is_err();
            return Err(error);
        }
        self.commit(lines, bytes.len(), head);
        Ok(())
    }

    fn commit(&mut self, lines: &[NewLine], bytes: usize, head: ChainHead) {
        if self.state.bytes == 0 {
            self.state.first = self.state.chain.head.seq + 1;
        }
        self.state.bytes += bytes as u64;
        self.state.chain.commit(lines, head);
    }

    /// The live file, placed at the end of its last whole line.
    fn take_file(&mut self) -> io::Result<File> {
        if let Some(file) = self.file.take()
            && file.metadata()?.len() == self.state.bytes
        {
            return Ok(file);
        }
        let path = self.path();
        let found = files::if_there(fs::metadata(&path))?.map(|metadata| metadata.len());
        let length = found.unwrap_or(0);
        if length < self.state.bytes || (length > self.state.bytes && !self.state.torn) {
            self.recover_from_outside_change()?;
        }
        let mut options = storage::private_options();
        if found.is_none() {
            storage::create_folder(&self.folder)?;
        }
        let mut file = storage::patiently(|| options.write(true).create(true).open(&path))?;
        if self.state.bytes == 0 {
            storage::sync_parent(&path)?;
        }
        if self.state.torn && file.metadata()?.len() > self.state.bytes {
            file.set_len(self.state.bytes)?;
        }
        self.state.torn = false;
        file.seek(SeekFrom::Start(self.state.bytes))?;
        Ok(file)
    }

    fn recover_from_outside_change(&mut self) -> io::Result<()> {
        let now = self.clock.now();
        let found = recovery::recover(&self.folder, None, now, &self.warnings)?;
        let expected = std::mem::replace(&mut self.state, found);
        let detail = format!(
            "Another program changed or removed {LIVE} while the host ran. Its last line had been {}.",
            grouped(expected.chain.head.seq)
        );
        self.warnings.warn("audit log changed", &detail);
        self.state.chain.open_intents = expected.chain.open_intents;
        self.state.notes.extend(expected.notes);
        self.state.notes.push(NewLine::note(now, detail));
        Ok(())
    }

    /// Archives the live file. The new one says what will be removed before anything is.
    fn rotate(&mut self, full: File) -> io::Result<()> {
        full.sync_data()?;
        drop(full);
        let (live, next) = (self.path(), self.folder.join(NEXT));
        let archive = Archive { kept: false, first: self.state.first, bytes: self.state.bytes };
        let mut archives = files::archives(&self.folder)?;
        archives.push(archive);
        let plan = RemovalPlan::new(&archives, self.limits, self.state.chain.removed);

        // All that needs disk space comes first, so that a full disk leaves the live file in place.
        let header = self.state.chain.header(self.clock.now(), plan.removed);
        let (bytes, head) = self.state.chain.encode(&header)?;
        storage::replace(&next, &bytes)?;
        storage::patiently(|| fs::rename(&live, archive.path(&self.folder)))?;
        self.state.bytes = 0;
        storage::patiently(|| fs::rename(&next, &live))?;
        self.commit(&header, bytes.len(), head);
        storage::sync_parent(&live)?;

        // The archives may outgrow their limit only until the next rotation has tried again.
        match plan.carry_out(&self.folder, self.limits) {
            Ok(()) => self.warnings.clear("audit archives"),
            Err(error) => self.warnings.warn(
                "audit archives",
                format!(
                    "Old audit files cannot be tidied: {error}. The player can {}.",
                    storage::remedy(&error)
                ),
            ),
        }
        Ok(())
    }
}

pub fn warn_of_lost_end(how: &str, warnings: &Warnings) {
    let warning = format!(
        "{} was {how}, so it cannot be told whether the newest lines of {LIVE} were cut or edited.",
        end::FILE_NAME
    );
    warnings.warn(end::FILE_NAME, warning);
}

/// Takes the lock file. After a panic, the writer before this one may need a moment to let go.
fn lock(path: &Path) -> io::Result<File> {
    let file = match files::if_there(File::open(path))? {
        Some(file) => file,
        None => storage::private_options().append(true).create(true).open(path)?,
    };
    for _ in 0..1000 {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Err(io::Error::new(io::ErrorKind::ResourceBusy, "another writer holds the audit log"))
}
