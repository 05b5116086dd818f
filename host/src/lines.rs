//! Reading lines of bounded length from a program that may send anything.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};
use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::{Decoder, FramedRead};

/// A buffer that grew past this for one long line is freed.
const MAX_KEPT_BUFFER_BYTES: usize = 64 * 1024;

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    /// Without its LF or CRLF. It need not be UTF-8.
    Whole(BytesMut),
    /// The start of a line that passed the limit. The rest of it is skipped.
    TooLong(BytesMut),
}

pub type Reader<R> = FramedRead<YieldingReader<R>, LineDecoder>;

pub fn read<R: AsyncRead + Unpin>(input: R, max_bytes: usize) -> Reader<R> {
    FramedRead::new(YieldingReader(input), LineDecoder { max_bytes, searched: 0, skipping: false })
}

/// A reader that yields to other tasks now and then. An IPC stream does not, so skipping an endless
/// line would block the thread for as long as the peer kept writing.
pub struct YieldingReader<R>(R);

impl<R: AsyncRead + Unpin> AsyncRead for YieldingReader<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let budget = ready!(tokio::task::coop::poll_proceed(context));
        let read = ready!(Pin::new(&mut self.0).poll_read(context, buffer));
        budget.made_progress();
        Poll::Ready(read)
    }
}

/// Splits bytes into lines. Unlike `LinesCodec`, it goes on after one that is too long or not UTF-8.
pub struct LineDecoder {
    max_bytes: usize,
    /// How much of the buffer is known to hold no line end.
    searched: usize,
    skipping: bool,
}

impl LineDecoder {
    fn line(&self, mut bytes: BytesMut) -> Line {
        if bytes.ends_with(b"\r") {
            bytes.truncate(bytes.len() - 1);
        }
        if bytes.len() <= self.max_bytes {
            return Line::Whole(bytes);
        }
        bytes.truncate(self.max_bytes);
        Line::TooLong(bytes)
    }
}

impl Decoder for LineDecoder {
    type Item = Line;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Line>> {
        while let Some(offset) = memchr::memchr(b'\n', &buffer[self.searched..]) {
            let bytes = buffer.split_to(std::mem::take(&mut self.searched) + offset);
            buffer.advance(1);
            if bytes.len() > MAX_KEPT_BUFFER_BYTES {
                *buffer = BytesMut::from(&buffer[..]);
            }
            if !std::mem::take(&mut self.skipping) {
                return Ok(Some(self.line(bytes)));
            }
        }
        if self.skipping {
            buffer.clear();
        }
        // One more byte may yet turn out to be the CR of a CRLF.
        if buffer.len() > self.max_bytes + 1 {
            self.searched = 0;
            self.skipping = true;
            return Ok(Some(self.line(std::mem::take(buffer))));
        }
        self.searched = buffer.len();
        Ok(None)
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Line>> {
        Ok(self.decode(buffer)?.or_else(|| {
            self.searched = 0;
            (!buffer.is_empty()).then(|| self.line(buffer.split()))
        }))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, StreamExt};
    use proptest::prelude::*;

    use super::*;

    fn decode(chunks: &[&[u8]], max_bytes: usize) -> Vec<Line> {
        let mut decoder = LineDecoder { max_bytes, searched: 0, skipping: false };
        let (mut buffer, mut lines) = (BytesMut::new(), Vec::new());
        for chunk in chunks {
            buffer.extend_from_slice(chunk);
            lines.extend(std::iter::from_fn(|| decoder.decode(&mut buffer).unwrap()));
            assert!(buffer.len() <= max_bytes + 1);
        }
        lines.extend(std::iter::from_fn(|| decoder.decode_eof(&mut buffer).unwrap()));
        lines
    }

    #[test]
    fn a_line_past_the_limit_costs_only_that_line() {
        assert_eq!(
            decode(&[b"abcd\r\nabcde\n\xff\nabcdefg", b"hijklmn", b"o\nend"], 4),
            [
                Line::Whole("abcd".into()),
                Line::TooLong("abcd".into()),
                Line::Whole(b"\xff"[..].into()),
                Line::TooLong("abcd".into()),
                Line::Whole("end".into()),
            ]
        );
    }

    #[tokio::test]
    async fn skipping_a_long_line_gives_way_to_other_tasks() {
        let input = "x".repeat(16 << 20) + "\nend";
        let mut lines = read(input.as_bytes(), 4);
        assert_eq!(lines.next().await.unwrap().unwrap(), Line::TooLong("xxxx".into()));
        assert!(lines.next().now_or_never().is_none());
        assert_eq!(lines.next().await.unwrap().unwrap(), Line::Whole("end".into()));
    }

    proptest! {
        #[test]
        fn lines_do_not_depend_on_how_the_bytes_arrive(text in "[ab\r\n]{0,60}", size in 1..9usize) {
            let chunks: Vec<_> = text.as_bytes().chunks(size).collect();
            prop_assert_eq!(decode(&chunks, 3), decode(&[text.as_bytes()], 3));
        }
    }
}
