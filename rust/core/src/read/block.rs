//! A block of text, and the traversal of its documents.

use std::ops::Range;

use super::conllu::{self, Sentence};
use super::conllu_columns::ColumnLayout;
use super::decoder::validate_text;
use super::dependency_contexts::TermWriter;
use super::json::{self, JsonFields};
use super::options::{BLOCK_BYTES, DocumentUnit, Format, ReadOptions, Source};
use super::skipped::SkippedRecords;
use super::wrapping::WrapLayout;
use crate::Result;
use crate::tokenize::{TOKEN_SEPARATOR, Tokenizer};

/// Whether a document without words counts as a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmptyPolicy {
    /// It counts.
    Keep,
    /// It is ignored.
    Drop,
}

/// A consumer of the documents in a block.
pub trait DocumentVisitor {
    /// Receives `buffer[range]`, more text of the current document. The rest of `buffer` permits SIMD overreads.
    fn visit_text(&mut self, buffer: &[u8], range: Range<usize>);

    /// Ends the current document.
    fn end_document(&mut self, empty_policy: EmptyPolicy);

    /// Receives the other fields of the JSON record whose text follows.
    fn visit_record(&mut self, _line: u64, _fields: JsonFields) {}

    /// Receives a parsed sentence of the current document, with its terms as separated tokens.
    fn visit_sentence(&mut self, _sentence: &Sentence, terms: &[u8]) {
        self.visit_text(terms, 0..terms.len());
    }
}

/// What the start of a file revealed about its segments.
#[derive(Clone, Copy)]
pub(super) enum SegmentLayout {
    /// Nothing beyond the file's format.
    Standard,
    /// Hard-wrapped text.
    Wrapped(WrapLayout),
    /// CoNLL-U Plus.
    Columns(ColumnLayout),
    /// Exactly one record of a JSON array, with its 1-based index.
    JsonRecord(u64),
}

/// The position of a segment in its file.
#[derive(Clone, Copy)]
pub(super) struct SourcePosition {
    pub source_index: usize,
    pub line: u64,
    pub byte_offset: Option<u64>,
    pub starts_mid_line: bool,
    pub layout: SegmentLayout,
}

/// A range of a block's buffer that comes from one file or one document.
struct Segment {
    range: Range<usize>,
    /// `None` for text that is already validated and belongs to a single document.
    position: Option<SourcePosition>,
    /// Whether the file or the document ends with this segment.
    is_last: bool,
    empty_policy: EmptyPolicy,
}

/// About one megabyte of text, the unit of parallel work.
#[derive(Default)]
pub struct Block {
    pub(super) buffer: Vec<u8>,
    segments: Vec<Segment>,
    pub(super) skipped: SkippedRecords,
}

impl Block {
    /// Returns whether the block has reached its target size.
    pub fn is_full(&self) -> bool {
        self.buffer.len() + size_of::<Segment>() * self.segments.len() >= BLOCK_BYTES
    }

    /// Returns whether the block has neither text nor skipped records.
    pub fn is_empty(&self) -> bool {
        self.segments.is_empty() && self.skipped.count == 0
    }

    /// Creates a segment from the bytes appended since the previous segment.
    pub(super) fn end_segment(&mut self, position: Option<SourcePosition>, is_last: bool) {
        let range = self.get_segment_start()..self.buffer.len();
        self.segments.push(Segment { range, position, is_last, empty_policy: EmptyPolicy::Keep });
    }

    /// Ends a document of validated text that counts only if it has words.
    pub(super) fn end_paragraph(&mut self) {
        let range = self.get_segment_start()..self.buffer.len();
        self.segments.push(Segment { range, position: None, is_last: true, empty_policy: EmptyPolicy::Drop });
    }

    /// Returns the offset at which the next segment starts.
    pub(super) fn get_segment_start(&self) -> usize {
        self.segments.last().map_or(0, |segment| segment.range.end)
    }

    /// Appends a document, or a block-sized prefix of a long one. Returns the remainder for the next block.
    pub fn push_text<'a>(&mut self, text: &'a str, tokenizer: &Tokenizer) -> &'a str {
        let boundary = text.as_bytes().get(..BLOCK_BYTES).and_then(|head| tokenizer.find_last_boundary(head));
        let (prefix, remainder) = text.split_at(boundary.unwrap_or(text.len()));
        self.buffer.extend_from_slice(prefix.as_bytes());
        self.end_segment(None, remainder.is_empty());
        remainder
    }

    /// Appends one token of a pretokenized document.
    pub fn push_token(&mut self, token: &str) {
        self.buffer.extend_from_slice(token.as_bytes());
        self.buffer.push(TOKEN_SEPARATOR);
    }

    /// Ends a sequence of [`Self::push_token`] calls and, if `ends_document`, their document.
    pub fn end_tokens(&mut self, ends_document: bool) {
        self.end_segment(None, ends_document);
    }

    /// Passes the documents to `visitor`, and returns the records that were dropped.
    ///
    /// # Errors
    ///
    /// Returns [`crate::Error::Data`] at the first invalid record, unless `options.skip_invalid` is set.
    pub fn visit_documents(
        mut self,
        sources: &[Source],
        options: &ReadOptions,
        visitor: &mut impl DocumentVisitor,
    ) -> Result<SkippedRecords> {
        let mut skipped = std::mem::take(&mut self.skipped);
        for segment in &self.segments {
            let mut empty_policy = segment.empty_policy;
            if let Some(position) = segment.position {
                let source = &sources[position.source_index];
                let mut report_error = |message| skipped.skip_or_fail(options, message);
                let text = &self.buffer[segment.range.clone()];
                match (&source.format, position.layout) {
                    (&Format::Conllu(unit), _) => {
                        visit_sentences(text, position, &source.name, unit, options, visitor, report_error)?;
                    }
                    (Format::Json(text_field), SegmentLayout::JsonRecord(index)) => {
                        let validated = validate_text(text).map_err(|error| error.message.to_owned());
                        if let Err(message) = validated.and_then(|_| visit_json(text, text_field, index, visitor)) {
                            report_error(format!("{}, line {}: {message}", source.name, position.line))?;
                        }
                    }
                    _ => self.visit_lines(segment, position, source, visitor, report_error)?,
                }
                if !source.format.is_single_document() {
                    empty_policy = EmptyPolicy::Drop;
                }
            } else {
                visitor.visit_text(&self.buffer, segment.range.clone());
            }
            if segment.is_last {
                visitor.end_document(empty_policy);
            }
        }
        Ok(skipped)
    }

    fn visit_lines<V: DocumentVisitor>(
        &self,
        segment: &Segment,
        position: SourcePosition,
        source: &Source,
        visitor: &mut V,
        mut report_error: impl FnMut(String) -> Result<()>,
    ) -> Result<()> {
        let is_valid = validate_text(&self.buffer[segment.range.clone()]).is_ok();
        let mut start = segment.range.start;
        let mut line = position.line;
        // Consecutive lines of one document are passed on together. These have not been passed yet.
        let mut pending = start..start;
        let flush_lines = |pending: &mut Range<usize>, visitor: &mut V, next_start: usize| {
            let range = std::mem::replace(pending, next_start..next_start);
            if !range.is_empty() {
                visitor.visit_text(&self.buffer, range);
            }
        };
        let (is_line_unit, paragraph_layout) = match (position.layout, &source.format) {
            (SegmentLayout::Wrapped(layout), _) => (false, Some(layout)),
            (_, Format::Text(DocumentUnit::Paragraph)) => (false, Some(WrapLayout::BLANK_LINES)),
            (_, format) => (matches!(format, Format::Text(DocumentUnit::Line | DocumentUnit::Automatic)), None),
        };
        while start < segment.range.end {
            let newline = memchr::memchr(b'\n', &self.buffer[start..segment.range.end]);
            let end = newline.map_or(segment.range.end, |offset| start + offset);
            let bytes = &self.buffer[start..end];
            let text_error = if is_valid { None } else { validate_text(bytes).err() };
            match (text_error, &source.format) {
                (Some(error), _) => {
                    flush_lines(&mut pending, visitor, end + 1);
                    let segment_offset = (start - segment.range.start + error.offset) as u64;
                    let location = match position.byte_offset {
                        Some(offset) => format!("line {line} (byte offset {})", offset + segment_offset),
                        None => format!("line {line}"),
                    };
                    report_error(format!("{}, {location}: {}", source.name, error.message))?;
                    if newline.is_some() && is_line_unit {
                        visitor.end_document(EmptyPolicy::Drop);
                    }
                }
                (None, Format::Text(_)) if is_line_unit => {
                    let content = bytes.strip_suffix(b"\r").unwrap_or(bytes);
                    visitor.visit_text(&self.buffer, start..start + content.len());
                    if newline.is_some() || segment.is_last {
                        visitor.end_document(EmptyPolicy::Keep);
                    }
                }
                (None, Format::Text(_)) => {
                    let is_complete_line = newline.is_some() && !(position.starts_mid_line && line == position.line);
                    let layout = paragraph_layout.filter(|_| is_complete_line);
                    let is_separator = layout.is_some_and(|layout| layout.ends_at_blank_line() && is_blank(bytes));
                    if !is_separator {
                        pending.end = segment.range.end.min(end + 1);
                    }
                    if is_separator || layout.is_some_and(|layout| layout.is_last_line(bytes)) {
                        flush_lines(&mut pending, visitor, end + 1);
                        visitor.end_document(EmptyPolicy::Drop);
                    }
                }
                (None, Format::Json(text_field)) if !is_blank(bytes) && source.selects_line(line) => {
                    if let Err(message) = visit_json(bytes, text_field, line, visitor) {
                        report_error(format!("{}, line {line}: {message}", source.name))?;
                    }
                }
                _ => {}
            }
            start = end + 1;
            line += 1;
        }
        flush_lines(&mut pending, visitor, start);
        Ok(())
    }
}

/// Passes one JSON record to `visitor`, or returns the message of its fault.
fn visit_json(
    record: &[u8],
    text_field: &str,
    record_number: u64,
    visitor: &mut impl DocumentVisitor,
) -> std::result::Result<(), String> {
    let (text, fields) = json::parse_record(record, text_field)?;
    visitor.visit_record(record_number, fields);
    visitor.visit_text(text.as_bytes(), 0..text.len());
    visitor.end_document(EmptyPolicy::Keep);
    Ok(())
}

fn visit_sentences(
    text: &[u8],
    position: SourcePosition,
    file_name: &str,
    unit: DocumentUnit,
    options: &ReadOptions,
    visitor: &mut impl DocumentVisitor,
    mut report_error: impl FnMut(String) -> Result<()>,
) -> Result<()> {
    let mut writer = TermWriter::default();
    let columns = if let SegmentLayout::Columns(columns) = position.layout { Some(columns) } else { None };
    conllu::for_each_sentence(text, position.line, columns, |parsed| {
        let checked = parsed.and_then(|sentence| {
            if options.terms.requires_heads() && !sentence.is_parsed() {
                return Err(sentence.build_error(sentence.first_line, "words have no heads. Parse the text first"));
            }
            Ok(sentence)
        });
        let sentence = match checked {
            Ok(sentence) => sentence,
            Err(error) => return report_error(format!("{file_name}, line {}: {}", error.line, error.message)),
        };
        let starts_document = match unit {
            DocumentUnit::Automatic | DocumentUnit::Line => true,
            DocumentUnit::Paragraph => sentence.has_comment("newpar") || sentence.has_comment("newdoc"),
            DocumentUnit::Document => sentence.has_comment("newdoc"),
            DocumentUnit::File => false,
        };
        if starts_document {
            visitor.end_document(EmptyPolicy::Drop);
        }
        writer.write_sentence(sentence, options.terms);
        visitor.visit_sentence(sentence, &writer.text);
        Ok(())
    })
}

fn is_blank(line: &[u8]) -> bool {
    !line.first().is_some_and(u8::is_ascii_graphic) && String::from_utf8_lossy(line).trim().is_empty()
}
