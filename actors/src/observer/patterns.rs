//! Patterns: unexplained changes that follow a plugin's calls more often than chance would have it.
//!
//! A call is *followed* by a kind of change if one comes during it or within `follow` after. Each
//! change follows at most one call of a plugin. Two counts, either of which makes a pattern:
//!
//! - On a quiet character, five followed calls: the player gives no input, and that kind of change
//!   has not come at any other time of late.
//! - Otherwise the plugin's *lead* over chance. A followed call adds one, and every call takes away
//!   its chance of being followed anyway. The lead never goes below zero.
//!
//! `scripts/bench-evenings` shows what a change of the numbers here does.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::effect::{EffectKind, EffectKinds};
use xivmcp_messages::ids::{CallId, PluginId};
use xivmcp_messages::limits::REMEMBERED_PLUGINS;
use xivmcp_messages::text::count;

const QUIET_CALLS: u32 = 5;
const LEAD: f64 = 5.0;
/// Play comes in bursts, so even the shortest call is given this chance of being followed.
const LEAST_CHANCE: f64 = 0.3;
/// How often a change comes otherwise is measured over each of these, and the higher chance counts.
const SHORT_TERM: Duration = Duration::from_secs(30);
const LONG_TERM: Duration = Duration::from_mins(10);
/// The least rate that is assumed, in changes a second, since calls may leave no time to measure it.
const LEAST_RATE: f64 = 1.0 / 400.0;
const OPEN_CALLS: usize = 64;
const RECENT_CHANGES: usize = 512;

pub(super) struct Patterns {
    follow: Duration,
    plugins: HashMap<PluginId, PluginCalls>,
    /// Oldest first.
    recent: VecDeque<UnexplainedChange>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Pattern {
    pub call: CallInfo,
    pub kind: EffectKind,
    /// The counts, for the player.
    pub summary: String,
}

struct UnexplainedChange {
    kind: EffectKind,
    at: Instant,
    /// The plugins during or just after whose calls it came.
    near: Vec<PluginId>,
}

struct PluginCalls {
    /// Those that a change can still follow, oldest first.
    open: VecDeque<OpenCall>,
    last: CallInfo,
    tallies: BTreeMap<EffectKind, Tally>,
}

struct OpenCall {
    id: CallId,
    started: Instant,
    ended: Option<Instant>,
    followed_by: EffectKinds,
}

#[derive(Default)]
struct Tally {
    lead: f64,
    /// Followed calls on a quiet character.
    quiet: u32,
    /// The calls since both counts were zero, and how many of those were followed.
    calls: u32,
    followed: u32,
}

impl Patterns {
    pub fn new(follow: Duration) -> Self {
        Self { follow, plugins: HashMap::new(), recent: VecDeque::new() }
    }

    pub fn call_began(&mut self, call: &CallInfo, now: Instant) {
        let Some(plugin) = &call.plugin else { return };
        if self.plugins.len() >= REMEMBERED_PLUGINS {
            self.plugins.retain(|_, calls| !calls.tallies.is_empty());
        }
        self.close_calls(plugin, now);
        let new =
            || PluginCalls { open: VecDeque::new(), last: call.clone(), tallies: BTreeMap::new() };
        let calls = self.plugins.entry(plugin.clone()).or_insert_with(new);
        calls.last = call.clone();
        let followed_by = EffectKinds::empty();
        calls.open.push_back(OpenCall {
            id: call.id.clone(),
            started: now,
            ended: None,
            followed_by,
        });
    }

    /// A call that never ran says nothing of what follows its plugin's calls.
    pub fn call_withdrawn(&mut self, call: &CallInfo) {
        if let Some(calls) = call.plugin.as_ref().and_then(|plugin| self.plugins.get_mut(plugin)) {
            calls.open.retain(|open| open.id != call.id);
        }
    }

    /// A call's chance of being followed is known only now, so this is when its changes count.
    pub fn call_ended(&mut self, call: &CallInfo, now: Instant) -> Vec<Pattern> {
        let Some(plugin) = &call.plugin else { return Vec::new() };
        let open = self
            .plugins
            .get_mut(plugin)
            .and_then(|calls| calls.open.iter_mut().rfind(|it| it.id == call.id));
        let Some(open) = open else { return Vec::new() };
        open.ended = Some(now);
        let (length, kinds) = (now - open.started, open.followed_by);
        kinds.iter().filter_map(|kind| self.count_followed(plugin, kind, length, now)).collect()
    }

    /// Takes a change that no call explains. Several of a kind in one report are one.
    pub fn changed(&mut self, kind: EffectKind, at_controls: bool, now: Instant) -> Vec<Pattern> {
        let mut near = Vec::new();
        let mut found = Vec::new();
        for plugin in self.plugins.keys().cloned().collect::<Vec<_>>() {
            self.close_calls(&plugin, now);
            let is_quiet = !at_controls && self.times_otherwise(&plugin, kind, LONG_TERM, now) == 0;
            let Some(calls) = self.plugins.get_mut(&plugin) else { continue };
            if calls.open.is_empty() {
                calls.tallies.entry(kind).and_modify(|tally| tally.quiet = 0);
                continue;
            }
            near.push(plugin.clone());
            let Some(call) = calls.open.iter_mut().find(|call| !call.followed_by.contains(kind))
            else {
                continue;
            };
            call.followed_by |= kind;
            calls.tallies.entry(kind).or_default().quiet += u32::from(is_quiet);
            if let Some(length) = call.ended.map(|ended| ended - call.started) {
                found.extend(self.count_followed(&plugin, kind, length, now));
            }
        }
        if self.recent.len() == RECENT_CHANGES {
            self.recent.pop_front();
        }
        self.recent.push_back(UnexplainedChange { kind, at: now, near });
        found
    }

    /// Starts a plugin's counts afresh, since the player has had their say about it.
    pub fn forget(&mut self, plugin: &PluginId) {
        self.plugins.remove(plugin);
    }

    /// Counts the calls that nothing can follow any more. A flood closes the oldest early.
    fn close_calls(&mut self, plugin: &PluginId, now: Instant) {
        while let Some(calls) = self.plugins.get_mut(plugin) {
            let is_full = calls.open.len() >= OPEN_CALLS;
            let is_over = |call: &OpenCall| {
                call.ended.is_some_and(|ended| is_full || ended + self.follow < now)
            };
            // They are in the order in which they began, and none ends before that.
            let may_be_over = |call: &&OpenCall| is_full || call.started + self.follow < now;
            let index = calls.open.iter().take_while(may_be_over).position(is_over);
            let Some(call) = index.and_then(|index| calls.open.remove(index)) else { return };
            let length = call.ended.unwrap_or(now) - call.started;
            let counted: EffectKinds = calls.tallies.keys().copied().collect();
            for kind in counted - call.followed_by {
                self.count(plugin, kind, length, false, now);
            }
        }
    }

    fn count_followed(
        &mut self,
        plugin: &PluginId,
        kind: EffectKind,
        length: Duration,
        now: Instant,
    ) -> Option<Pattern> {
        self.count(plugin, kind, length, true, now);
        let otherwise = self.times_otherwise(plugin, kind, LONG_TERM, now);
        let calls = self.plugins.get_mut(plugin)?;
        let tally = calls.tallies.get(&kind)?;
        if tally.quiet < QUIET_CALLS && tally.lead < LEAD {
            return None;
        }
        let summary = format!(
            "{} of the last {} of {plugin} were followed by {} that no call explains, which came {} otherwise in {} minutes. Was that you?",
            tally.followed,
            count(tally.calls, "call"),
            kind.title(),
            count(otherwise, "time"),
            LONG_TERM.as_secs() / 60,
        );
        calls.tallies.remove(&kind);
        Some(Pattern { call: calls.last.clone(), kind, summary })
    }

    fn count(
        &mut self,
        plugin: &PluginId,
        kind: EffectKind,
        length: Duration,
        followed: bool,
        now: Instant,
    ) {
        let rate_over = |term: Duration| {
            self.times_otherwise(plugin, kind, term, now) as f64 / term.as_secs_f64()
        };
        let seconds = (length + self.follow).as_secs_f64();
        // What goes on just now may be a program's steady beat, which no call can miss.
        let short_term = (rate_over(SHORT_TERM) * seconds).min(1.0);
        let long_term = 1.0 - (-rate_over(LONG_TERM).max(LEAST_RATE) * seconds).exp();
        let chance = LEAST_CHANCE + (1.0 - LEAST_CHANCE) * short_term.max(long_term);
        let Some(calls) = self.plugins.get_mut(plugin) else { return };
        let tally = calls.tallies.entry(kind).or_default();
        tally.lead = (tally.lead + f64::from(followed) - chance).max(0.0);
        tally.calls = tally.calls.saturating_add(1);
        tally.followed += u32::from(followed);
        if tally.lead == 0.0 && tally.quiet == 0 {
            calls.tallies.remove(&kind);
        }
    }

    /// How often this kind of change came lately, away from the plugin's calls.
    fn times_otherwise(
        &self,
        plugin: &PluginId,
        kind: EffectKind,
        term: Duration,
        now: Instant,
    ) -> usize {
        let lately = self.recent.iter().rev().take_while(|change| now - change.at <= term);
        lately.filter(|change| change.kind == kind && !change.near.contains(plugin)).count()
    }
}
