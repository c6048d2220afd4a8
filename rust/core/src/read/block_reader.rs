//! Splits a list of files into blocks. The block boundaries depend only on the files.

use std::sync::Arc;

use super::block::{Block, SegmentLayout, SourcePosition};
use super::conllu;
use super::conllu_columns::ColumnLayout;
use super::csv::CsvReader;
use super::decoder::{InputDecoder, detect_binary};
use super::detection::{detect_markup, is_conllu, select_dialect};
use super::json_array::{JsonArrayReader, is_json_array};
use super::markup::MarkupReader;
use super::options::{
    BLOCK_BYTES, DocumentUnit, Format, MAX_RECORD_BYTES, MAX_WORD_BYTES, MarkupLayout, ReadOptions, Source,
    WORD_LENGTH_ERROR,
};
use super::prefetch::FilePrefetcher;
use super::wrapping::detect_wrapping;
use crate::tokenize::Tokenizer;
use crate::{Error, Result};

const MIN_READ_BYTES: usize = 4096;

/// An iterator over the blocks of a list of files. It ends after the first error.
pub struct BlockReader {
    sources: Arc<[Source]>,
    options: ReadOptions,
    tokenizer: Tokenizer,
    next_source: usize,
    open_file: Option<OpenFile>,
    prefetcher: FilePrefetcher,
    unwrapped_file_count: u64,
}

enum OpenFile {
    Lines { input: Box<InputDecoder>, position: SourcePosition, remainder: Vec<u8> },
    Csv(Box<CsvReader>),
    JsonArray(Box<JsonArrayReader>),
    Markup(Box<MarkupReader>),
}

impl BlockReader {
    /// Creates a reader. `tokenizer` determines where a very long line can be split.
    pub fn new(sources: Arc<[Source]>, options: ReadOptions, tokenizer: Tokenizer) -> Self {
        Self {
            sources,
            options,
            tokenizer,
            next_source: 0,
            open_file: None,
            prefetcher: FilePrefetcher::default(),
            unwrapped_file_count: 0,
        }
    }

    /// Returns the number of files so far that were read by paragraph because they are hard-wrapped.
    pub fn get_unwrapped_file_count(&self) -> u64 {
        self.unwrapped_file_count
    }

    /// Sets the number of threads that prefetch small files.
    pub fn set_thread_count(&mut self, thread_count: usize) {
        self.prefetcher.thread_count = thread_count;
    }

    fn fill_block(&mut self, block: &mut Block) -> Result<()> {
        block.buffer.reserve(BLOCK_BYTES + BLOCK_BYTES / 4);
        while !block.is_full() {
            let Some(mut open_file) = self.open_file.take() else {
                if self.next_source == self.sources.len() {
                    break;
                }
                self.open_file = self.open_next(block)?;
                continue;
            };
            let source = &self.sources[self.next_source - 1];
            let is_finished = match &mut open_file {
                OpenFile::Csv(reader) => Self::read_records(reader, source, block)?,
                OpenFile::JsonArray(reader) => reader.read_records(source, &self.options, block)?,
                OpenFile::Markup(reader) => reader.read_text(source, &self.tokenizer, block)?,
                OpenFile::Lines { input, position, remainder } => self.read_lines(input, position, remainder, block)?,
            };
            if !is_finished {
                self.open_file = Some(open_file);
                break;
            }
        }
        Ok(())
    }

    fn open_next(&mut self, block: &mut Block) -> Result<Option<OpenFile>> {
        let index = self.next_source;
        self.next_source += 1;
        let source = &self.sources[index];
        let prefetched = self.prefetcher.take_next(&self.sources[index..]);
        let (input, head) = InputDecoder::open_source(source, prefetched, &self.options)?;
        if let Some(message) = detect_binary(&source.name, &head) {
            if source.format.is_single_document() {
                // An empty document keeps document indices aligned with file indices.
                block.end_segment(None, true);
            }
            block.skipped.skip_or_fail(&self.options, message)?;
            return Ok(None);
        }
        let mut position = SourcePosition {
            source_index: index,
            line: 1,
            byte_offset: input.get_text_offset(),
            starts_mid_line: false,
            layout: SegmentLayout::Standard,
        };
        let open_markup = |input, head, dialect, layout| {
            Ok(Some(OpenFile::Markup(Box::new(MarkupReader::new(input, head, dialect, layout, self.options)))))
        };
        match &source.format {
            Format::Csv(column) => {
                return Ok(Some(OpenFile::Csv(Box::new(CsvReader::new(input, head, self.options, Some(column))?))));
            }
            Format::Json(_) if is_json_array(&head) => {
                return Ok(Some(OpenFile::JsonArray(Box::new(JsonArrayReader::new(input, head, position)))));
            }
            Format::Markup(dialect, layout) => {
                let dialect = select_dialect(*dialect, source, &head);
                return open_markup(input, head, dialect, layout.clone());
            }
            &Format::Text(unit)
                if source.detects_format
                    && let Some(dialect) = detect_markup(&head) =>
            {
                return open_markup(
                    input,
                    head,
                    dialect,
                    MarkupLayout { unit, record_element: None, text_element: None },
                );
            }
            Format::Text(_) if source.detects_format && is_conllu(&head) => {
                return Err(Error::Data(format!(
                    "{} is CoNLL-U and other files of the corpus are not. Give parsed files alone.",
                    source.name
                )));
            }
            Format::Text(DocumentUnit::Automatic) if let Some(layout) = detect_wrapping(&head) => {
                position.layout = SegmentLayout::Wrapped(layout);
                self.unwrapped_file_count += 1;
            }
            Format::Conllu(_) if let Some(columns) = ColumnLayout::find(&head) => {
                let columns = columns.map_err(|message| Error::at_line(&source.name, 1, &format!("{message}.")))?;
                position.layout = SegmentLayout::Columns(columns);
            }
            _ => {}
        }
        Ok(Some(OpenFile::Lines { input: Box::new(input), position, remainder: head }))
    }

    /// Appends records until the block is full. Returns true at the end of the file.
    fn read_records(reader: &mut CsvReader, source: &Source, block: &mut Block) -> Result<bool> {
        while !block.is_full() {
            let Some(line) = reader.next_record(&mut block.skipped)? else { return Ok(true) };
            if source.selects_line(line) {
                block.buffer.extend_from_slice(reader.get_text());
                block.end_segment(None, true);
            }
        }
        Ok(false)
    }

    /// Appends complete lines, or complete words of a very long line. Returns true at the end of the file.
    fn read_lines(
        &self,
        input: &mut InputDecoder,
        position: &mut SourcePosition,
        remainder: &mut Vec<u8>,
        block: &mut Block,
    ) -> Result<bool> {
        let buffer = &mut block.buffer;
        let start = buffer.len();
        buffer.append(remainder);
        let format = &self.sources[position.source_index].format;
        let is_plain = matches!(format, Format::Text(_));
        let find_last_record_end = |text: &[u8]| match format {
            Format::Conllu(_) => conllu::find_last_sentence_end(text),
            _ => memchr::memrchr(b'\n', text).map(|newline| newline + 1),
        };
        let mut read_size = BLOCK_BYTES.saturating_sub(buffer.len()).max(MIN_READ_BYTES);
        let split_offset = loop {
            if !input.is_finished() {
                input.read_text(buffer, read_size)?;
            }
            let text = &buffer[start..];
            if input.is_finished() {
                break text.len();
            } else if let Some(end) = find_last_record_end(text) {
                break end;
            } else if !is_plain && text.len() > MAX_RECORD_BYTES {
                let message = "the record is longer than 256 MB. \
                    Write a JSON object on each line, or a blank line after each CoNLL-U sentence.";
                return Err(Error::at_line(input.file_name(), position.line, message));
            } else if is_plain && text.len() >= BLOCK_BYTES {
                if let Some(boundary) = self.tokenizer.find_last_boundary(text) {
                    break boundary;
                } else if text.len() > MAX_WORD_BYTES {
                    return Err(Error::at_line(input.file_name(), position.line, WORD_LENGTH_ERROR));
                }
            }
            read_size = text.len().clamp(MIN_READ_BYTES, MAX_WORD_BYTES);
        };
        remainder.extend(buffer.drain(start + split_offset..));
        let text = &buffer[start..];
        let next_position = SourcePosition {
            line: position.line + memchr::memchr_iter(b'\n', text).count() as u64,
            byte_offset: position.byte_offset.map(|offset| offset + split_offset as u64),
            starts_mid_line: !text.ends_with(b"\n"),
            ..*position
        };
        block.end_segment(Some(std::mem::replace(position, next_position)), input.is_finished());
        Ok(input.is_finished())
    }
}

impl Iterator for BlockReader {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Result<Block>> {
        let mut block = Block::default();
        if let Err(error) = self.fill_block(&mut block) {
            self.next_source = self.sources.len();
            self.open_file = None;
            return Some(Err(error));
        }
        (!block.is_empty()).then_some(Ok(block))
    }
}
