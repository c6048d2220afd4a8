//! Matrices in compressed sparse row (CSR) format.

use std::ops::Range;

use crate::simd::{F32_PER_CACHE_LINE, prefetch, vectorized};
use crate::{Error, Result};

pub(super) const CELLS_PER_TASK: u64 = 1 << 16;

/// An owned CSR matrix. Offsets have 64 bits, so the number of cells is unlimited.
pub struct CsrMatrix<T> {
    /// The number of columns.
    pub column_count: usize,
    /// The offset of each row's first cell, followed by the number of cells.
    pub indptr: Vec<i64>,
    /// The column of each cell.
    pub indices: Vec<u32>,
    /// The value of each cell.
    pub values: Vec<T>,
}

impl<T: Copy> CsrMatrix<T> {
    /// Creates a matrix without rows, and tries to reserve `cell_count` cells.
    pub fn with_capacity(column_count: usize, cell_count: usize) -> Self {
        let mut matrix = Self { column_count, indptr: vec![0], indices: Vec::new(), values: Vec::new() };
        // Reserving a loose upper bound may fail. The vectors then grow on demand.
        let _ = matrix.indices.try_reserve_exact(cell_count).and(matrix.values.try_reserve_exact(cell_count));
        matrix
    }

    /// Returns the number of rows.
    pub fn row_count(&self) -> usize {
        self.indptr.len() - 1
    }

    /// Completes a row that consists of the cells added since the previous row.
    #[inline(always)]
    pub fn end_row(&mut self) {
        self.indptr.push(self.indices.len() as i64);
    }

    /// Appends the rows of `other`.
    pub fn append(&mut self, other: &Self) {
        let base = self.indices.len() as i64;
        self.indptr.extend(other.indptr[1..].iter().map(|end| base + end));
        self.indices.extend_from_slice(&other.indices);
        self.values.extend_from_slice(&other.values);
    }

    /// Releases unused capacity.
    pub fn shrink_to_fit(&mut self) {
        self.indices.shrink_to_fit();
        self.values.shrink_to_fit();
    }

    /// Borrows the matrix.
    pub fn view(&self) -> CsrView<'_, T> {
        CsrView { column_count: self.column_count, indptr: &self.indptr, indices: &self.indices, values: &self.values }
    }
}

/// A borrowed CSR matrix with valid row offsets. Kernels assume that [`Self::check_indices`] has passed:
/// an invalid column index panics, but cannot corrupt memory.
#[derive(Clone, Copy)]
pub struct CsrView<'a, T> {
    /// The number of columns.
    pub column_count: usize,
    indptr: &'a [i64],
    pub(super) indices: &'a [u32],
    pub(super) values: &'a [T],
}

impl<'a, T> CsrView<'a, T> {
    /// Borrows the arrays of a matrix.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Data`] unless `indptr` ascends from 0 to the common length of `indices` and `values`.
    pub fn new(column_count: usize, indptr: &'a [i64], indices: &'a [u32], values: &'a [T]) -> Result<Self> {
        let cell_count = indices.len();
        if values.len() != cell_count {
            return Err(Error::Data(format!("values has length {}, expected {cell_count}", values.len())));
        }
        if indptr.first() != Some(&0) || indptr.last() != Some(&(cell_count as i64)) || !indptr.is_sorted() {
            return Err(Error::Data(format!("the row offsets do not ascend from 0 to the cell count {cell_count}")));
        }
        Ok(Self { column_count, indptr, indices, values })
    }

    /// Validates the column indices.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Data`] unless the indices of each row are strictly ascending and in range.
    pub fn check_indices(&self) -> Result<()> {
        vectorized!({
            for row in 0..self.row_count() {
                let (columns, _) = self.get_row(row);
                let Some(&last) = columns.last() else { continue };
                let is_ascending =
                    columns.iter().zip(&columns[1..]).fold(true, |is_ascending, (a, b)| is_ascending & (a < b));
                if !is_ascending || last as usize >= self.column_count {
                    return Err(Error::Data(format!(
                        "the column indices of row {row} are out of order or out of range"
                    )));
                }
            }
            Ok(())
        })
    }

    /// Returns the number of rows.
    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.indptr.len() - 1
    }

    #[inline(always)]
    pub(super) fn get_cell_range(&self, rows: Range<usize>) -> Range<usize> {
        self.indptr[rows.start] as usize..self.indptr[rows.end] as usize
    }

    /// Returns the column indices and the values of `row`.
    #[inline(always)]
    pub fn get_row(&self, row: usize) -> (&'a [u32], &'a [T]) {
        let cells = self.get_cell_range(row..row + 1);
        (&self.indices[cells.clone()], &self.values[cells])
    }

    /// Prefetches the offset that [`Self::prefetch_row`] reads.
    #[inline(always)]
    pub(super) fn prefetch_offset(&self, row: usize) {
        prefetch(self.indptr, row);
    }

    /// Prefetches the first two cache lines of the column indices and of the 32-bit values of `row`.
    #[inline(always)]
    pub(super) fn prefetch_row(&self, row: usize) {
        let start = self.indptr[row] as usize;
        for cell in [start, start + F32_PER_CACHE_LINE] {
            prefetch(self.indices, cell);
            prefetch(self.values, cell);
        }
    }

    pub(super) fn split_into_tasks(&self) -> Vec<Range<usize>> {
        split_by_cost(0..self.row_count(), CELLS_PER_TASK, |row| self.get_cell_range(row..row + 1).len() as u64)
    }
}

/// Splits `rows` into consecutive ranges that each cost about `target_cost`.
pub(crate) fn split_by_cost(
    rows: Range<usize>,
    target_cost: u64,
    get_cost: impl Fn(usize) -> u64,
) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = rows.start;
    let mut cost = 0;
    for row in rows.clone() {
        cost += get_cost(row) + 1;
        if cost >= target_cost || row + 1 == rows.end {
            ranges.push(start..row + 1);
            start = row + 1;
            cost = 0;
        }
    }
    ranges
}
