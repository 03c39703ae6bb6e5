//! The client's data as lines, or as counted bytes. It arrives in pieces that may end anywhere.

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail, error};
use tuplock_lockmgr::WaitEvent;
use tuplock_types::Encoding;

use super::options::{Layout, Options};

/// The longest line or binary field.
const MAX_BYTES: usize = 256 << 20;

pub struct Input<'a> {
    backend: &'a Backend,
    encoding: Encoding,
    /// What has arrived and is not yet in the server's encoding.
    foreign: Vec<u8>,
    buffer: Vec<u8>,
    /// Where the unread part of `buffer` starts.
    start: usize,
    has_ended: bool,
    /// How the first line ended. All must end alike.
    ending: Option<&'static [u8]>,
    /// The number of the line being read. Line ends inside quotes count too.
    pub line_number: u64,
}

impl<'a> Input<'a> {
    pub fn new(backend: &'a Backend, options: &Options<'_>) -> Input<'a> {
        let encoding = if options.layout == Layout::Binary { Encoding::UTF8 } else { options.encoding };
        Input {
            backend,
            encoding,
            foreign: Vec::new(),
            buffer: Vec::new(),
            start: 0,
            has_ended: false,
            ending: None,
            line_number: 0,
        }
    }

    /// Reads until `wanted` bytes are unread, or there are no more.
    async fn fill(&mut self, wanted: usize) -> Result<()> {
        if wanted > MAX_BYTES {
            bail!(PROGRAM_LIMIT_EXCEEDED, "a line or field of COPY data cannot be longer than {MAX_BYTES} bytes");
        }
        while self.buffer.len() - self.start < wanted && !self.has_ended {
            self.buffer.drain(..std::mem::take(&mut self.start));
            match self.backend.proc.wait(WaitEvent::ClientRead, self.backend.session.client.copy_data()).await?? {
                Some(data) if self.encoding.is_native() => self.buffer.extend(data),
                Some(data) => self.foreign.extend(data),
                None => self.has_ended = true,
            }
            // A character's second byte can look like a backslash, so lines are found only after the conversion.
            let whole = if self.has_ended { self.foreign.len() } else { self.encoding.whole_length(&self.foreign) };
            self.buffer.extend(self.encoding.decode(self.foreign.drain(..whole).as_slice())?.bytes());
            self.backend.proc.check_interrupts()?;
        }
        Ok(())
    }

    /// Reads `count` bytes, or fewer at the end of the data.
    pub async fn bytes(&mut self, count: usize) -> Result<&[u8]> {
        self.fill(count).await?;
        let start = self.start;
        self.start = self.buffer.len().min(start + count);
        Ok(&self.buffer[start..self.start])
    }

    /// Reads past whatever the client still sends.
    pub async fn finish(&mut self) -> Result<()> {
        while !self.bytes(1 << 16).await?.is_empty() {}
        Ok(())
    }

    /// Puts the next line in `line`, without its ending. False at the end of the data.
    pub async fn line(&mut self, options: &Options<'_>, line: &mut Vec<u8>) -> Result<bool> {
        let (is_csv, quote, escape) = (options.layout == Layout::Csv, options.quote, options.escape);
        let (mut length, mut is_quoted) = (0, false);
        self.line_number += 1;
        let ending: &[u8] = loop {
            let rest = &self.buffer[self.start + length..];
            let special = match (is_csv, is_quoted) {
                (false, _) => memchr::memchr3(b'\n', b'\r', b'\\', rest),
                (true, false) => memchr::memchr3(b'\n', b'\r', quote, rest),
                (true, true) => memchr::memchr3(b'\n', escape, quote, rest),
            };
            length += special.unwrap_or(rest.len());
            // No decision needs to see further than a backslash, a period and a line ending.
            if self.buffer.len() < self.start + length + 3 {
                self.fill(length + 3).await?;
            }
            length += match self.buffer[self.start + length..] {
                [] => break b"",
                [first, next, ..] if is_quoted && first == escape && (next == quote || next == escape) => 2,
                [first, ..] if is_csv && first == quote => {
                    is_quoted = !is_quoted;
                    1
                }
                [b'\n', ..] if is_quoted => {
                    self.line_number += u64::from(self.ending.is_some());
                    1
                }
                _ if is_quoted => 1,
                [b'\\', b'.', b'\r' | b'\n', ..] if !is_csv && length == 0 => return Ok(false),
                [b'\\', b'.', ..] if !is_csv => {
                    bail!(BAD_COPY_FILE_FORMAT, "end-of-copy marker is not alone on its line")
                }
                [b'\\', _, ..] if !is_csv => 2,
                [b'\r', b'\n', ..] => break b"\r\n",
                [b'\r', ..] => break b"\r",
                [b'\n', ..] => break b"\n",
                _ => 1,
            };
        };
        if !ending.is_empty() && *self.ending.get_or_insert(ending) != ending {
            return Err(stray_ending(ending[0], options.layout));
        }
        line.clear();
        line.extend_from_slice(&self.buffer[self.start..self.start + length]);
        self.start += length + ending.len();
        Ok(length + ending.len() > 0)
    }
}

fn stray_ending(byte: u8, layout: Layout) -> Error {
    let (name, escaped) = if byte == b'\r' { ("carriage return", "\\r") } else { ("newline", "\\n") };
    match layout {
        Layout::Csv => error!(BAD_COPY_FILE_FORMAT, "unquoted {name} found in data")
            .hint(format!("Use quoted CSV field to represent {name}.")),
        _ => error!(BAD_COPY_FILE_FORMAT, "literal {name} found in data")
            .hint(format!("Use \"{escaped}\" to represent {name}.")),
    }
}
