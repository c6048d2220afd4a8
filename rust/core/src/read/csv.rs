//! Reads delimited text. csv-nose detects the delimiter and csv-core parses the records.
//!
//! Neither rejects any input, so this module checks for the errors that would silently lose or misalign text:
//! an unclosed quote, and a row with the wrong number of cells.

use std::ops::Range;
use std::path::Path;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::decoder::{InputDecoder, detect_binary, validate_text};
use super::options::{BLOCK_BYTES, MAX_RECORD_BYTES, ReadOptions, matches_column_name};
use super::skipped::SkippedRecords;
use crate::{Error, Result};

const MAX_HEADER_SEARCH_ROWS: usize = 50;
const DELIMITERS: &[u8] = b",;\t|";
const SAMPLE_BYTES: usize = 1 << 16;
/// The delimiter of a single-column table, whose cells may contain unquoted commas.
const NO_DELIMITER: u8 = 0;

/// Returns the column names of a delimited file.
///
/// # Errors
///
/// Returns [`Error::Io`] if the file is unreadable, and [`Error::Data`] if it is binary or malformed.
pub fn read_column_names(path: &Path, file_name: &str, options: ReadOptions) -> Result<Vec<String>> {
    Ok(CsvReader::open(path, file_name, options, None)?.header)
}

/// A row that was parsed during the search for the header.
struct CandidateRow {
    cells: Vec<String>,
    next_offset: usize,
    next_line: u64,
}

impl CandidateRow {
    /// Returns the number of cells, ignoring trailing empty ones.
    fn get_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

pub struct CsvReader {
    input: InputDecoder,
    options: ReadOptions,
    buffer: Vec<u8>,
    offset: usize,
    line: u64,
    delimiter: u8,
    parser: Reader,
    cells: Vec<u8>,
    cell_ends: Vec<usize>,
    cell_count: usize,
    pub header: Vec<String>,
    /// The index of the text column in the header.
    pub text_index: usize,
}

impl CsvReader {
    pub fn open(path: &Path, file_name: &str, options: ReadOptions, text_column: Option<&str>) -> Result<Self> {
        Self::new(InputDecoder::open(path, file_name, options.encoding)?, Vec::new(), options, text_column)
    }

    /// Reads through the end of the header. `buffer` contains the text already read from `input`.
    pub fn new(
        mut input: InputDecoder,
        mut buffer: Vec<u8>,
        options: ReadOptions,
        text_column: Option<&str>,
    ) -> Result<Self> {
        input.read_text(&mut buffer, BLOCK_BYTES)?;
        if let Some(message) = detect_binary(input.file_name(), &buffer) {
            return Err(Error::Data(message));
        }
        let sample = &buffer[..buffer.len().min(SAMPLE_BYTES)];
        let delimiter = text_column
            .and_then(|name| infer_delimiter_from_header(name, sample))
            .unwrap_or_else(|| sniff_delimiter(sample));
        let mut reader = Self {
            input,
            options,
            buffer,
            offset: 0,
            line: 1,
            delimiter,
            parser: Reader::new(),
            cells: vec![0; 1024],
            cell_ends: vec![0; 16],
            cell_count: 0,
            header: Vec::new(),
            text_index: 0,
        };
        // Long texts can mislead the sniffer, so any delimiter that yields a header with the text column is accepted.
        for delimiter in [delimiter, b',', b'\t', b';'] {
            if reader.find_header(delimiter, text_column)? {
                return Ok(reader);
            }
        }
        reader.find_header(delimiter, None)?;
        let name = text_column.unwrap_or_default();
        let message = format!("there is no column {name:?}. The columns are {:?}.", reader.header);
        Err(Error::Data(format!("{}: {message}", reader.input.file_name())))
    }

    fn set_delimiter(&mut self, delimiter: u8) {
        self.delimiter = delimiter;
        self.parser = ReaderBuilder::new().delimiter(delimiter).quoting(self.options.quoting).build();
    }

    /// Advances past the row that contains `text_column`, below any title. Returns false if there is none.
    fn find_header(&mut self, delimiter: u8, text_column: Option<&str>) -> Result<bool> {
        self.set_delimiter(delimiter);
        self.offset = 0;
        self.line = 1;
        let mut rows = Vec::new();
        while rows.len() < MAX_HEADER_SEARCH_ROWS && self.offset < BLOCK_BYTES && self.parse_record()?.is_some() {
            if !self.is_blank() {
                let cells = self.iter_cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned());
                rows.push(CandidateRow { cells: cells.collect(), next_offset: self.offset, next_line: self.line });
            }
        }
        let count_rows = |width: &usize| rows.iter().filter(|row| row.get_width() == *width).count();
        let modal_width = rows.iter().map(CandidateRow::get_width).max_by_key(count_rows);
        let mut wide_rows = (0..rows.len()).filter(|&index| Some(rows[index].get_width()) >= modal_width);
        let first_wide_row = wide_rows.next().unwrap_or(0);
        // A title can be as wide as the table, but every row below the second wide row is data.
        let candidates = &rows[..wide_rows.next().map_or(rows.len(), |index| index + 1)];
        let find_cell = |is_match: &dyn Fn(&str) -> bool| {
            candidates.iter().find_map(|row| Some((row, row.cells.iter().position(|cell| is_match(cell))?)))
        };
        let header = match text_column {
            Some(name) => {
                find_cell(&|cell| cell == name).or_else(|| find_cell(&|cell| matches_column_name(cell, name)))
            }
            None => rows.get(first_wide_row).map(|row| (row, 0)),
        };
        let Some((row, text_index)) = header else { return Ok(rows.is_empty()) };
        if text_column.is_some() && row.cells[text_index + 1..].contains(&row.cells[text_index]) {
            let message = format!("two columns are called {:?}. Rename one of them.", row.cells[text_index]);
            return Err(Error::at_line(self.input.file_name(), row.next_line - 1, &message));
        }
        self.offset = row.next_offset;
        self.line = row.next_line;
        self.header = row.cells[..row.get_width()].to_vec();
        self.text_index = text_index;
        if row.cells.len() == 1 {
            self.set_delimiter(NO_DELIMITER);
        }
        Ok(true)
    }

    pub fn iter_cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.cell_count).map(|index| self.get_cell(index))
    }

    fn get_cell(&self, index: usize) -> &[u8] {
        &self.cells[index.checked_sub(1).map_or(0, |previous| self.cell_ends[previous])..self.cell_ends[index]]
    }

    pub fn get_text(&self) -> &[u8] {
        self.get_cell(self.text_index)
    }

    fn is_blank(&self) -> bool {
        self.iter_cells().all(|cell| cell.trim_ascii().is_empty())
    }

    /// Concatenated files repeat their header.
    fn is_repeated_header(&self) -> bool {
        let is_equal =
            |(name, cell): (&String, &[u8])| String::from_utf8_lossy(cell).trim_matches(['\u{FEFF}', ' ']) == name;
        self.header.len() > 1
            && self.cell_count >= self.header.len()
            && self.header.iter().zip(self.iter_cells()).all(is_equal)
    }

    /// Advances to the next valid record, and returns the line on which it starts.
    pub fn next_record(&mut self, skipped: &mut SkippedRecords) -> Result<Option<u64>> {
        loop {
            if self.offset >= BLOCK_BYTES {
                self.buffer.drain(..std::mem::take(&mut self.offset));
            }
            let Some((line, record_range)) = self.parse_record()? else { return Ok(None) };
            let message =
                if self.options.quoting && has_unclosed_quote(&self.buffer[record_range.clone()], self.delimiter) {
                    // Parsing resumes on the next line, since the rows inside the unclosed quote may be valid.
                    self.offset = memchr::memchr(b'\n', &self.buffer[record_range.clone()])
                        .map_or(record_range.end, |end| record_range.start + end + 1);
                    self.line = line + 1;
                    "a cell opens a quote and does not close it. Close the quote; if the file never quotes \
                     its cells, pass quoting=False (--no-quoting)"
                        .to_owned()
                } else if self.is_blank() || self.is_repeated_header() {
                    continue;
                } else if let Err(error) = validate_text(&self.buffer[record_range]) {
                    error.message.to_owned()
                } else if self.cell_count < self.header.len()
                    || self.iter_cells().skip(self.header.len()).any(|cell| !cell.trim_ascii().is_empty())
                {
                    format!(
                        "the header has {} cells and this row has {}. \
                         Quote cells that contain the separator or a line break",
                        self.header.len(),
                        self.cell_count
                    )
                } else {
                    return Ok(Some(line));
                };
            skipped.skip_or_fail(&self.options, format!("{}, line {line}: {message}", self.input.file_name()))?;
        }
    }

    /// Parses the next record into cells. Returns its first line and its range in the buffer.
    fn parse_record(&mut self) -> Result<Option<(u64, Range<usize>)>> {
        let start = self.offset;
        let mut written = 0;
        self.cell_count = 0;
        self.parser.reset();
        loop {
            if self.offset == self.buffer.len() && !self.input.is_finished() {
                if self.offset - start > MAX_RECORD_BYTES {
                    let message = "the record is longer than 256 MB. Look for a quote that does not close.";
                    return Err(Error::at_line(self.input.file_name(), self.line, message));
                }
                self.input.read_text(&mut self.buffer, SAMPLE_BYTES)?;
                continue;
            }
            let (result, read_len, written_len, new_cell_count) = self.parser.read_record(
                &self.buffer[self.offset..],
                &mut self.cells[written..],
                &mut self.cell_ends[self.cell_count..],
            );
            self.offset += read_len;
            written += written_len;
            self.cell_count += new_cell_count;
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.cells.resize(2 * self.cells.len(), 0),
                ReadRecordResult::OutputEndsFull => self.cell_ends.resize(2 * self.cell_ends.len(), 0),
                ReadRecordResult::Record => break,
                ReadRecordResult::End => return Ok(None),
            }
        }
        let record = &self.buffer[start..self.offset];
        let count_newlines = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count() as u64;
        let blank_len = record.iter().take_while(|&&byte| byte == b'\n' || byte == b'\r').count();
        let first_line = self.line + count_newlines(&record[..blank_len]);
        self.line += count_newlines(record);
        Ok(Some((first_line, start + blank_len..self.offset)))
    }
}

/// Returns the delimiter if the first line contains exactly one candidate and includes `text_column`.
/// This avoids the sniffer, which takes 10 ms per file.
fn infer_delimiter_from_header(text_column: &str, sample: &[u8]) -> Option<u8> {
    let line = str::from_utf8(&sample[..memchr::memchr(b'\n', sample)?]).ok()?;
    let mut candidates = DELIMITERS.iter().copied().filter(|&delimiter| line.contains(delimiter as char));
    let delimiter = candidates.next()?;
    let is_unambiguous = candidates.next().is_none();
    let is_header =
        line.split(delimiter as char).any(|cell| matches_column_name(cell.trim().trim_matches('"'), text_column));
    (is_header && is_unambiguous).then_some(delimiter)
}

fn sniff_delimiter(sample: &[u8]) -> u8 {
    let detect = || Some(csv_nose::Sniffer::new().sniff_bytes(sample).ok()?.dialect.delimiter);
    // The sniffer would otherwise start rayon's global pool, which deadlocks after a fork.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().ok();
    pool.and_then(|pool| pool.install(detect)).filter(|delimiter| DELIMITERS.contains(delimiter)).unwrap_or(b',')
}

/// Returns whether a quoted cell extends to the end of the file, or across a newline to a quote that does not
/// end the cell. In both cases the cell includes other rows.
fn has_unclosed_quote(record: &[u8], delimiter: u8) -> bool {
    let mut quotes = memchr::memchr_iter(b'"', record).peekable();
    while let Some(open) = quotes.next() {
        if open > 0 && record[open - 1] != delimiter {
            continue;
        }
        let close = loop {
            let Some(quote) = quotes.next() else { return true };
            if quotes.next_if_eq(&(quote + 1)).is_none() {
                break quote;
            }
        };
        let next = record[close + 1..].iter().find(|&&byte| byte != b' ');
        if next.is_some_and(|next| ![delimiter, b'\r', b'\n'].contains(next)) && record[open..close].contains(&b'\n') {
            return true;
        }
    }
    false
}
