//! Splits a JSON array, or a sequence of indented objects, into records. They are then parsed on any thread.

use super::block::{Block, SegmentLayout, SourcePosition};
use super::decoder::InputDecoder;
use super::options::{MAX_RECORD_BYTES, ReadOptions, Source};
use crate::{Error, Result};

const MIN_READ_BYTES: usize = 1 << 16;

/// Returns whether the JSON file that starts with `head` has records that are not one to a line.
pub fn is_json_array(head: &[u8]) -> bool {
    match head.trim_ascii_start() {
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start(), [b'{' | b']', ..]),
        [b'{', b'\r' | b'\n', ..] => true,
        _ => false,
    }
}

pub struct JsonArrayReader {
    input: InputDecoder,
    buffer: Vec<u8>,
    offset: usize,
    position: SourcePosition,
    record_count: u64,
    is_inside_array: bool,
}

impl JsonArrayReader {
    /// Creates a reader. `buffer` contains the text already read from `input`, which starts at `position`.
    pub fn new(input: InputDecoder, buffer: Vec<u8>, position: SourcePosition) -> Self {
        Self { input, buffer, offset: 0, position, record_count: 0, is_inside_array: false }
    }

    /// Appends records until the block is full. Returns true at the end of the file.
    pub fn read_records(&mut self, source: &Source, options: &ReadOptions, block: &mut Block) -> Result<bool> {
        while !block.is_full() {
            let text = &self.buffer[self.offset..];
            let length = match text.first() {
                Some(b' ' | b'\t' | b'\r' | b'\n' | b',') => 1,
                Some(&bracket @ (b'[' | b']')) if self.is_inside_array == (bracket == b']') => {
                    self.is_inside_array = !self.is_inside_array;
                    1
                }
                _ => match find_value_end(text) {
                    Some(length) => {
                        self.record_count += 1;
                        if source.selects_line(self.record_count) {
                            block.buffer.extend_from_slice(&text[..length]);
                            let layout = SegmentLayout::JsonRecord(self.record_count);
                            block.end_segment(Some(SourcePosition { layout, ..self.position }), true);
                        }
                        length
                    }
                    None if self.input.is_finished() => {
                        if self.is_inside_array || !text.is_empty() {
                            let cause = "the file ends before its JSON object or array does. Copy or write it again";
                            let message = format!("{}, line {}: {cause}", source.name, self.position.line);
                            block.skipped.skip_or_fail(options, message)?;
                        }
                        return Ok(true);
                    }
                    None => {
                        self.read_more()?;
                        continue;
                    }
                },
            };
            self.position.line += memchr::memchr_iter(b'\n', &text[..length]).count() as u64;
            self.offset += length;
        }
        Ok(false)
    }

    fn read_more(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.offset));
        if self.buffer.len() > MAX_RECORD_BYTES {
            let message = "the JSON record is longer than 256 MB. Write an array of objects, one for each document.";
            return Err(Error::at_line(self.input.file_name(), self.position.line, message));
        }
        let read_size = self.buffer.len().max(MIN_READ_BYTES);
        self.input.read_text(&mut self.buffer, read_size)
    }
}

/// Returns the offset after the string whose opening quote is at `start`, or `None` if it is incomplete.
pub fn find_string_end(text: &[u8], start: usize) -> Option<usize> {
    let mut offset = start + 1;
    loop {
        offset += memchr::memchr2(b'"', b'\\', text.get(offset..)?)?;
        if text[offset] == b'"' {
            return Some(offset + 1);
        }
        offset += 2;
    }
}

/// Returns the nonzero length of the value that `text` starts with, or `None` if it is incomplete.
fn find_value_end(text: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    let mut offset = 0;
    loop {
        match text.get(offset)? {
            b'"' => offset = find_string_end(text, offset)? - 1,
            b'{' | b'[' => depth += 1,
            b',' | b'}' | b']' if depth == 0 => return Some(offset.max(1)),
            b'}' | b']' if depth == 1 => return Some(offset + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        offset += 1;
    }
}
