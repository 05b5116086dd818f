//! What the window calls things, and the colour that goes with each word.

use std::borrow::Borrow;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use xivmcp_messages::capability::{Capabilities, Capability, Mode, Risk};
use xivmcp_messages::effect::Effect;
use xivmcp_messages::overview::PluginView;
use xivmcp_messages::question::Answer;
use xivmcp_messages::text::{grouped, line};
use xivmcp_messages::ui::{Label, Tone};

use super::parts::label;

const NAME_CHARS: usize = 48;

pub fn risk(capability: Capability) -> Label {
    match capability.info().risk {
        Risk::Low => label("Low risk", Tone::Good),
        Risk::Medium => label("Medium risk", Tone::Caution),
        Risk::High => label("High risk", Tone::Warning),
        Risk::Critical => label("Critical risk", Tone::Danger),
    }
}

/// "Spend gil · high risk" for each, the riskiest first.
pub fn risks(capabilities: Capabilities) -> Vec<Label> {
    let with_risk = |capability: Capability| {
        let risk = risk(capability);
        label(&format!("{} · {}", capability.title(), risk.text.to_lowercase()), risk.tone)
    };
    capabilities.iter().rev().map(with_risk).collect()
}

pub fn mode(mode: Mode) -> Label {
    let tone = match mode {
        Mode::Allow => Tone::Good,
        Mode::Ask => Tone::Info,
        Mode::Deny => Tone::Danger,
    };
    label(mode.title(), tone)
}

pub fn answer(answer: Answer) -> &'static str {
    match answer {
        Answer::Once => "Allow once",
        Answer::Session => "Allow for this session",
        Answer::Always => "Always allow",
        Answer::Job => "Allow for this job",
        Answer::Decline => "Decline",
        Answer::Me => "That was me",
        Answer::MeForCall => "Me, all through this call",
        Answer::MeWhilePlaying => "Me, whenever I play",
        Answer::NotMe => "Not me: suspend it",
    }
}

/// An undeclared change is a fault only in a line that is `flagged`.
pub fn effect(effect: &Effect, flagged: bool) -> (String, Tone) {
    match (effect.declared, &effect.explained_by) {
        (_, Some(_)) => (format!("{} (explained by another call)", effect.detail), Tone::Muted),
        (true, None) => (effect.detail.clone(), Tone::Plain),
        (false, None) if effect.by_player => (effect.detail.clone(), Tone::Muted),
        (false, None) if flagged => (format!("{} (not declared)", effect.detail), Tone::Danger),
        (false, None) => (format!("{} (not counted against it)", effect.detail), Tone::Muted),
    }
}

/// Whether the sentence tells of this effect. "1,500 gil spent" does not tell of "500 gil spent".
pub fn names(sentence: &str, effect: &Effect) -> bool {
    let mut places = sentence.match_indices(effect.detail.as_str());
    places.any(|(at, _)| at == 0 || sentence[..at].ends_with([' ', '(']))
}

/// A plugin chooses its own name, so its internal one is added where the two differ.
pub fn plugin(plugin: &PluginView) -> String {
    let bare = |name: &str| name.replace([' ', '-', '_', '.'], "").to_lowercase();
    let name = line(&plugin.name, NAME_CHARS);
    let id = plugin.plugin.as_str();
    match bare(&name) {
        same if same == bare(id) => name,
        none if none.is_empty() => id.to_owned(),
        _ => format!("{name} ({id})"),
    }
}

/// A time in the player's time zone, with the day unless it is today.
pub fn time(time: Timestamp, now: Timestamp) -> String {
    local_time(time, now, "%H:%M:%S")
}

/// The same, without seconds.
pub fn minute(time: Timestamp, now: Timestamp) -> String {
    local_time(time, now, "%H:%M")
}

fn local_time(time: Timestamp, now: Timestamp, format_today: &str) -> String {
    let zone = TimeZone::system();
    let time = zone.to_datetime(time);
    let today = zone.to_datetime(now).date();
    time.strftime(if time.date() == today { format_today } else { "%b %-d, %H:%M" }).to_string()
}

/// "a, b, c and 2 more"
pub fn listed(names: &[impl Borrow<str>], most: usize) -> String {
    let (named, rest) = names.split_at(most.min(names.len()));
    match rest.len() {
        0 => named.join(", "),
        more => format!("{} and {} more", named.join(", "), grouped(more as u64)),
    }
}

/// Whether each word of the search is in one of the texts, in any letter case.
pub fn matches_search<'a>(search: &str, texts: impl Iterator<Item = &'a str> + Clone) -> bool {
    let mut words = search.split_whitespace().map(str::to_lowercase);
    words.all(|word| texts.clone().any(|text| text.to_lowercase().contains(&word)))
}

/// The start of a description as one line. It is cut between words, where it has any.
pub fn excerpt(description: &str, max_chars: usize) -> String {
    let short = line(&description.replace("\n\n", " "), max_chars);
    match short.strip_suffix('…').and_then(|cut| cut.rsplit_once(' ')) {
        Some((words, part)) if part.len() < words.len() => {
            format!("{}…", words.trim_end_matches(['.', ',']))
        }
        _ => short,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_ends_between_words_where_there_are_any() {
        assert_eq!(excerpt("Digs.\n\nThen it rests.", 80), "Digs. Then it rests.");
        assert_eq!(excerpt("Digs a deep hole today", 15), "Digs a deep…");
        assert_eq!(excerpt("a 鉄鉱石を掘ります", 6), "a 鉄鉱石…");
    }
}
