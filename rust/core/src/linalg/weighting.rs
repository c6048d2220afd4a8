//! Converts counts to association weights.

use std::ops::{ControlFlow, Range};

use super::concatenation::concatenate_chunks;
use super::csr::{CsrMatrix, CsrView};
use crate::simd::vectorized;
use crate::{Error, Executor, Result};

/// A function of `x`, a cell's count times a factor for its row and one for its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weighting {
    /// `x`
    Linear,
    /// `log2(x)`
    Log,
    /// `max(0, log2(x))`
    PositiveLog,
    /// `log2(1 + x)`
    SmoothLog,
}

/// Returns the row sums and, if `with_columns`, the column sums.
///
/// # Errors
///
/// Returns [`Error::Interrupted`] if the call is canceled.
pub fn compute_marginals(
    executor: &Executor,
    counts: CsrView<i64>,
    with_columns: bool,
) -> Result<(Vec<i64>, Vec<i64>)> {
    let mut row_sums = Vec::with_capacity(counts.row_count());
    let mut column_sums = vec![Vec::new(); executor.thread_count()];
    let width = if with_columns { counts.column_count } else { 0 };
    let sum_rows = |sums: &mut Vec<i64>, rows: Range<usize>| {
        sums.resize(width, 0);
        if with_columns {
            let cells = counts.get_cell_range(rows.clone());
            for (&column, value) in counts.indices[cells.clone()].iter().zip(&counts.values[cells]) {
                sums[column as usize] += value;
            }
        }
        Ok(rows.map(|row| counts.get_row(row).1.iter().sum()).collect::<Vec<i64>>())
    };
    executor.run_pipeline(&mut column_sums, counts.split_into_tasks().into_iter().map(Ok), sum_rows, |sums| {
        row_sums.extend(sums);
        Ok(ControlFlow::Continue(()))
    })?;
    let sum_column = |column| column_sums.iter().filter_map(|sums| sums.get(column)).sum();
    Ok((row_sums, (0..width).map(sum_column).collect()))
}

/// Weights each stored cell and drops the cells whose weight is zero. Progress is measured in cells.
///
/// # Errors
///
/// Returns [`Error::Usage`] unless there is one factor per row and one per column.
pub fn weight_counts(
    executor: &Executor,
    counts: CsrView<i64>,
    row_factors: &[f64],
    column_factors: &[f64],
    weighting: Weighting,
) -> Result<CsrMatrix<f32>> {
    let lengths = (row_factors.len(), column_factors.len());
    let shape = (counts.row_count(), counts.column_count);
    if lengths != shape {
        return Err(Error::Usage(format!(
            "row_factors and column_factors have lengths {lengths:?}, expected {shape:?}"
        )));
    }
    let weight_rows = |rows: Range<usize>| {
        let cell_count = counts.get_cell_range(rows.clone()).len();
        let mut chunk = CsrMatrix::with_capacity(counts.column_count, cell_count);
        chunk.indices.resize(cell_count, 0);
        chunk.values.resize(cell_count, 0.0);
        vectorized!({
            let (zero_start, zero_end) = weighting.get_zero_interval();
            let retained_indices = &mut chunk.indices[..cell_count];
            let retained_values = &mut chunk.values[..cell_count];
            let mut retained_count = 0;
            for row in rows {
                let (columns, values) = counts.get_row(row);
                let row_factor = row_factors[row];
                for (&column, &count) in columns.iter().zip(values) {
                    let x = (count as f64 * row_factor * column_factors[column as usize]) as f32;
                    retained_indices[retained_count] = column;
                    retained_values[retained_count] = x;
                    retained_count += usize::from((x < zero_start) | (x > zero_end));
                }
                chunk.indptr.push(retained_count as i64);
            }
            chunk.indices.truncate(retained_count);
            chunk.values.truncate(retained_count);
            weighting.apply(&mut chunk.values);
        });
        executor.advance(cell_count as u64);
        chunk
    };
    concatenate_chunks(counts.column_count, counts.values.len(), |sink, pending| {
        let process = |rows| {
            pending.copy_all();
            Ok(weight_rows(rows))
        };
        executor.map_to_sink(counts.split_into_tasks().into_iter(), process, |chunk| {
            sink.push(chunk);
            Ok(())
        })
    })
}

impl Weighting {
    /// Returns the closed interval of `x` in which the weight is zero in `f32`.
    #[inline(always)]
    fn get_zero_interval(self) -> (f32, f32) {
        match self {
            Self::Linear => (0.0, 0.0),
            Self::Log => (1.0, 1.0),
            Self::PositiveLog => (0.0, 1.0),
            Self::SmoothLog => (0.0, f32::EPSILON / 2.0),
        }
    }

    /// Replaces each `x` outside the zero interval by its weight.
    #[inline(always)]
    fn apply(self, cells: &mut [f32]) {
        match self {
            Self::Linear => {}
            Self::Log | Self::PositiveLog => {
                for x in cells {
                    *x = log2(*x);
                }
            }
            Self::SmoothLog => {
                for x in cells {
                    *x = log2(1.0 + *x);
                }
            }
        }
    }
}

/// Computes the logarithm of a positive normal number with operations that vectorize. It is exact at powers
/// of two, so a PMI of zero is exactly zero.
#[inline(always)]
fn log2(x: f32) -> f32 {
    // x = 2^exponent * m, with m in [sqrt(1/2), sqrt(2)), and ln(m) = 2 artanh((m - 1) / (m + 1)).
    let bits = x.to_bits() as i32;
    let exponent = bits.wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits(bits.wrapping_sub(exponent << 23) as u32);
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    let artanh = s + s * z * (1.0 / 3.0 + z * (1.0 / 5.0 + z * (1.0 / 7.0 + z * (1.0 / 9.0))));
    exponent as f32 + 2.0 * std::f32::consts::LOG2_E * artanh
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn log2_matches_f64_within_rounding_error(
            x in prop_oneof![0.5f32..2.0, prop::num::f32::POSITIVE | prop::num::f32::NORMAL],
        ) {
            let exact = f64::from(x).log2();
            prop_assert!((f64::from(super::log2(x)) - exact).abs() <= 4e-7 * exact.abs());
        }
    }
}
