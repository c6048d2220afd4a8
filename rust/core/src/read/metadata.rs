//! Reads the columns of a table other than its text. It uses the same readers as the text, so the two
//! remain aligned when records are skipped.

use std::ops::Range;
use std::sync::Arc;

use super::block::{Block, DocumentVisitor, EmptyPolicy};
use super::block_reader::BlockReader;
use super::csv::CsvReader;
use super::decoder::{InputDecoder, detect_binary};
use super::detection::select_dialect;
use super::json::{self, JsonFields};
use super::markup::MarkupReader;
use super::options::{Format, ReadOptions, Source};
use super::skipped::SkippedRecords;
use crate::tokenize::{Lexicon, Tokenizer};
use crate::{Executor, Result};

/// The metadata columns of a table.
#[derive(Default)]
pub struct Metadata {
    /// The line on which each record starts, or its 1-based index in a JSON array or in markup.
    pub lines: Vec<u64>,
    /// The column names, whose ids index `columns`.
    pub names: Lexicon,
    /// The cells of each column. A missing cell is `None`.
    pub columns: Vec<Vec<Option<String>>>,
    /// The invalid records that were dropped.
    pub skipped: SkippedRecords,
}

impl Metadata {
    /// Adds a record. Of several cells with one name, the first is stored.
    pub(super) fn push_record(&mut self, line: u64, cells: impl Iterator<Item = (String, Option<String>)>) {
        for (name, cell) in cells {
            let column = self.names.intern(&name) as usize;
            if column == self.columns.len() {
                self.columns.push(Vec::new());
            }
            if self.columns[column].len() <= self.lines.len() {
                self.columns[column].resize(self.lines.len(), None);
                self.columns[column].push(cell);
            }
        }
        self.lines.push(line);
    }
}

impl DocumentVisitor for Metadata {
    fn visit_text(&mut self, _: &[u8], _: Range<usize>) {}

    fn end_document(&mut self, _: EmptyPolicy) {}

    fn visit_record(&mut self, line: u64, fields: JsonFields) {
        self.push_record(line, fields.into_iter().map(|(name, value)| (name, json::format_cell(value))));
    }
}

/// Reads the selected records of a table. If the name of the text column is empty, every column is included.
///
/// # Errors
///
/// Returns [`crate::Error::Io`] if the file is unreadable, and [`crate::Error::Data`] if it is malformed.
pub fn read_metadata(executor: &Executor, source: Source, options: ReadOptions) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    let tokenizer = Tokenizer::default();
    if let Format::Csv(text_column) = &source.format {
        let text_column = Some(text_column.as_str()).filter(|name| !name.is_empty());
        let mut reader = CsvReader::open(&source.path, &source.name, options, text_column)?;
        while let Some(line) = reader.next_record(&mut metadata.skipped)? {
            if source.selects_line(line) {
                let columns = reader.header.iter().zip(reader.iter_cells()).enumerate();
                let cells = columns
                    .filter(|&(index, _)| text_column.is_none() || index != reader.text_index)
                    .map(|(_, (name, cell))| (name.clone(), Some(String::from_utf8_lossy(cell).trim().to_owned())));
                metadata.push_record(line, cells);
            }
            executor.check_interrupt()?;
        }
    } else if let Format::Markup(dialect, layout) = &source.format {
        let (input, head) = InputDecoder::open_source(&source, None, &options)?;
        // The block reader reports a binary file, and reads no record from it.
        if detect_binary(&source.name, &head).is_none() {
            let dialect = select_dialect(*dialect, &source, &head);
            let mut reader = MarkupReader::new(input, head, dialect, layout.clone(), options);
            reader.collect_metadata();
            while !reader.read_text(&source, &tokenizer, &mut Block::default())? {
                executor.check_interrupt()?;
            }
            metadata = std::mem::take(reader.collect_metadata());
        }
    } else {
        let sources: Arc<[Source]> = Arc::new([source]);
        for block in BlockReader::new(sources.clone(), options, tokenizer) {
            let skipped = block?.visit_documents(&sources, &options, &mut metadata)?;
            metadata.skipped.merge(skipped);
            executor.check_interrupt()?;
        }
    }
    for column in &mut metadata.columns {
        column.resize(metadata.lines.len(), None);
    }
    Ok(metadata)
}
