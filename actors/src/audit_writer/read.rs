//! Reads the log, with or without a running host. Everything here blocks.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use dashmap::DashSet;
use memchr::memmem::Finder;
use xivmcp_messages::audit::{AuditLine, AuditPage, AuditQuery};

use super::files::{self, LogFile, seq_of};
use super::line;

const PAGE_LINES: usize = 1000;
const REMEMBERED_MISSES: usize = 8192;

/// A line that a query matched.
pub struct MatchedLine<'a> {
    pub line: AuditLine,
    /// As it is stored, without its line end.
    pub bytes: &'a [u8],
}

/// Reads pages, newest first.
#[derive(Default)]
pub struct Pager {
    /// The archives, by name and size, in which a search found nothing. They never change, so a
    /// card that shows a quiet plugin's lines has them searched once.
    misses: DashSet<(String, u64, Vec<String>)>,
}

impl Pager {
    pub fn page(&self, folder: &Path, query: &AuditQuery) -> io::Result<AuditPage> {
        let limit = query.limit.clamp(1, PAGE_LINES);
        // One line more tells whether there is an older page.
        let mut lines = Vec::new();
        self.newest(folder, query, limit + 1, |line| lines.push(line))?;
        let has_more = lines.len() > limit;
        lines.truncate(limit);
        let older = lines.last().filter(|_| has_more).map(|line| line.seq);
        Ok(AuditPage { lines, older })
    }

    fn newest(
        &self,
        folder: &Path,
        query: &AuditQuery,
        mut wanted: usize,
        mut visit: impl FnMut(AuditLine),
    ) -> io::Result<()> {
        let search = Search::new(query);
        let mut before = query.before.unwrap_or(u64::MAX);
        for file in files::snapshot(folder)?.iter().rev() {
            let key = (file.name.clone(), file.bytes, search.words.clone());
            if file.first.is_some_and(|first| first >= before) || self.misses.contains(&key) {
                continue;
            }
            let mut is_miss = file.first.is_some();
            for index in file.blocks().rev() {
                let block = file.block(index)?;
                if files::split(&block).find_map(seq_of).is_some_and(|first| first >= before) {
                    is_miss = false;
                    continue;
                }
                let candidates = search.candidates(&block);
                is_miss &= candidates.is_empty();
                for range in candidates.into_iter().rev() {
                    let Ok(line) = line::parse(&block[range]) else { continue };
                    if line.seq < before && search.matches(&line) {
                        // A thinning that was cut short leaves evidence in two files.
                        before = line.seq;
                        visit(line);
                        wanted -= 1;
                        if wanted == 0 {
                            return Ok(());
                        }
                    }
                }
            }
            if is_miss {
                if self.misses.len() >= REMEMBERED_MISSES {
                    self.misses.clear();
                }
                self.misses.insert(key);
            }
        }
        Ok(())
    }
}

/// Reads matching lines oldest first, and on each later read those that have come since.
pub struct Follower {
    folder: PathBuf,
    query: AuditQuery,
    /// The `seq` to go on from.
    next: u64,
    /// How many lines were passed over because they cannot be read.
    pub unreadable: u64,
}

impl Follower {
    /// Starts at the `query.limit` newest matches, or with a limit of 0 at the oldest.
    pub fn new(folder: &Path, query: AuditQuery) -> io::Result<Self> {
        let mut next = 0;
        if query.limit > 0 {
            Pager::default().newest(folder, &query, query.limit, |line| next = line.seq)?;
        }
        Ok(Self { folder: folder.to_owned(), query, next, unreadable: 0 })
    }

    pub fn read_new(
        &mut self,
        mut visit: impl FnMut(MatchedLine) -> io::Result<()>,
    ) -> io::Result<()> {
        let log_files = files::snapshot(&self.folder)?;
        let Some(live) = log_files.last() else { return Ok(()) };
        match live.last_seq()? {
            Some(last) if last + 1 == self.next => return Ok(()),
            // The file was set aside, and a new one counts again from an earlier line.
            Some(last) if last < self.next => self.next = seq_of(&live.first_line()?).unwrap_or(0),
            _ => {}
        }
        let search = Search::new(&self.query);
        let whole_from = log_files.iter().find(|file| !file.kept).and_then(|file| file.first);
        let start =
            log_files.iter().rposition(|file| file.first.is_some_and(|first| first <= self.next));
        for file in &log_files[start.unwrap_or(0)..] {
            let end = whole_from.filter(|_| file.kept).unwrap_or(u64::MAX);
            let wanted = self.next..end.min(self.query.before.unwrap_or(u64::MAX));
            for index in block_of(file, self.next)?..file.blocks().end {
                let block = file.block(index)?;
                for range in search.candidates(&block) {
                    let bytes = block[range].trim_ascii_end();
                    match line::parse(bytes) {
                        Ok(line) if wanted.contains(&line.seq) && search.matches(&line) => {
                            visit(MatchedLine { line, bytes })?;
                        }
                        Ok(_) => {}
                        Err(_) => self.unreadable += 1,
                    }
                }
            }
            if !file.kept {
                self.next = self.next.max(file.last_seq()?.map_or(0, |last| last + 1));
            }
        }
        Ok(())
    }
}

/// The last block that begins no later than line `seq`.
fn block_of(file: &LogFile, seq: u64) -> io::Result<u64> {
    if seq_of(&file.first_line()?).is_some_and(|first| first < seq) {
        for index in file.blocks().rev() {
            if files::split(&file.block(index)?).find_map(seq_of).is_some_and(|first| first <= seq)
            {
                return Ok(index);
            }
        }
    }
    Ok(0)
}

/// A query, with the words that a line must hold to be worth parsing.
struct Search<'a> {
    query: &'a AuditQuery,
    /// In lower case if one is a plugin's name, since those compare without case.
    words: Vec<String>,
    finders: Vec<Finder<'static>>,
}

impl<'a> Search<'a> {
    fn new(query: &'a AuditQuery) -> Self {
        let json = |text: &str| serde_json::Value::from(text).to_string();
        let words = [
            query.call.as_ref().map(|call| json(call.as_str())),
            query.job.as_ref().map(|job| json(job.as_str())),
            query.plugin.as_ref().map(|plugin| format!("{plugin}\"")),
            query.tool.as_deref().map(json),
            query.kind.and_then(|kind| serde_json::to_string(&kind).ok()),
            query.flagged_only.then(|| r#""flagged":true"#.to_owned()),
        ];
        let mut words: Vec<_> = words.into_iter().flatten().collect();
        if query.plugin.is_some() {
            words.iter_mut().for_each(|word| word.make_ascii_lowercase());
        }
        let finders = words.iter().map(|word| Finder::new(word).into_owned()).collect();
        Self { query, words, finders }
    }

    /// Where in a block the lines are that hold every word.
    fn candidates(&self, block: &[u8]) -> Vec<Range<usize>> {
        let lowered = self.query.plugin.as_ref().map(|_| block.to_ascii_lowercase());
        let folded = lowered.as_deref().unwrap_or(block);
        let holds_all = |text: &[u8]| self.finders.iter().all(|word| word.find(text).is_some());
        if !holds_all(folded) {
            return Vec::new();
        }
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', block);
        let lines = ends.map(|end| std::mem::replace(&mut start, end + 1)..end);
        lines.filter(|line| holds_all(&folded[line.clone()])).collect()
    }

    fn matches(&self, AuditLine { entry, .. }: &AuditLine) -> bool {
        let AuditQuery { plugin, tool, kind, call, job, flagged_only, .. } = self.query;
        plugin.as_ref().is_none_or(|plugin| entry.concerns(plugin))
            && (tool.is_none() || entry.tool == *tool)
            && kind.is_none_or(|kind| entry.kind == kind)
            && (call.is_none() || entry.call_id == *call)
            && (job.is_none() || entry.job_id == *job)
            && (!flagged_only || entry.flagged == Some(true))
    }
}
