//! A validating parser for CoNLL-U (<https://universaldependencies.org/format.html>).

use super::conllu_columns::ColumnLayout;
use super::decoder::validate_text;
use crate::simd::{compute_mask, iter_set_bits, vectorized};

pub const ID: usize = 0;
pub const FORM: usize = 1;
pub const LEMMA: usize = 2;
pub const UPOS: usize = 3;
const HEAD: usize = 6;
pub const DEPREL: usize = 7;

/// The ten columns of a line.
pub type Row<'a> = [&'a str; 10];

#[derive(Default)]
pub struct Sentence<'a> {
    /// The 1-based number of the first line, or 0 before any line is added.
    pub first_line: u64,
    pub comments: Vec<&'a str>,
    pub words: Vec<Row<'a>>,
    /// The index of each word's head, or `None` for a root or an unparsed word.
    pub heads: Vec<Option<usize>>,
    /// Multiword tokens and empty nodes, each with the number of preceding words.
    pub extra_rows: Vec<(usize, Row<'a>)>,
    /// The declared columns of CoNLL-U Plus.
    columns: Option<ColumnLayout>,
    word_lines: Vec<u64>,
    /// Scratch space for `check_cycles`.
    visited_from: Vec<usize>,
}

pub struct ParseError {
    pub line: u64,
    pub message: String,
}

/// Returns the dependency relation of `word` without its subtype.
pub fn get_base_relation<'a>(word: &Row<'a>) -> &'a str {
    let relation = word[DEPREL];
    &relation[..relation.bytes().position(|byte| byte == b':').unwrap_or(relation.len())]
}

/// Returns the end offset of the last complete sentence in `text`.
pub fn find_last_sentence_end(text: &[u8]) -> Option<usize> {
    let mut newlines = memchr::memrchr_iter(b'\n', text);
    let mut end = newlines.next()?;
    for previous in newlines {
        if text[previous..end].trim_ascii().is_empty() {
            return Some(end + 1);
        }
        end = previous;
    }
    None
}

/// Calls `visit` with each sentence of `text`, whose first line has the number `line`.
pub fn for_each_sentence<E>(
    text: &[u8],
    mut line: u64,
    columns: Option<ColumnLayout>,
    mut visit: impl FnMut(Result<&Sentence, ParseError>) -> Result<(), E>,
) -> Result<(), E> {
    // The text is almost always valid, and validating it in one call is much faster than line by line.
    let valid_text = validate_text(text).ok();
    let mut sentence = Sentence { columns, ..Sentence::default() };
    let mut first_error = None;
    let mut start = 0;
    let mut tabs = Vec::new();
    // The first sentinel ends the last line, and the second ends the last sentence.
    for end in find_delimiters(text).into_iter().chain([text.len(); 2]) {
        if text.get(end) == Some(&b'\t') {
            tabs.push(end);
            continue;
        }
        if !text[start..end].trim_ascii().is_empty() {
            if first_error.is_none() {
                let line_text = match valid_text {
                    Some(valid_text) => Ok(&valid_text[start..end]),
                    None => validate_text(&text[start..end]),
                };
                first_error = match line_text {
                    Ok(line_text) => sentence.push_line(line_text, start, &tabs, line).err(),
                    Err(error) => Some(ParseError { line, message: error.message.to_owned() }),
                };
            }
        } else if sentence.first_line > 0 || first_error.is_some() {
            let result = match first_error.take() {
                Some(error) => Err(error),
                None => sentence.parse_heads().and_then(|()| sentence.check_cycles()),
            };
            visit(result.map(|()| &sentence))?;
            sentence.clear();
        }
        tabs.clear();
        start = text.len().min(end + 1);
        line += 1;
    }
    Ok(())
}

/// Returns the offsets of all tabs and newlines.
fn find_delimiters(text: &[u8]) -> Vec<usize> {
    let mut offsets = Vec::with_capacity(text.len() / 4);
    let (chunks, rest) = text.as_chunks::<64>();
    let is_delimiter = |byte: u8| byte.wrapping_sub(b'\t') < 2;
    vectorized!(for (index, chunk) in chunks.iter().enumerate() {
        offsets.extend(iter_set_bits(compute_mask(chunk, is_delimiter)).map(|bit| 64 * index + bit));
    });
    offsets.extend((text.len() - rest.len()..text.len()).filter(|&offset| is_delimiter(text[offset])));
    offsets
}

/// Splits `line`, which starts at offset `start` of the text that `tabs` indexes. The error is the column count.
#[inline(always)]
fn split_columns<'a>(line: &'a str, start: usize, tabs: &[usize]) -> Result<Row<'a>, usize> {
    // Ignores tabs in the whitespace that was trimmed from the line.
    let tabs = &tabs[tabs.iter().take_while(|&&tab| tab < start).count()..];
    let tabs = &tabs[..tabs.len() - tabs.iter().rev().take_while(|&&tab| tab >= start + line.len()).count()];
    match tabs.len() {
        9 => {
            let mut columns = ["_"; 10];
            let mut column_start = 0;
            for (index, column) in columns.iter_mut().enumerate() {
                let column_end = tabs.get(index).map_or(line.len(), |tab| tab - start);
                if column_start < column_end {
                    *column = &line[column_start..column_end];
                }
                column_start = column_end + 1;
            }
            Ok(columns)
        }
        // An editor has replaced the tabs with spaces.
        0 => line.split_ascii_whitespace().collect::<Vec<_>>().try_into().map_err(|columns: Vec<_>| columns.len()),
        tab_count => Err(tab_count + 1),
    }
}

impl<'a> Sentence<'a> {
    /// Returns whether a comment starts with `key`, such as `newdoc`.
    pub fn has_comment(&self, key: &str) -> bool {
        self.comments.iter().any(|comment| comment[1..].split_ascii_whitespace().next() == Some(key))
    }

    pub fn is_parsed(&self) -> bool {
        self.words.iter().all(|word| word[HEAD] != "_")
    }

    /// Builds an error on `line` that identifies this sentence.
    pub fn build_error(&self, line: u64, message: &str) -> ParseError {
        let parse_id =
            |comment: &&'a str| comment[1..].trim_start().strip_prefix("sent_id")?.trim_start().strip_prefix('=');
        let name = self.comments.iter().find_map(parse_id).map_or(String::new(), |id| format!(" {:?}", id.trim()));
        let message = format!("in the sentence{name} that starts on line {}, {message}", self.first_line);
        ParseError { line, message }
    }

    fn clear(&mut self) {
        self.first_line = 0;
        self.comments.clear();
        self.words.clear();
        self.extra_rows.clear();
        self.word_lines.clear();
    }

    /// Adds a line, which starts at offset `start` of the text that `tabs` indexes.
    fn push_line(&mut self, padded: &'a str, start: usize, tabs: &[usize], line: u64) -> Result<(), ParseError> {
        if self.first_line == 0 {
            self.first_line = line;
        }
        let unpadded = padded.strip_prefix('\u{FEFF}').unwrap_or(padded).trim_ascii_start();
        let text = unpadded.trim_ascii_end();
        if text.starts_with('#') {
            // The rows are converted to the standard columns, so the declaration no longer describes them.
            match ColumnLayout::parse(text) {
                None => self.comments.push(text),
                Some(declared) if declared == Ok(self.columns.unwrap_or(ColumnLayout::STANDARD)) => {}
                Some(_) => return Err(self.build_error(line, "global.columns changes. Split the file there")),
            }
            return Ok(());
        }
        let row = match &self.columns {
            Some(columns) => columns.split_line(text),
            None => split_columns(text, start + padded.len() - unpadded.len(), tabs),
        };
        let row = row.map_err(|column_count| {
            let expected = self.columns.unwrap_or(ColumnLayout::STANDARD).column_count;
            let message = format!("a line has {column_count} columns, expected {expected}. Separate them with tabs");
            self.build_error(line, &message)
        })?;
        let id = row[ID];
        let expected_id = self.words.len() + 1;
        if id.parse() == Ok(expected_id) || self.columns.is_some_and(|columns| !columns.has_ids()) {
            self.words.push(row);
            self.word_lines.push(line);
        } else if id.split_once(['-', '.']).is_some_and(|(a, b)| a.parse::<u32>().is_ok() && b.parse::<u32>().is_ok()) {
            self.extra_rows.push((self.words.len(), row));
        } else {
            let message = format!("word {expected_id} has the number {id:?}. Put a blank line between sentences");
            return Err(self.build_error(line, &message));
        }
        Ok(())
    }

    fn parse_heads(&mut self) -> Result<(), ParseError> {
        self.heads.clear();
        for (word, &line) in self.words.iter().zip(&self.word_lines) {
            match word[HEAD].parse::<usize>() {
                Ok(head) if head <= self.words.len() => self.heads.push(head.checked_sub(1)),
                _ if word[HEAD] == "_" => self.heads.push(None),
                _ => {
                    let word_count = self.words.len();
                    let message =
                        format!("a word has head {} and there are {word_count} words. Fix the head", word[HEAD]);
                    return Err(self.build_error(line, &message));
                }
            }
        }
        Ok(())
    }

    /// Follows the heads from each word. A traversal that reaches a word that it has visited has found a cycle.
    fn check_cycles(&mut self) -> Result<(), ParseError> {
        const UNVISITED: usize = usize::MAX;
        self.visited_from.clear();
        self.visited_from.resize(self.words.len(), UNVISITED);
        for start in 0..self.words.len() {
            let mut current = Some(start);
            while let Some(word) = current
                && self.visited_from[word] == UNVISITED
            {
                self.visited_from[word] = start;
                current = self.heads[word];
            }
            if let Some(entry) = current
                && self.visited_from[entry] == start
            {
                let cycle = std::iter::successors(Some(entry), |&word| self.heads[word].filter(|&head| head != entry));
                let ids: Vec<_> = cycle.take(10).map(|word| (word + 1).to_string()).collect();
                let message = format!("the heads of words {} form a cycle. Fix the heads", ids.join(" and "));
                return Err(self.build_error(self.word_lines[entry], &message));
            }
        }
        Ok(())
    }
}
