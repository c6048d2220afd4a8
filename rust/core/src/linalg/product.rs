//! Products of a sparse matrix with a dense panel of 32 columns, the inner loop of the SVD.
//!
//! A panel row occupies two cache lines and fits in a few vector registers, which also store the partial sums.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::csr::{CELLS_PER_TASK, CsrView, split_by_cost};
use crate::simd::{get_arch, prefetch};
use crate::{Error, Executor, Result};

/// The number of columns of a dense panel.
pub const PANEL_WIDTH: usize = 32;
pub(super) type PanelRow = [f32; PANEL_WIDTH];
/// The number of cells by which prefetching leads the computation.
const PREFETCH_DISTANCE: usize = 24;

pub(super) fn check_shapes(expected: (usize, usize), panel: &[PanelRow], output: &[PanelRow]) -> Result<()> {
    let actual = (panel.len(), output.len());
    if actual != expected {
        return Err(Error::Usage(format!("panel and output have {actual:?} rows, expected {expected:?}")));
    }
    Ok(())
}

/// Splits `items` into one slice for each of the consecutive `ranges`.
pub(super) fn split_slice<T>(
    mut items: &mut [T],
    ranges: Vec<Range<usize>>,
) -> impl Iterator<Item = (Range<usize>, &mut [T])> {
    ranges.into_iter().map(move |range| {
        let slice = items.split_off_mut(..range.len()).expect("the ranges are within the slice");
        (range, slice)
    })
}

/// Computes `output = matrix · panel`.
///
/// # Errors
///
/// Returns [`Error::Usage`] if the shapes disagree.
pub fn multiply_panel(
    executor: &Executor,
    matrix: CsrView<f32>,
    panel: &[PanelRow],
    output: &mut [PanelRow],
) -> Result<()> {
    check_shapes((matrix.column_count, matrix.row_count()), panel, output)?;
    executor.for_each(split_slice(output, matrix.split_into_tasks()), |(rows, output)| {
        get_arch().dispatch(GatherKernel { matrix, rows, panel, output });
        Ok(())
    })
}

/// Computes `output += matrixᵀ · panel`. Each thread owns a range of columns, so no transpose is stored and
/// the order of additions does not depend on the thread count.
///
/// # Errors
///
/// Returns [`Error::Usage`] if the shapes disagree.
pub fn multiply_panel_transposed(
    executor: &Executor,
    matrix: CsrView<f32>,
    panel: &[PanelRow],
    output: &mut [PanelRow],
) -> Result<()> {
    check_shapes((matrix.row_count(), matrix.column_count), panel, output)?;
    const SAMPLE_STRIDE: usize = 509;
    let mut estimated_cells = vec![0; matrix.column_count];
    for &column in matrix.indices.iter().step_by(SAMPLE_STRIDE) {
        estimated_cells[column as usize] += SAMPLE_STRIDE as u64;
    }
    let total_cost = (matrix.indices.len() + SAMPLE_STRIDE + matrix.column_count) as u64;
    let task_cost = total_cost.div_ceil(executor.thread_count() as u64).max(CELLS_PER_TASK);
    let ranges = split_by_cost(0..matrix.column_count, task_cost, |column| estimated_cells[column]);
    executor.for_each(split_slice(output, ranges), |(columns, output)| {
        get_arch().dispatch(ScatterKernel { matrix, columns, panel, output });
        Ok(())
    })
}

/// `sum += factor * panel_row`
#[inline(always)]
pub(super) fn add_scaled<S: Simd>(simd: S, sum: &mut PanelRow, factor: f32, panel_row: &PanelRow) {
    let factor = simd.splat_f32s(factor);
    for (sum, &x) in S::as_mut_simd_f32s(sum).0.iter_mut().zip(S::as_simd_f32s(panel_row).0) {
        *sum = simd.mul_add_e_f32s(factor, x, *sum);
    }
}

#[inline(always)]
pub(super) fn prefetch_panel_row(panel: &[PanelRow], index: usize) {
    prefetch(panel.as_flattened(), index.wrapping_mul(PANEL_WIDTH));
    prefetch(panel.as_flattened(), index.wrapping_mul(PANEL_WIDTH).wrapping_add(PANEL_WIDTH / 2));
}

struct GatherKernel<'a> {
    matrix: CsrView<'a, f32>,
    rows: Range<usize>,
    panel: &'a [PanelRow],
    output: &'a mut [PanelRow],
}

impl WithSimd for GatherKernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { matrix, rows, panel, output } = self;
        for (row, output) in rows.zip(output) {
            let (columns, values) = matrix.get_row(row);
            let upcoming = matrix
                .indices
                .get(matrix.get_cell_range(row..row + 1).start + PREFETCH_DISTANCE..)
                .filter(|upcoming| upcoming.len() >= columns.len());
            let (columns, last_column) = columns.as_chunks::<2>();
            let (values, last_value) = values.as_chunks::<2>();
            let upcoming = upcoming.map_or(columns, |upcoming| upcoming.as_chunks().0);
            // Two accumulators break the dependency between consecutive additions.
            let mut even = [0.0; PANEL_WIDTH];
            let mut odd = [0.0; PANEL_WIDTH];
            for ((columns, values), upcoming) in columns.iter().zip(values).zip(upcoming) {
                prefetch_panel_row(panel, upcoming[0] as usize);
                prefetch_panel_row(panel, upcoming[1] as usize);
                add_scaled(simd, &mut even, values[0], &panel[columns[0] as usize]);
                add_scaled(simd, &mut odd, values[1], &panel[columns[1] as usize]);
            }
            if let ([column], [value]) = (last_column, last_value) {
                add_scaled(simd, &mut even, *value, &panel[*column as usize]);
            }
            add_scaled(simd, &mut even, 1.0, &odd);
            *output = even;
        }
    }
}

struct ScatterKernel<'a> {
    matrix: CsrView<'a, f32>,
    columns: Range<usize>,
    panel: &'a [PanelRow],
    output: &'a mut [PanelRow],
}

impl WithSimd for ScatterKernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { matrix, columns: task_columns, panel, output } = self;
        for (row, &panel_row) in panel.iter().enumerate() {
            let (columns, values) = matrix.get_row(row);
            let first = if task_columns.start == 0 {
                0
            } else {
                columns.partition_point(|&column| (column as usize) < task_columns.start)
            };
            for cell in first..columns.len() {
                let Some(sum) = output.get_mut(columns[cell] as usize - task_columns.start) else { break };
                add_scaled(simd, sum, values[cell], &panel_row);
                if let Some(&upcoming) = columns.get(cell + PREFETCH_DISTANCE / 2) {
                    prefetch_panel_row(output, (upcoming as usize).min(task_columns.end) - task_columns.start);
                }
            }
        }
    }
}
