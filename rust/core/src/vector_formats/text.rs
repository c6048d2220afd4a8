//! The text formats: a word and its values on each line, with or without a header.
//!
//! A word may contain spaces and end in a number, so the vector consists of the last `dim` fields.

use std::ops::ControlFlow;

use encoding_rs::UTF_8;

use super::vectors::{Word, WordVectors, are_finite, parse_header};
use crate::read::{BLOCK_BYTES, InputDecoder};
use crate::{Error, Executor, Result};

const MAX_LINE_BYTES: usize = 32 << 20;

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text).chain([text.len()]).map(move |end| {
        let line = &text[start..end];
        start = end + 1;
        line.trim_ascii_end()
    })
}

/// Counts the numbers at the end of `line`, reserving one field for the word.
fn count_trailing_numbers(line: &[u8]) -> usize {
    let fields: Vec<_> = line.split(is_separator).filter(|field| !field.is_empty()).collect();
    fields.iter().skip(1).rev().take_while(|field| fast_float2::parse::<f32, _>(field).is_ok()).count()
}

/// Appends the numbers in `text` to `values`. Returns false if `text` contains anything else.
fn parse_numbers(mut text: &[u8], values: &mut Vec<f32>) -> bool {
    while let Some(start) = text.iter().position(|byte| !is_separator(byte)) {
        let Ok((value, length)) = fast_float2::parse_partial(&text[start..]) else { return false };
        values.push(value);
        text = &text[start + length..];
        if text.first().is_some_and(|byte| !is_separator(byte)) {
            return false;
        }
    }
    true
}

/// Appends the vector of `line` to `values`, and returns its word, which is empty if it is white space.
fn parse_line<'a>(line: &'a [u8], dim: usize, values: &mut Vec<f32>) -> std::result::Result<&'a [u8], String> {
    let previous_len = values.len();
    let mut end = line.iter().position(is_separator).unwrap_or(line.len());
    if !(parse_numbers(&line[end..], values) && values.len() == previous_len + dim) {
        values.truncate(previous_len);
        let value_count = count_trailing_numbers(line);
        if value_count < dim {
            return Err(format!(
                "{dim} values expected after the word, and {value_count} found. Copy the file again, or fix the line."
            ));
        }
        let mut word = line;
        for _ in 0..dim {
            word = word[..word.iter().rposition(is_separator).unwrap_or(0)].trim_ascii_end();
        }
        end = word.len();
        // A word may end in an integer ("platform 9"), but a decimal fraction there is an extra value.
        let last_field = word.rsplit(is_separator).next().unwrap_or(word);
        if value_count > dim && last_field.contains(&b'.') || !parse_numbers(&line[end..], values) {
            return Err(format!(
                "{dim} values expected after the word, and {value_count} found. Fix the line or the header."
            ));
        }
    }
    if !are_finite(&values[previous_len..]) {
        return Err("a value is not a finite number. Fix or remove the line.".into());
    }
    Ok(line[..end].trim_ascii_start())
}

/// Returns the text between the double quotes that enclose `field`.
fn strip_quotes(field: &[u8]) -> Option<&[u8]> {
    field.strip_prefix(b"\"")?.strip_suffix(b"\"")
}

/// The layout of a file, as detected from its first lines.
#[derive(Clone, Copy)]
struct Layout {
    dim: usize,
    /// The row count in a word2vec header.
    declared_count: Option<usize>,
    /// Whether the first line is a word2vec header or R's column names.
    has_header: bool,
    /// Whether every word is in double quotes, as R's `write.table` writes them.
    has_quoted_words: bool,
}

impl Layout {
    fn detect(head: &[u8], is_entire_file: bool) -> Self {
        let mut sample: Vec<_> = split_lines(head).filter(|line| !line.is_empty()).take(100).collect();
        if !is_entire_file && sample.len() > 1 {
            sample.pop();
        }
        let (dim, declared_count) = detect_shape(&sample);
        let has_column_names = sample.len() > 1 && strip_quotes(sample[0]).is_some();
        let has_header = declared_count.is_some() || has_column_names;
        let is_quoted = |line: &&[u8]| parse_line(line, dim, &mut Vec::new()).ok().and_then(strip_quotes).is_some();
        let has_quoted_words = sample.iter().skip(usize::from(has_header)).all(is_quoted);
        Self { dim, declared_count, has_header, has_quoted_words }
    }

    fn decode_word<'a>(&self, field: &'a [u8]) -> Word<'a> {
        let Some(quoted) = strip_quotes(field).filter(|_| self.has_quoted_words) else {
            return Word::decode(field, UTF_8);
        };
        match Word::decode(quoted, UTF_8) {
            // R escapes a quote with a backslash, and spreadsheets double it.
            Word::Text(text) => Word::Text(text.replace("\"\"", "\"").replace("\\\"", "\"").into()),
            malformed => malformed,
        }
    }
}

/// Returns the number of values per line, and the declared row count if the first line is a word2vec header.
fn detect_shape(sample: &[&[u8]]) -> (usize, Option<usize>) {
    let Some((first, rest)) = sample.split_first() else { return (1, None) };
    let widths: Vec<_> = sample.iter().map(|line| count_trailing_numbers(line)).collect();
    match parse_header(first) {
        // Above one-dimensional vectors, a line such as "1850 3" is an entry and not a header.
        Some((row_count, dim)) if dim == 1 || rest.is_empty() || widths[1..].iter().any(|&width| width != 1) => {
            (dim, Some(row_count))
        }
        _ => {
            let count_lines = |width: usize| widths.iter().filter(|&&other| other == width).count();
            let common_width = widths.iter().rev().copied().max_by_key(|&width| (count_lines(width), width > 0));
            (common_width.unwrap_or(0), None)
        }
    }
}

/// Reads blocks of complete lines, each with the number of its first line.
struct LineReader {
    input: InputDecoder,
    remainder: Vec<u8>,
    line: u64,
}

impl LineReader {
    fn next_block(&mut self) -> Result<Option<(u64, Vec<u8>)>> {
        let mut text = std::mem::take(&mut self.remainder);
        while !self.input.is_finished() {
            self.input.read_text(&mut text, BLOCK_BYTES)?;
            if let Some(newline) = memchr::memrchr(b'\n', &text).filter(|_| !self.input.is_finished()) {
                self.remainder = text.split_off(newline + 1);
                break;
            } else if text.len() > MAX_LINE_BYTES {
                return Err(Error::at_line(
                    self.input.file_name(),
                    self.line,
                    "the line is longer than 32 MB. This is not a vector file.",
                ));
            }
        }
        let first_line = self.line;
        self.line += memchr::memchr_iter(b'\n', &text).count() as u64;
        Ok((!text.is_empty()).then_some((first_line, text)))
    }
}

/// The entries of one block, up to its first invalid line.
#[derive(Default)]
struct ParsedBlock {
    words: Vec<Word<'static>>,
    line_numbers: Vec<u64>,
    values: Vec<f32>,
    /// Reported only if the requested number of entries is not reached first.
    error: Option<Error>,
}

/// Returns the vectors and the row count that a header declares. Progress is measured in vectors.
pub fn read_text(executor: &Executor, mut input: InputDecoder, limit: usize) -> Result<(WordVectors, Option<usize>)> {
    let file_name = input.file_name().to_owned();
    let mut head = Vec::new();
    input.read_text(&mut head, BLOCK_BYTES)?;
    let layout = Layout::detect(&head, input.is_finished());
    let dim = layout.dim;
    if dim == 0 || head.contains(&0) {
        return Err(Error::Data(format!(
            "{file_name}: this is not a space or a vector file, or it is damaged. Provide a file that compsem saved, \
             or word2vec, GloVe or fastText vectors: a word and its values on each line, separated by spaces, \
             with decimal points."
        )));
    }
    let parse_block = |(): &mut (), (first_line, text): (u64, Vec<u8>)| {
        let mut block = ParsedBlock { values: Vec::with_capacity(text.len() / 6), ..ParsedBlock::default() };
        let header_lines = usize::from(first_line == 1 && layout.has_header);
        let lines = split_lines(&text).zip(first_line..).filter(|(line, _)| !line.is_empty());
        for (line, line_number) in lines.skip(header_lines) {
            match parse_line(line, dim, &mut block.values).and_then(|field| layout.decode_word(field).into_valid()) {
                Ok(word) => block.words.push(word),
                Err(message) => {
                    block.error = Some(Error::at_line(&file_name, line_number, &message));
                    break;
                }
            }
            block.line_numbers.push(line_number);
        }
        Ok(block)
    };
    let mut vectors = WordVectors::new(dim, "line");
    let mut reader = LineReader { input, remainder: head, line: 1 };
    let blocks = std::iter::from_fn(|| reader.next_block().transpose());
    executor.run_pipeline(&mut vec![(); executor.thread_count()], blocks, parse_block, |block| {
        for ((word, line), vector) in block.words.iter().zip(block.line_numbers).zip(block.values.chunks(dim)) {
            vectors.push_entry(word, vector, line);
            if vectors.entry_count == limit {
                return Ok(ControlFlow::Break(()));
            }
        }
        executor.advance(block.words.len() as u64);
        block.error.map_or(Ok(ControlFlow::Continue(())), Err)
    })?;
    Ok((vectors, layout.declared_count))
}
