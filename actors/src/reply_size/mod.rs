//! Measuring a reply, and making it fit. A length is what AI apps measure: UTF-16 units, and JSON
//! with its escapes.

mod page;
pub(crate) mod shrink;

use std::io;

use serde::Serialize;

pub(crate) use self::page::Page;

pub(crate) fn text_length(text: &str) -> usize {
    utf16_units(text.as_bytes())
}

pub(crate) fn json_length(value: &impl Serialize) -> usize {
    measure(value, utf16_units)
}

pub(crate) fn json_bytes(value: &impl Serialize) -> usize {
    measure(value, <[u8]>::len)
}

fn measure(value: &impl Serialize, size_of: impl Fn(&[u8]) -> usize) -> usize {
    let mut counter = Counter { size: 0, size_of };
    // A value always serializes, and the counter takes any bytes.
    let _ = serde_json::to_writer(&mut counter, value);
    counter.size
}

/// The longest start of `text` that takes at most `room` inside a JSON string.
pub(crate) fn start_of(text: &str, room: usize) -> &str {
    let mut length = 0;
    let overflows = |c: char| {
        length += match c {
            '"' | '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => r"\n".len(),
            ..' ' => r"\u0000".len(),
            _ => c.len_utf16(),
        };
        length > room
    };
    text.split(overflows).next().unwrap_or_default()
}

fn utf16_units(utf8: &[u8]) -> usize {
    let units = |byte: &u8| match byte {
        0x80..=0xbf => 0,
        0xf0.. => 2,
        _ => 1,
    };
    utf8.iter().map(units).sum()
}

struct Counter<F> {
    size: usize,
    size_of: F,
}

impl<F: Fn(&[u8]) -> usize> io::Write for Counter<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.size += (self.size_of)(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
