//! Detects hard-wrapped text, whose line breaks fall inside sentences at a fixed width.

use std::collections::HashSet;
use std::ops::RangeInclusive;

/// The plausible widths of wrapped text, in characters.
const WIDTHS: RangeInclusive<usize> = 28..=160;
/// A line is full if it would reach this fraction of the width with the next word. Proportional fonts vary that much.
const FULL_LINE_FRACTION: f64 = 0.75;
/// In wrapped speeches, 50% to 90% of the line breaks continue a sentence. In verse with passages of prose, up to 33%.
const MIN_CONTINUATION_FRACTION: f64 = 0.4;
/// The fraction of the lines without final punctuation that must be full.
const MIN_FULL_FRACTION: f64 = 0.7;
/// Prose has at least one sentence end in this many lines.
const MAX_LINES_PER_SENTENCE: usize = 15;
/// The number of line breaks below which a file must start with a capital letter to count as prose.
const MIN_BREAK_COUNT: usize = 10;
const SENTENCE_ENDS: [char; 10] = ['.', '!', '?', '…', '。', '！', '？', '؟', '।', '։'];
const CLOSERS: [char; 10] = ['"', '\'', ')', ']', '»', '«', '”', '“', '’', '」'];

/// Where the paragraphs of a hard-wrapped file end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrapLayout {
    /// Whether a blank line ends a paragraph. It does not in double-spaced text.
    ends_at_blank_line: bool,
    /// A line of fewer characters ends a paragraph if it ends a sentence. It is 0 if blank lines suffice.
    min_full_len: usize,
}

impl WrapLayout {
    /// The layout in which exactly the blank lines end paragraphs.
    pub const BLANK_LINES: Self = Self { ends_at_blank_line: true, min_full_len: 0 };

    /// Returns whether a blank line ends a paragraph.
    pub fn ends_at_blank_line(self) -> bool {
        self.ends_at_blank_line
    }

    /// Returns whether `line` is the last of its paragraph, although no blank line may follow.
    pub fn is_last_line(self, line: &[u8]) -> bool {
        let line = line.trim_ascii();
        self.min_full_len > 0 && ends_sentence(line) && count_characters(line) < self.min_full_len
    }
}

fn count_characters(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() }
}

#[inline]
fn ends_sentence(line: &[u8]) -> bool {
    const MAX_ENDING_BYTES: usize = 12;
    !line.last().is_some_and(u8::is_ascii_alphanumeric) && {
        let ending = String::from_utf8_lossy(&line[line.len().saturating_sub(MAX_ENDING_BYTES)..]);
        let ending =
            ending.trim_end_matches(|character: char| character.is_whitespace() || CLOSERS.contains(&character));
        ending.ends_with(SENTENCE_ENDS) || ending.ends_with(':')
    }
}

/// A line that is not blank, without its indentation.
struct Line<'a> {
    text: &'a [u8],
    char_count: usize,
    precedes_blank_line: bool,
}

impl Line<'_> {
    fn get_first_character(&self) -> char {
        match self.text[0] {
            byte @ ..0x80 => char::from(byte),
            _ => String::from_utf8_lossy(&self.text[..self.text.len().min(4)]).chars().next().unwrap_or_default(),
        }
    }

    /// Returns whether the line would exceed `len` characters with the first word of `next`.
    fn overflows(&self, next: &Self, len: usize) -> bool {
        let get_next_word = || next.text.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        self.char_count >= len || self.char_count + 1 + count_characters(get_next_word()) > len
    }

    fn has_sentence_end(&self) -> bool {
        let is_final = |offset: usize| !self.text.get(offset + 1).is_some_and(u8::is_ascii_alphanumeric);
        memchr::memchr3_iter(b'.', b'!', b'?', self.text).any(is_final)
            || (self.char_count < self.text.len() && String::from_utf8_lossy(self.text).contains(&SENTENCE_ENDS[3..]))
    }
}

/// Splits a sample into lines. Returns `None` as soon as more than a tenth of them are known to be too long.
fn split_lines(sample: &[u8]) -> Option<Vec<Line<'_>>> {
    let line_count = 1 + memchr::memchr_iter(b'\n', sample).count();
    let mut lines: Vec<Line> = Vec::with_capacity(line_count);
    let mut long_line_count = 0;
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', sample).chain([sample.len()]) {
        let text = sample[start..end].trim_ascii();
        start = end + 1;
        if !text.is_empty() {
            let char_count = count_characters(text);
            long_line_count += usize::from(char_count > *WIDTHS.end());
            if long_line_count > line_count / 10 {
                return None;
            }
            lines.push(Line { text, char_count, precedes_blank_line: false });
        } else if let Some(previous) = lines.last_mut() {
            previous.precedes_blank_line = true;
        }
    }
    Some(lines)
}

/// Counts of the line breaks in a sample.
#[derive(Default)]
struct BreakCounts {
    total: usize,
    /// After a line without final punctuation.
    open: usize,
    /// Open, and after a full line.
    full: usize,
    /// Full, and before a word that is not capitalized.
    continuing: usize,
    continuing_across_blank_line: usize,
    /// After a short line that ends a sentence.
    short_with_blank_line: usize,
    short_without_blank_line: usize,
}

impl BreakCounts {
    fn count(lines: &[Line], min_full_len: usize) -> Self {
        let mut counts = Self::default();
        for [line, next] in lines.array_windows() {
            counts.total += 1;
            if ends_sentence(line.text) {
                let is_short = line.char_count < min_full_len;
                counts.short_with_blank_line += usize::from(is_short && line.precedes_blank_line);
                counts.short_without_blank_line += usize::from(is_short && !line.precedes_blank_line);
                continue;
            }
            counts.open += 1;
            // In a script without spaces the next word can be the whole next line.
            if line.overflows(next, min_full_len) && 2 * line.char_count >= min_full_len {
                counts.full += 1;
                if !next.get_first_character().is_uppercase() {
                    counts.continuing += 1;
                    counts.continuing_across_blank_line += usize::from(line.precedes_blank_line);
                }
            }
        }
        counts
    }
}

/// Checks for punctuated prose in which most line breaks are inside a sentence and near the right margin.
fn is_wrapped_prose(lines: &[Line], counts: &BreakCounts) -> bool {
    let min_sentence_count = lines.len().div_ceil(MAX_LINES_PER_SENTENCE);
    counts.continuing as f64 >= MIN_CONTINUATION_FRACTION * counts.total as f64
        && counts.full as f64 >= MIN_FULL_FRACTION * counts.open as f64
        && (counts.total >= MIN_BREAK_COUNT || !lines[0].get_first_character().is_lowercase())
        && lines.iter().filter(|line| line.has_sentence_end()).nth(min_sentence_count - 1).is_some()
}

/// Checks for text without case or punctuation in which nearly every next word would exceed the longest line.
fn is_wrapped_exactly(lines: &[Line]) -> bool {
    let width = lines.iter().map(|line| line.char_count).max().unwrap_or(0);
    let breaks = || lines.array_windows().filter(|[line, _]| !line.precedes_blank_line);
    let break_count = breaks().count();
    let forced_count = breaks().filter(|[line, next]| line.overflows(next, width)).count();
    if break_count < 2 * MIN_BREAK_COUNT || 20 * forced_count < 19 * break_count {
        return false;
    }
    // Lines from a template, and repetitions of a few sentences, also have nearly equal lengths.
    let word_counts: HashSet<_> = breaks().map(|[line, _]| memchr::memchr_iter(b' ', line.text).count()).collect();
    let distinct_lines: HashSet<_> = breaks().map(|[line, _]| line.text).collect();
    let sentence_count = breaks().filter(|[line, _]| ends_sentence(line.text)).count();
    word_counts.len() >= 3 && distinct_lines.len() >= 2 * MIN_BREAK_COUNT && 2 * sentence_count < break_count
}

/// Returns the layout of a file that starts with `sample`, or `None` if the file is not hard-wrapped.
pub fn detect_wrapping(sample: &[u8]) -> Option<WrapLayout> {
    let lines = split_lines(sample).filter(|lines| lines.len() > 1)?;
    let mut lengths: Vec<_> = lines.iter().map(|line| line.char_count).collect();
    let (_, &mut width, _) = lengths.select_nth_unstable(lines.len() * 9 / 10);
    if !WIDTHS.contains(&width) {
        return None;
    }
    let min_full_len = (FULL_LINE_FRACTION * width as f64) as usize;
    let counts = BreakCounts::count(&lines, min_full_len);
    if !(is_wrapped_prose(&lines, &counts) || is_wrapped_exactly(&lines)) {
        return None;
    }
    let is_double_spaced = 2 * counts.continuing_across_blank_line > counts.continuing;
    if is_double_spaced && counts.total < MIN_BREAK_COUNT {
        None
    } else if is_double_spaced || counts.short_without_blank_line > counts.short_with_blank_line {
        Some(WrapLayout { ends_at_blank_line: !is_double_spaced, min_full_len })
    } else {
        Some(WrapLayout::BLANK_LINES)
    }
}
