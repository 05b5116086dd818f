//! Makes an entry small, and safe to print, whatever a plugin or the assistant put in it.

use serde_json::{Map, Value};
use xivmcp_messages::audit::AuditEntry;
use xivmcp_messages::effect::Effect;
use xivmcp_messages::text;

const NAME_CHARS: usize = 80;
const DETAIL_CHARS: usize = 1000;
const EFFECTS: usize = 48;
const ASSET_ID_CHARS: usize = 20;
const EFFECT_CHARS: usize = 160;
const ARGS_BYTES: usize = 2000;
/// One long argument leaves room for the others.
const TEXT_BYTES: usize = 1000;
const ARGS_DEPTH: usize = 16;
const CUT: &str = "…";
const SECRET_NAMES: [&str; 7] =
    ["password", "secret", "apikey", "playerkey", "authorization", "accesstoken", "authtoken"];

pub fn entry(mut entry: AuditEntry) -> AuditEntry {
    for name in [&mut entry.tool, &mut entry.decision, &mut entry.outcome].into_iter().flatten() {
        make_safe(name, NAME_CHARS);
    }
    if let Some(detail) = &mut entry.detail {
        make_safe(detail, DETAIL_CHARS);
    }
    if let Some(safe) = entry.call_id.as_ref().and_then(|id| made_safe(id.as_str(), NAME_CHARS)) {
        entry.call_id = Some(safe.as_str().into());
    }
    if let Some(safe) = entry.job_id.as_ref().and_then(|id| made_safe(id.as_str(), NAME_CHARS)) {
        entry.job_id = Some(safe.as_str().into());
    }
    entry.args = entry.args.map(arguments);
    if let Some(effects) = &mut entry.effects {
        let left_out = fit_effects(effects);
        if left_out > 0 {
            let detail = entry.detail.take().unwrap_or_default();
            entry.detail =
                Some(format!("{detail} {left_out} more changes are not listed.").trim().into());
        }
    }
    entry
}

pub fn arguments(args: Value) -> Value {
    ArgsBudget(ARGS_BYTES).fit(args, 0)
}

/// Undeclared changes are the last to be left out. Returns how many were.
fn fit_effects(effects: &mut Vec<Effect>) -> usize {
    let left_out = effects.len().saturating_sub(EFFECTS);
    if left_out > 0 {
        effects.sort_by_key(|effect| (effect.declared, effect.explained_by.is_some()));
        effects.truncate(EFFECTS);
    }
    for effect in effects {
        make_safe(&mut effect.detail, EFFECT_CHARS);
        effect.of.take_if(|asset| made_safe(asset.id(), ASSET_ID_CHARS).is_some());
    }
    left_out
}

fn make_safe(words: &mut String, max_chars: usize) {
    if let Some(safe) = made_safe(words, max_chars) {
        *words = safe;
    }
}

/// `None` if the words can stay as they are, as nearly all can.
fn made_safe(words: &str, max_chars: usize) -> Option<String> {
    let fits = words.len() <= max_chars && !words.contains(text::is_unsafe);
    (!fits).then(|| text::line(&text::shorten(words, max_chars), max_chars))
}

/// How many more bytes of arguments fit. They keep their shape; `…` marks each cut.
struct ArgsBudget(usize);

impl ArgsBudget {
    fn take(&mut self, bytes: usize) {
        self.0 = self.0.saturating_sub(bytes);
    }

    fn fit(&mut self, value: Value, depth: usize) -> Value {
        self.take(4);
        match value {
            Value::String(words) => self.fit_text(words).into(),
            Value::Array(_) | Value::Object(_) if depth == ARGS_DEPTH => CUT.into(),
            Value::Array(items) => self.fit_items(items, depth + 1).into(),
            Value::Object(fields) => self.fit_fields(fields, depth + 1).into(),
            scalar => {
                self.take(8);
                scalar
            }
        }
    }

    fn fit_text(&mut self, mut words: String) -> String {
        let max = self.0.min(TEXT_BYTES);
        if words.len() > max {
            words = format!("{}{CUT}", &words[..words.floor_char_boundary(max)]);
        }
        if words.contains(text::is_unsafe) {
            words = text::plain(&words).replace('\n', " ");
        }
        self.take(words.len());
        words
    }

    fn fit_items(&mut self, items: Vec<Value>, depth: usize) -> Vec<Value> {
        let mut fitted = Vec::new();
        for item in items {
            if self.0 == 0 {
                fitted.push(CUT.into());
                break;
            }
            fitted.push(self.fit(item, depth));
        }
        fitted
    }

    fn fit_fields(&mut self, fields: Map<String, Value>, depth: usize) -> Map<String, Value> {
        let mut fitted = Map::new();
        for (name, value) in fields {
            if self.0 == 0 {
                fitted.insert(CUT.to_owned(), CUT.into());
                break;
            }
            let mut name = self.fit_text(name);
            // Names that became alike must not hide each other's values.
            while fitted.contains_key(&name) {
                name.push_str(CUT);
                self.take(CUT.len());
            }
            let value = if names_a_secret(&name) { "(not logged)".into() } else { value };
            fitted.insert(name, self.fit(value, depth));
        }
        fitted
    }
}

fn names_a_secret(name: &str) -> bool {
    let letters = name.chars().filter(char::is_ascii_alphabetic);
    let folded: String = letters.map(|letter| letter.to_ascii_lowercase()).collect();
    SECRET_NAMES.iter().any(|secret| folded.ends_with(secret))
}
