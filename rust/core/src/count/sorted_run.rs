//! Sorted runs: partial counts on disk, and their merge.
//!
//! A run stores each cell as (column delta, value) in LEB128, about 2.5 bytes per cell, followed by the
//! `row_count + 1` byte offsets of the rows. Runs are temporary work files, not a stable format.

use std::fs::File;
use std::io::Write;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use super::accumulator::{Accumulator, RowSums, accumulate_rows};
use super::row_source::{RowSource, stream_rows};
use crate::linalg::CsrMatrix;
use crate::tokenize::read_values;
use crate::{Error, Executor, Result};

/// Writes all rows of `source` to a run at `path`.
///
/// # Errors
///
/// Returns [`Error::Io`] if the file cannot be written. See also [`RowSource::fill_rows`].
pub fn write_run(executor: &Executor, source: &dyn RowSource, path: &Path) -> Result<()> {
    let mut file = File::create(path).map_err(Error::with_path(path))?;
    let mut offsets = vec![0u64];
    let mut written = 0;
    let (row_count, _) = source.shape();
    stream_rows(executor, source, 0..row_count, encode_chunk, |(bytes, ends)| {
        offsets.extend(ends.iter().map(|end| written + end));
        written += bytes.len() as u64;
        file.write_all(&bytes).map(ControlFlow::Continue).map_err(Error::with_path(path))
    })?;
    file.write_all(bytemuck::cast_slice(&offsets)).map_err(Error::with_path(path))
}

/// Returns the encoded bytes and the end offset of each row.
fn encode_chunk(chunk: CsrMatrix<i64>) -> (Vec<u8>, Vec<u64>) {
    let mut bytes = Vec::with_capacity(4 * chunk.values.len());
    let mut ends = Vec::with_capacity(chunk.row_count());
    for row in 0..chunk.row_count() {
        let (columns, values) = chunk.view().get_row(row);
        let mut previous = 0;
        for (columns, values) in columns.chunks(64).zip(values.chunks(64)) {
            let mut packed = [0; 1024];
            let mut len = 0;
            for (&column, &value) in columns.iter().zip(values) {
                len += encode_varint(u64::from(column - previous), &mut packed[len..]);
                len += encode_varint(value as u64, &mut packed[len..]);
                previous = column;
            }
            bytes.extend_from_slice(&packed[..len]);
        }
        ends.push(bytes.len() as u64);
    }
    (bytes, ends)
}

/// Writes `value` and returns its length. Lengths of one and two bytes are unpredictable, so they share a branch.
#[inline(always)]
fn encode_varint(mut value: u64, bytes: &mut [u8]) -> usize {
    let mut len = 0;
    while value >= 1 << 14 {
        bytes[len] = value as u8 | 0x80;
        value >>= 7;
        len += 1;
    }
    let continuation_bit = u8::from(value >= 0x80);
    bytes[len..len + 2].copy_from_slice(&[value as u8 | continuation_bit << 7, (value >> 7) as u8]);
    len + 1 + usize::from(continuation_bit)
}

#[inline(always)]
fn decode_varint(bytes: &mut &[u8]) -> Option<u64> {
    if let [low, high, ..] = **bytes
        && low & high < 0x80
    {
        let continuation_bit = low >> 7;
        *bytes = &bytes[1 + usize::from(continuation_bit)..];
        return Some(u64::from(low & 0x7F) | u64::from(high * continuation_bit) << 7);
    }
    let mut value = 0;
    let mut shift = 0;
    loop {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7F).wrapping_shl(shift);
        if byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
}

/// Rows of the sum of runs. Each thread has at most one run open at a time.
pub struct MergedRows {
    column_count: usize,
    /// The path of each run, and the file position of its offset table.
    runs: Vec<(PathBuf, u64)>,
    /// The encoded size of each row, summed over all runs.
    row_bytes: Vec<u64>,
}

impl MergedRows {
    /// Reads the offset tables of the runs at `paths`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Io`] if a run is unreadable, and [`Error::Data`] if it is corrupt.
    pub fn open(paths: Vec<PathBuf>, (row_count, column_count): (usize, usize)) -> Result<Self> {
        let mut runs = Vec::new();
        let mut row_bytes = vec![0; row_count];
        for path in paths {
            let file_len = path.metadata().map_err(Error::with_path(&path))?.len();
            let offset_table_start =
                file_len.checked_sub(8 * (row_count as u64 + 1)).ok_or_else(Error::corrupt_work_file)?;
            let offsets: Vec<u64> = read_values(&path, offset_table_start, row_count + 1)?;
            if !offsets.is_sorted() || offsets[row_count] != offset_table_start {
                return Err(Error::corrupt_work_file());
            }
            for (size, [start, end]) in row_bytes.iter_mut().zip(offsets.array_windows()) {
                *size += end - start;
            }
            runs.push((path, offset_table_start));
        }
        Ok(Self { column_count, runs, row_bytes })
    }

    #[inline(always)]
    fn add_encoded_row<const TRACKING: u8>(&self, mut bytes: &[u8], accumulator: &mut RowSums) -> Option<()> {
        let mut column = 0u64;
        while !bytes.is_empty() {
            column =
                column.checked_add(decode_varint(&mut bytes)?).filter(|&column| column < self.column_count as u64)?;
            accumulator.add::<TRACKING>(column as u32, decode_varint(&mut bytes)? as i64);
        }
        Some(())
    }
}

impl RowSource for MergedRows {
    fn shape(&self) -> (usize, usize) {
        (self.row_bytes.len(), self.column_count)
    }

    fn count_events(&self, row: usize) -> u64 {
        self.row_bytes[row] / 2
    }

    fn fill_rows(&self, rows: Range<usize>, accumulator: &mut Accumulator, output: &mut CsrMatrix<i64>) -> Result<()> {
        let mut loaded = Vec::new();
        for (path, offset_table_start) in &self.runs {
            let offsets: Vec<u64> = read_values(path, offset_table_start + 8 * rows.start as u64, rows.len() + 1)?;
            let bytes: Vec<u8> = read_values(path, offsets[0], (offsets[rows.len()] - offsets[0]) as usize)?;
            loaded.push((offsets, bytes));
        }
        accumulate_rows!(self, rows.clone(), accumulator, output, |row, TRACKING| {
            for (offsets, bytes) in &loaded {
                let start = (offsets[row - rows.start] - offsets[0]) as usize;
                let end = (offsets[row - rows.start + 1] - offsets[0]) as usize;
                self.add_encoded_row::<TRACKING>(&bytes[start..end], accumulator)
                    .ok_or_else(Error::corrupt_work_file)?;
            }
        })
    }
}
