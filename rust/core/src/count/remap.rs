//! The sum of count matrices whose rows and columns are in different orders.

use std::ops::Range;

use super::accumulator::Accumulator;
use super::accumulator::accumulate_rows;
use super::row_source::RowSource;
use crate::linalg::{CsrMatrix, CsrView};
use crate::{Error, Result};

/// One matrix of a sum.
pub struct Addend<'a> {
    /// The counts.
    pub matrix: CsrView<'a, i64>,
    /// The row of the sum for each row of `matrix`.
    pub row_map: &'a [u32],
    /// The column of the sum for each column of `matrix`. A column that maps out of range is dropped.
    pub column_map: &'a [u32],
}

/// Rows of a sum of matrices.
pub struct RemappedRows<'a> {
    shape: (usize, usize),
    /// Each addend, with the inverse of its `row_map`.
    addends: Vec<(Addend<'a>, Vec<Option<u32>>)>,
}

impl<'a> RemappedRows<'a> {
    /// Prepares a sum with the specified `shape`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if a map has the wrong length or a row maps out of range.
    pub fn new(addends: Vec<Addend<'a>>, shape: (usize, usize)) -> Result<Self> {
        let (row_count, _) = shape;
        let invert_row_map = |addend: Addend<'a>| {
            let lengths = (addend.row_map.len(), addend.column_map.len());
            let expected = (addend.matrix.row_count(), addend.matrix.column_count);
            if lengths != expected {
                let message = format!("row_map and column_map have lengths {lengths:?}, expected {expected:?}");
                return Err(Error::Usage(message));
            }
            let mut source_rows = vec![None; row_count];
            for (&target_row, source_row) in addend.row_map.iter().zip(0..) {
                let Some(slot) = source_rows.get_mut(target_row as usize) else {
                    return Err(Error::Usage(format!("row_map contains {target_row}, expected less than {row_count}")));
                };
                *slot = Some(source_row);
            }
            Ok((addend, source_rows))
        };
        Ok(Self { shape, addends: addends.into_iter().map(invert_row_map).collect::<Result<_>>()? })
    }

    /// Iterates over the rows that sum to `row`, each with its column map.
    fn iter_terms(&self, row: usize) -> impl Iterator<Item = ((&[u32], &[i64]), &[u32])> {
        self.addends.iter().filter_map(move |(addend, source_rows)| {
            let source_row = source_rows[row]?;
            Some((addend.matrix.get_row(source_row as usize), addend.column_map))
        })
    }
}

impl RowSource for RemappedRows<'_> {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn count_events(&self, row: usize) -> u64 {
        self.iter_terms(row).map(|((columns, _), _)| columns.len() as u64).sum()
    }

    fn fill_rows(&self, rows: Range<usize>, accumulator: &mut Accumulator, output: &mut CsrMatrix<i64>) -> Result<()> {
        let (_, column_count) = self.shape;
        accumulate_rows!(self, rows, accumulator, output, |row, TRACKING| {
            for ((columns, values), column_map) in self.iter_terms(row) {
                for (&column, &value) in columns.iter().zip(values) {
                    accumulator.add::<TRACKING>(column_map[column as usize].min(column_count as u32), value);
                }
            }
        })
    }
}
