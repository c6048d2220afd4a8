//! Weighted sums of table rows, the main operation in composing a batch of phrases.

use crate::simd::{F32_PER_CACHE_LINE, prefetch, vectorized};
use crate::{Error, Executor, Result};

const ROWS_PER_TASK: usize = 1024;
const PREFETCH_DISTANCE: usize = 2;

/// One term of a weighted sum.
pub struct WeightedRows<'a> {
    /// A row-major matrix.
    pub table: &'a [f32],
    /// The row of `table` for each output row.
    pub rows: &'a [i64],
    /// The weight for each output row.
    pub weights: &'a [f32],
}

/// Sets each row of `output`, which has `dim` columns, to the sum of the weighted rows of `terms`.
///
/// # Errors
///
/// Returns [`Error::Usage`] if `terms` is empty, the shapes disagree or a row index is out of range.
pub fn sum_weighted_rows(executor: &Executor, terms: &[WeightedRows], dim: usize, output: &mut [f32]) -> Result<()> {
    let is_valid = |term: &WeightedRows| {
        term.rows.len() * dim == output.len()
            && term.weights.len() * dim == output.len()
            && term.rows.iter().all(|&row| (row as usize) < term.table.len() / dim)
    };
    if dim == 0 || terms.is_empty() || !terms.iter().all(is_valid) {
        return Err(Error::Usage(format!("expected terms with a valid index and a weight per output row (dim={dim})")));
    }
    executor.for_each(output.chunks_mut(ROWS_PER_TASK * dim).enumerate(), |(task_index, task_output)| {
        vectorized!(for (sums, row) in task_output.chunks_exact_mut(dim).zip(task_index * ROWS_PER_TASK..) {
            for (term_index, WeightedRows { table, rows, weights }) in terms.iter().enumerate() {
                if let Some(&upcoming_row) = rows.get(row + PREFETCH_DISTANCE) {
                    for column in (0..dim).step_by(F32_PER_CACHE_LINE) {
                        prefetch(table, upcoming_row as usize * dim + column);
                    }
                }
                let weight = weights[row];
                let pairs = sums.iter_mut().zip(&table[rows[row] as usize * dim..]);
                match term_index {
                    0 => pairs.for_each(|(sum, value)| *sum = weight * value),
                    _ => pairs.for_each(|(sum, value)| *sum += weight * value),
                }
            }
        });
        Ok(())
    })
}
