//! Turns a file into lines, whatever its compression, encoding and line endings.

mod fields;
mod integers;
mod line;
mod marks;
mod pipe;
mod unpack;

use std::fs::{self, File};
use std::io::{self, Read};

pub use fields::Separator;
pub(crate) use fields::{Fields, split_outside_brackets};
pub(crate) use integers::LINE_END;
pub(crate) use line::{Line, decimal, digits, is_comment, parse, standard_spelling, underflows};
pub(crate) use marks::DecimalMarks;
use montecount_blocks::{interrupt, memory};
use pipe::Pipe;

use crate::InputError;
use crate::error::Refusal;

const CHUNK: usize = 32 << 10;
const MAX_LINE_BYTES: usize = 256 << 20;
/// Spare bytes at both ends of the buffer, so that the integer scanner can load whole words.
const MARGIN: usize = 64;

/// An input that is read line by line, through a small buffer.
pub struct Text<'a> {
    name: String,
    reader: Box<dyn Read + 'a>,
    /// `start..whole` holds unread lines, each ended by `\n`; `whole..filled` the start of another.
    buffer: Vec<u8>,
    start: usize,
    whole: usize,
    filled: usize,
    after_carriage_return: bool,
    lines_read: u64,
    /// The offsets before which `integer_rows` and `plain_rows`, in that order, have failed and are not
    /// retried.
    declined: [usize; 2],
    integers: Vec<i32>,
}

impl<'a> Text<'a> {
    /// The file at `path`, or standard input for `-`.
    ///
    /// # Errors
    /// If the file cannot be opened or read.
    pub fn open(path: &str) -> Result<Self, InputError> {
        let name = if path == "-" { "standard input" } else { path };
        Self::new(name, Self::bytes(path).map_err(|error| InputError::new(name, error))?)
    }

    /// The raw bytes of the file at `path`, or of standard input for `-`. A job can be interrupted while it
    /// waits for them.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn bytes(path: &str) -> io::Result<Box<dyn Read>> {
        if path == "-" {
            return Ok(Box::new(Pipe::new(|| Ok(io::stdin()))?));
        } else if fs::metadata(path)?.is_file() {
            return Ok(Box::new(File::open(path)?));
        }
        let path = path.to_owned();
        Ok(Box::new(Pipe::new(move || File::open(path))?))
    }

    /// The text that `reader` gives, called `name` in messages.
    ///
    /// # Errors
    /// If the first bytes cannot be read.
    pub fn new(name: &str, reader: impl Read + 'a) -> Result<Self, InputError> {
        let unpacked = unpack::unpacked(reader).map_err(|error| InputError::new(name, error))?;
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(unpacked);
        Ok(Self {
            name: name.to_owned(),
            reader: Box::new(decoded),
            buffer: vec![0; CHUNK + 2 * MARGIN],
            start: MARGIN,
            whole: MARGIN,
            filled: MARGIN,
            after_carriage_return: false,
            lines_read: 0,
            declined: [0; 2],
            integers: Vec::new(),
        })
    }

    /// All of the text, which must be UTF-8 and at most `limit` bytes long.
    ///
    /// # Errors
    /// If it cannot be read, is not UTF-8, or is too long.
    pub fn into_string(mut self, limit: usize) -> Result<String, InputError> {
        let mut all = String::new();
        while let Some(line) = self.next_line()? {
            all += str::from_utf8(line.raw).map_err(|_| line.error("this is not UTF-8 text"))?;
            all.push('\n');
            if all.len() > limit {
                return Err(self.error(format!("it is longer than the limit of {} MB", limit >> 20)));
            }
        }
        Ok(all)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// An error in the input as a whole.
    pub(crate) fn error(&self, cause: impl Into<Refusal>) -> InputError {
        cause.into().at(&self.name, None)
    }

    pub(crate) fn error_at(&self, line: u64, cause: impl Into<Refusal>) -> InputError {
        cause.into().at(&self.name, Some(line))
    }

    /// The number of the line that was read last.
    pub(crate) fn line_number(&self) -> u64 {
        self.lines_read
    }

    /// The next line.
    pub(crate) fn next_line(&mut self) -> Result<Option<Line<'_>>, InputError> {
        let Some(length) = memchr::memchr(b'\n', self.preview()?) else { return Ok(None) };
        let raw = &self.buffer[self.start..][..length];
        self.start += length + 1;
        self.lines_read += 1;
        Ok(Some(Line { raw, input: &self.name, number: self.lines_read }))
    }

    /// The next line, if `accept` returns true for its trimmed text.
    pub(crate) fn next_line_if(
        &mut self,
        accept: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Line<'_>>, InputError> {
        let lines = self.preview()?;
        let is_accepted =
            memchr::memchr(b'\n', lines).is_some_and(|length| accept(lines[..length].trim_ascii()));
        if is_accepted { self.next_line() } else { Ok(None) }
    }

    /// Reads past blank lines and those that `skip` accepts.
    pub(crate) fn skip_lines(&mut self, skip: impl Fn(&[u8]) -> bool) -> Result<(), InputError> {
        while self.next_line_if(|line| line.is_empty() || skip(line))?.is_some() {}
        Ok(())
    }

    /// Peeks at some of the next lines without consuming them. There is at least one, unless the text has
    /// ended.
    #[inline]
    pub(crate) fn preview(&mut self) -> Result<&[u8], InputError> {
        if self.start == self.whole {
            self.refill()?;
        }
        Ok(&self.buffer[self.start..self.whole])
    }

    /// As `preview`, with as many lines as the buffer holds.
    pub(crate) fn long_preview(&mut self) -> Result<&[u8], InputError> {
        self.refill()?;
        self.preview()
    }

    /// The fast path of every reader. Offers `accept` the next lines for as long as they hold nothing but
    /// plain integers, with [`LINE_END`] after each line. Lines that it turns down are left to
    /// `next_line`, whose caller can then say what is wrong with them.
    pub(crate) fn integer_rows(
        &mut self,
        separator: Separator,
        mut accept: impl FnMut(&[i32]) -> bool,
    ) -> Result<(), InputError> {
        while matches!(self.preview()?.first(), Some(b'0'..=b'9' | b'-' | b' ' | b'\t'))
            && self.start >= self.declined[0]
        {
            let (end, rows) =
                integers::scan(&self.buffer, self.start..self.whole, separator, &mut self.integers);
            if rows.is_empty() || !accept(rows) {
                self.declined[0] = end;
                break;
            }
            self.lines_read += memchr::memchr_iter(b'\n', &self.buffer[self.start..end]).count() as u64;
            self.start = end;
        }
        Ok(())
    }

    /// The fast path for tables with names or decimals. Offers `accept` the cells of some next lines that
    /// each have `width` of them, none blank, and no quote, comment or bracket.
    pub(crate) fn plain_rows(
        &mut self,
        separator: Separator,
        width: usize,
        accept: impl FnOnce(&[&[u8]]) -> bool,
    ) -> Result<(), InputError> {
        if self.preview()?.is_empty() || self.start < self.declined[1] {
            return Ok(());
        }
        let (length, cells) = fields::plain_cells(&self.buffer[self.start..self.whole], separator, width);
        if cells.is_empty() || !accept(&cells) {
            self.declined[1] = self.whole;
            return Ok(());
        }
        self.lines_read += (cells.len() / width) as u64;
        self.start += length;
        Ok(())
    }

    #[inline(never)]
    fn refill(&mut self) -> Result<(), InputError> {
        self.buffer.copy_within(self.start..self.filled, MARGIN);
        self.filled -= self.start - MARGIN;
        (self.start, self.declined) = (MARGIN, [0; 2]);
        loop {
            let ended = self.read_to_capacity().map_err(|error| self.error(error))?;
            if ended && self.filled > MARGIN && self.buffer[self.filled - 1] != b'\n' {
                self.buffer[self.filled] = b'\n';
                self.filled += 1;
            }
            let last_line_end = memchr::memrchr(b'\n', &self.buffer[MARGIN..self.filled]);
            self.whole = last_line_end.map_or(MARGIN, |at| MARGIN + at + 1);
            if ended || last_line_end.is_some() {
                return Ok(());
            }
            if self.filled > MAX_LINE_BYTES {
                return Err(self.error_at(self.lines_read + 1, "the line is longer than the limit of 256 MB"));
            }
            memory::require::<u8>(self.buffer.len());
            self.buffer.resize(2 * self.buffer.len(), 0);
        }
    }

    /// Fills the buffer, with every line ending turned into `\n`. Says whether the input has ended.
    fn read_to_capacity(&mut self) -> io::Result<bool> {
        let capacity = self.buffer.len() - MARGIN;
        while self.filled < capacity {
            let fresh = &mut self.buffer[self.filled..capacity];
            let length = match self.reader.read(fresh) {
                Ok(0) => return Ok(true),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                length => length?,
            };
            interrupt::tick(length);
            if !self.after_carriage_return && memchr::memchr2(b'\r', 0, &fresh[..length]).is_none() {
                self.filled += length;
                continue;
            }
            for at in self.filled..self.filled + length {
                let byte = self.buffer[at];
                if byte == 0 {
                    return Err(io::Error::other("this is not a text file; save it as UTF-8 text"));
                }
                self.buffer[self.filled] = if byte == b'\r' { b'\n' } else { byte };
                self.filled += usize::from(!(byte == b'\n' && self.after_carriage_return));
                self.after_carriage_return = byte == b'\r';
            }
        }
        Ok(false)
    }
}
