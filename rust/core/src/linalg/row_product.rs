//! Products of a sparse matrix with whole rows of dense tables.
//!
//! Unlike a panel product they copy no table, so their cost depends only on the number of cells.

use super::csr::{CsrView, split_by_cost};
use super::product::split_slice;
use crate::simd::{F32_PER_CACHE_LINE, prefetch, vectorized};
use crate::{Error, Executor, Result};

const CELLS_PER_TASK: u64 = 1 << 13;
const PREFETCH_DISTANCE: usize = 2;
const LANES: usize = 16;

/// Computes `matrix · table` and, if `normalize`, scales each nonzero row to unit norm. The table has `dim` columns:
/// it is the rows of `tables[0]` followed by those of `tables[1]`. The column indices of a row may be in any order.
///
/// # Errors
///
/// Returns [`Error::Usage`] if the shapes disagree.
pub fn multiply_rows(
    executor: &Executor,
    matrix: CsrView<f32>,
    tables: [&[f32]; 2],
    normalize: bool,
    dim: usize,
    output: &mut [f32],
) -> Result<()> {
    let [first, second] = tables;
    if dim == 0 || first.len() + second.len() != matrix.column_count * dim || output.len() != matrix.row_count() * dim {
        return Err(Error::Usage(format!("expected {dim} values per column in tables and per row in output")));
    }
    let get_table_row = |column: u32| {
        let offset = column as usize * dim;
        if offset < first.len() { &first[offset..][..dim] } else { &second[offset - first.len()..][..dim] }
    };
    let mut output_rows: Vec<_> = output.chunks_exact_mut(dim).collect();
    let ranges = split_by_cost(0..matrix.row_count(), CELLS_PER_TASK, |row| matrix.get_row(row).0.len() as u64);
    executor.for_each(split_slice(&mut output_rows, ranges), |(rows, output_rows)| {
        vectorized!(for (row, sums) in rows.zip(output_rows) {
            sums.fill(0.0);
            for cell in matrix.get_cell_range(row..row + 1) {
                if let Some(&upcoming) = matrix.indices.get(cell + PREFETCH_DISTANCE) {
                    prefetch_vector(get_table_row(upcoming));
                }
                let weight = matrix.values[cell];
                for (sum, value) in sums.iter_mut().zip(get_table_row(matrix.indices[cell])) {
                    *sum += weight * value;
                }
            }
            if normalize {
                normalize_vector(sums);
            }
        });
        Ok(())
    })
}

/// Returns, for each cell of `matrix`, the dot product of its row of `left` and its column's row of `right`.
/// Both have `dim` columns.
///
/// # Errors
///
/// Returns [`Error::Usage`] if the shapes disagree.
pub fn compute_cell_dots(matrix: CsrView<f32>, left: &[f32], right: &[f32], dim: usize) -> Result<Vec<f32>> {
    if left.len() != matrix.row_count() * dim || right.len() != matrix.column_count * dim {
        return Err(Error::Usage(format!("expected {dim} values per row in left and per column in right")));
    }
    let get_right_row = |column: u32| &right[column as usize * dim..][..dim];
    let mut dots = Vec::with_capacity(matrix.indices.len());
    vectorized!(for row in 0..matrix.row_count() {
        for cell in matrix.get_cell_range(row..row + 1) {
            if let Some(&upcoming) = matrix.indices.get(cell + PREFETCH_DISTANCE) {
                prefetch_vector(get_right_row(upcoming));
            }
            dots.push(dot(&left[row * dim..][..dim], get_right_row(matrix.indices[cell])));
        }
    });
    Ok(dots)
}

#[inline(always)]
fn prefetch_vector(vector: &[f32]) {
    for offset in (0..vector.len()).step_by(F32_PER_CACHE_LINE) {
        prefetch(vector, offset);
    }
}

#[inline(always)]
fn normalize_vector(vector: &mut [f32]) {
    let squared_norm = dot(vector, vector);
    if squared_norm > 0.0 {
        let scale = squared_norm.sqrt().recip();
        vector.iter_mut().for_each(|value| *value *= scale);
    }
}

#[inline(always)]
fn dot(first: &[f32], second: &[f32]) -> f32 {
    // Independent partial sums vectorize.
    let mut partial_sums = [0.0; LANES];
    let (first_chunks, first_tail) = first.as_chunks::<LANES>();
    let (second_chunks, second_tail) = second.as_chunks::<LANES>();
    for (first_chunk, second_chunk) in first_chunks.iter().zip(second_chunks) {
        for lane in 0..LANES {
            partial_sums[lane] += first_chunk[lane] * second_chunk[lane];
        }
    }
    partial_sums.iter().sum::<f32>() + first_tail.iter().zip(second_tail).map(|(a, b)| a * b).sum::<f32>()
}
