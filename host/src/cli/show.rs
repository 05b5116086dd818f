//! What the read-only commands share: colours, tables, times and JSON on stdout.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use serde::Serialize;
use xivmcp_actors::clock;
use xivmcp_messages::text;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARY: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

const CELL_CHARS: usize = 2000;

/// One line of text in one style, without control characters.
pub struct Cell(String, Style);

pub fn cell(words: impl ToString, style: Style) -> Cell {
    let words = words.to_string();
    Cell(text::shorten(&text::plain(&words).replace('\n', " "), CELL_CHARS).into(), style)
}

/// A state or an outcome, coloured as good, bad, inactive or pending.
pub fn state(word: &str) -> Cell {
    let style = match word {
        "ok" | "running" | "completed" | "done" | "enabled" => GOOD,
        "failed" | "suspended" | "unknown" => BAD,
        "queued" | "skipped" | "kept_disabled" => DIM,
        _ => WARY,
    };
    cell(word.replace('_', " "), style)
}

impl std::fmt::Display for Cell {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self(words, style) = self;
        write!(formatter, "{style}")?;
        formatter.pad(words)?;
        write!(formatter, "{style:#}")
    }
}

/// Stdout, without colours unless it is a terminal that wants them.
pub fn stdout() -> impl Write {
    io::BufWriter::new(anstream::stdout())
}

pub fn print(text: &str) -> io::Result<()> {
    let mut out = stdout();
    out.write_all(text.as_bytes()).and_then(|()| out.flush())
}

/// One line. Characters that could steer a terminal are escaped, which changes no value.
pub fn json(value: &impl Serialize) -> io::Result<String> {
    Ok(escaped(&serde_json::to_string(value)?) + "\n")
}

pub fn escaped(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if text::is_unsafe(c) {
            safe.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Lines up the cells of each row but its last, which may be of any length.
pub fn table(rows: &[Vec<Cell>]) -> String {
    let width = |column: usize| {
        let padded = rows.iter().filter(|row| column + 1 < row.len());
        padded.map(|row| row[column].0.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let mut text = String::new();
    for row in rows {
        let shown = row.iter().rposition(|cell| !cell.0.is_empty()).unwrap_or(0);
        for (cell, width) in row[..shown].iter().zip(&widths).filter(|(_, width)| **width > 0) {
            text += &format!("{cell:width$}  ");
        }
        text += &row.get(shown).map_or_else(|| "\n".to_owned(), |cell| format!("{cell}\n"));
    }
    text
}

/// The line that joins one of `count` children to a tree.
pub fn branch(index: usize, count: usize) -> &'static str {
    if index + 1 == count { "└─" } else { "├─" }
}

/// A clock time, and how long before `now` that was.
pub fn time_and_age(time: Timestamp, now: Timestamp) -> String {
    format!("{} ({} ago)", clock::local(time), micros(micros_between(time, now)))
}

/// Zero if the clock was set back in between.
pub fn micros_between(earlier: Timestamp, later: Timestamp) -> u64 {
    later.duration_since(earlier).as_micros().try_into().unwrap_or(0)
}

/// A duration in the unit that suits it.
pub fn micros(micros: u64) -> String {
    let millis = micros as f64 / 1e3;
    let seconds = micros / 1_000_000;
    match micros {
        ..1000 => format!("{micros} µs"),
        1000..999_950 => format!("{millis:.1} ms"),
        999_950..60_000_000 => format!("{:.1} s", millis / 1e3),
        60_000_000..3_600_000_000 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_lines_up_and_lets_no_word_steer_the_terminal() {
        let rows = [["é", "", "x\u{1b}[2J\ny"], ["long", "", ""]];
        let rows = rows.map(|row| row.iter().map(|words| cell(words, PLAIN)).collect());
        assert_eq!(table(&rows), "é     x[2J y\nlong\n");
    }

    #[test]
    fn json_keeps_its_value_without_a_raw_direction_mark() {
        let words = "a\u{202e}\u{9b}\u{e0041}鉄";
        let line = json(&words).unwrap();
        assert!(!line.trim_end().contains(text::is_unsafe));
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), words);
    }

    #[test]
    fn a_duration_takes_the_unit_that_suits_it() {
        let shown = [999, 1500, 999_999, 61_000_000, 30_000_000_000].map(micros);
        assert_eq!(shown, ["999 µs", "1.5 ms", "1.0 s", "1 min 1 s", "8 h 20 min"]);
    }
}
