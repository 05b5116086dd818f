//! Edits TOML in place.

use serde_json::{Map, Value};
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike};

use super::{NAME, ServerEntry, SettingsFormat};

pub struct Toml;

impl SettingsFormat for Toml {
    fn find(&self, text: &str, servers_key: &str) -> Result<Option<Value>, String> {
        let document = parse(text)?;
        let Some(servers) = document.get(servers_key) else { return Ok(None) };
        let servers = servers.as_table_like().ok_or(format!("its {servers_key} is not a table"))?;
        Ok(servers.get(NAME).map(strings_of))
    }

    fn set(&self, text: &str, servers_key: &str, entry: &ServerEntry) -> Result<String, String> {
        let mut document = parse(text)?;
        let mut headless = Table::new();
        headless.set_implicit(true);
        let servers = document.entry(servers_key).or_insert(headless.into());
        let blank = if servers.is_table() { Table::new().into() } else { inline_table() };
        let own = servers.as_table_like_mut().map(|servers| servers.entry(NAME).or_insert(blank));
        let own = own.and_then(Item::as_table_like_mut);
        let own = own.ok_or(format!("its {servers_key}.{NAME} is not a table"))?;
        merge(own, &entry.fields);
        entry.conflicting_keys.iter().for_each(|key| drop(own.remove(key)));
        Ok(document.to_string())
    }

    fn remove(&self, text: &str, servers_key: &str) -> Result<String, String> {
        let mut document = parse(text)?;
        let servers = document.get_mut(servers_key).and_then(Item::as_table_like_mut);
        if let Some(Item::Table(removed)) = servers.and_then(|servers| servers.remove(NAME)) {
            keep_comments_above(&removed, &mut document);
        }
        Ok(document.to_string())
    }
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        format!("it is not valid TOML at line {line} ({})", error.message().trim())
    })
}

/// The tables, strings and lists of strings in an entry, which is all that is compared. Other
/// values become null.
fn strings_of(item: &Item) -> Value {
    match (item.as_table_like(), item.as_array()) {
        (Some(table), _) => table.iter().map(|(key, item)| (key, strings_of(item))).collect(),
        (_, Some(list)) => list.iter().map(toml_edit::Value::as_str).collect(),
        _ => item.as_str().into(),
    }
}

/// An entry's plain values are strings, and lists of them.
fn plain_value(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(plain_value).collect(),
        text => text.as_str().unwrap_or_default().into(),
    }
}

fn inline_table() -> Item {
    toml_edit::value(InlineTable::new())
}

fn merge(table: &mut dyn TableLike, fields: &Map<String, Value>) {
    for (key, wanted) in fields {
        let item = table.entry(key).or_insert(inline_table());
        match (wanted, item.as_table_like_mut()) {
            (Value::Object(inner), Some(table)) => merge(table, inner),
            // The file has no table here. The edit is refused when it is read back.
            (Value::Object(_), None) => {}
            _ => {
                let mut value = plain_value(wanted);
                if let Some(old) = item.as_value() {
                    *value.decor_mut() = old.decor().clone();
                }
                *item = value.into();
            }
        }
    }
}

/// Keeps the comments above a removed table, since they often belong to the table before it.
fn keep_comments_above(removed: &Table, document: &mut DocumentMut) {
    struct NextTable {
        position: Option<isize>,
        comments: Option<String>,
    }
    impl VisitMut for NextTable {
        fn visit_table_mut(&mut self, table: &mut Table) {
            if table.position().is_some()
                && table.position() == self.position
                && let Some(comments) = self.comments.take()
            {
                let prefix = comments + above(table);
                table.decor_mut().set_prefix(prefix);
            }
            visit_mut::visit_table_mut(self, table);
        }
    }
    fn above(table: &Table) -> &str {
        table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default()
    }

    let comments = Some(above(removed).to_owned()).filter(|text| text.contains('#'));
    let mut next = NextTable { position: removed.position().map(|at| at + 1), comments };
    next.visit_document_mut(document);
    if let Some(comments) = next.comments {
        let trailing = comments + document.trailing().as_str().unwrap_or_default();
        document.set_trailing(trailing);
    }
}
