//! Plain lines on stderr, from a thread of their own: nobody may be reading the pipe.

use std::io::{self, Write};

use jiff::tz::TimeZone;
use tracing::Level;

use super::queue::{Batch, BatchWriter, Queue};
use super::record::{Fields, LogLine};

pub type Terminal = Queue<Box<LogLine>>;

pub fn start(out: impl Write + Send + 'static) -> io::Result<Terminal> {
    Queue::start("stderr", 1024, Printer(out))
}

struct Printer<W>(W);

impl<W: Write + Send + 'static> BatchWriter<Box<LogLine>> for Printer<W> {
    fn write(&mut self, Batch { mut items, dropped, .. }: Batch<Box<LogLine>>) {
        if dropped > 0 {
            let mut fields = Fields::default();
            fields.set("message", format!("{dropped} lines were not printed; see the trace files"));
            items.push(LogLine::now(Level::WARN, module_path!(), fields).into());
        }
        for line in items {
            // A closed stderr is no reason to stop, and there is nobody to tell.
            let _ = self.0.write_all(format_line(*line).as_bytes());
        }
    }
}

fn format_line(mut line: LogLine) -> String {
    line.fields.clean();
    let time = line.time.to_zoned_datetime(TimeZone::system()).strftime("%H:%M:%S");
    let mut text =
        format!("{time} {:<5} {}", line.level, line.fields.text("message").unwrap_or(""));
    for (name, value) in line.fields.iter().filter(|(name, _)| *name != "message") {
        let quote = if value.contains(' ') { "\"" } else { "" };
        text += &format!(" {name}={quote}{value}{quote}");
    }
    text + "\n"
}
