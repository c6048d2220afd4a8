//! A buffered reader of validated UTF-8 that knows its line number.

use std::io::{self, BufRead, Read};

use crate::read::decoder::{InputDecoder, validate_text};
use crate::read::options::{MAX_RECORD_BYTES, ReadOptions};
use crate::read::skipped::SkippedRecords;
use crate::{Error, Result};

const READ_BYTES: usize = 1 << 16;

pub struct MarkupInput {
    decoder: InputDecoder,
    options: ReadOptions,
    buffer: Vec<u8>,
    /// The start of the token being parsed. The buffer keeps the text from here on.
    token_start: usize,
    offset: usize,
    /// The end of the validated text, which is a character boundary.
    valid_end: usize,
    /// The line number and the position in the text of the buffer's first byte.
    first_line: u64,
    first_position: u64,
    pub skipped: SkippedRecords,
}

impl MarkupInput {
    pub fn new(decoder: InputDecoder, buffer: Vec<u8>, options: ReadOptions) -> Self {
        let skipped = SkippedRecords::default();
        Self {
            decoder,
            options,
            buffer,
            token_start: 0,
            offset: 0,
            valid_end: 0,
            first_line: 1,
            first_position: 0,
            skipped,
        }
    }

    /// Marks the start of a token, whose line the next error message gives.
    pub fn start_token(&mut self) {
        self.token_start = self.offset;
    }

    /// Returns the number of bytes consumed.
    pub fn get_position(&self) -> u64 {
        self.first_position + self.offset as u64
    }

    /// Returns the next `min_len` bytes or more, or all that remain.
    #[inline]
    pub fn peek(&mut self, min_len: usize) -> Result<&[u8]> {
        while self.valid_end - self.offset < min_len
            && !(self.decoder.is_finished() && self.valid_end == self.buffer.len())
        {
            self.refill()?;
        }
        Ok(&self.buffer[self.offset..self.valid_end])
    }

    /// Fails with `message` about the current token, or logs it if invalid records are skipped.
    pub fn report_error(&mut self, message: &str) -> Result<()> {
        self.report_error_on_line(self.get_line(self.token_start), message)
    }

    fn report_error_on_line(&mut self, line: u64, message: &str) -> Result<()> {
        self.skipped.skip_or_fail(&self.options, format!("{}, line {line}: {message}", self.decoder.file_name()))
    }

    fn get_line(&self, offset: usize) -> u64 {
        self.first_line + memchr::memchr_iter(b'\n', &self.buffer[..offset]).count() as u64
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        let consumed_len = std::mem::take(&mut self.token_start);
        self.first_line = self.get_line(consumed_len);
        self.first_position += consumed_len as u64;
        self.buffer.drain(..consumed_len);
        self.offset -= consumed_len;
        self.valid_end -= consumed_len;
        if self.buffer.len() > MAX_RECORD_BYTES {
            let message = "a tag, comment or section is longer than 256 MB. Look for one that does not close.";
            return Err(Error::at_line(self.decoder.file_name(), self.first_line, message));
        }
        if !self.decoder.is_finished() {
            self.decoder.read_text(&mut self.buffer, READ_BYTES)?;
        }
        let mut end = self.buffer.len();
        if !self.decoder.is_finished() {
            // The last character may be incomplete.
            let tail = &self.buffer[end.saturating_sub(3).max(self.valid_end)..];
            end -= tail.iter().rposition(|&byte| byte >= 0xC0).map_or(0, |index| tail.len() - index);
        }
        if validate_text(&self.buffer[self.valid_end..end]).is_err() {
            self.replace_invalid_bytes(end)?;
        }
        self.valid_end = end;
        Ok(())
    }

    /// Reports each line before `end` that is not valid text, and replaces its invalid bytes with spaces.
    fn replace_invalid_bytes(&mut self, end: usize) -> Result<()> {
        let text = self.buffer[self.valid_end..end].to_vec();
        let mut offset = self.valid_end;
        for (line_number, line) in (self.get_line(offset)..).zip(text.split_inclusive(|&byte| byte == b'\n')) {
            if let Err(error) = validate_text(line) {
                self.report_error_on_line(line_number, error.message)?;
            }
            for chunk in line.utf8_chunks() {
                let valid_bytes = chunk.valid().bytes().map(|byte| if byte == 0 { b' ' } else { byte });
                for byte in valid_bytes.chain(chunk.invalid().iter().map(|_| b' ')) {
                    self.buffer[offset] = byte;
                    offset += 1;
                }
            }
        }
        Ok(())
    }
}

/// Recovers the error of this crate that a parser received from a [`MarkupInput`].
pub fn recover_error(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| Error::Data(error.to_string()))
}

impl BufRead for MarkupInput {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1).map_err(io::Error::other)
    }

    fn consume(&mut self, byte_count: usize) {
        self.offset += byte_count;
    }
}

impl Read for MarkupInput {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let read_len = self.fill_buf()?.read(bytes)?;
        self.consume(read_len);
        Ok(read_len)
    }
}
