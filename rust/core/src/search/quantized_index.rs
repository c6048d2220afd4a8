//! Unit vectors quantized to one byte per value, which prefilter the neighbors of a single query.
//!
//! A single query is bound by memory bandwidth, and the codes are a quarter of the size of the vectors.
//! Each row stores a bound on its quantization error, so the candidates always include the exact result.

use crate::simd::{compute_mask, iter_set_bits, vectorized};
use crate::{Executor, Result};

const LANES: usize = 32;
pub(super) const QUERY_SCALE: f32 = 16384.0;
pub(super) const BYTES_PER_TASK: usize = 1 << 21;

/// An 8-bit copy of a matrix of vectors, normalized to unit norm.
pub struct QuantizedIndex {
    stride: usize,
    codes: Vec<i8>,
    /// The quantization step of each row, or NaN for a zero row.
    steps: Vec<f32>,
    /// A bound on the norm of each row's quantization error, or NaN for a zero row.
    error_bounds: Vec<f32>,
}

/// Rounds `vector / norm` to multiples of `step`, and returns an upper bound on the norm of the error.
#[inline(always)]
fn quantize_vector<T>(vector: &[f32], norm: f32, step: f32, codes: &mut [T], to_code: impl Fn(u32) -> T) -> f32 {
    // Adding this constant leaves the nearest integer in the low bits of the mantissa.
    const SHIFT: f32 = 12_582_912.0;
    let scale = 1.0 / step / norm;
    // An integer sum vectorizes, whereas a floating-point sum does not.
    let mut squared_error = 0u64;
    for (code, value) in codes.iter_mut().zip(vector) {
        let shifted = value * scale + SHIFT;
        *code = to_code(shifted.to_bits());
        let residual = (value * scale - (shifted - SHIFT)) * 64.0;
        squared_error += u64::from((residual.powi(2) + (SHIFT + 1.0)).to_bits() as u16);
    }
    (squared_error as f32).sqrt() / 64.0 * step
}

impl QuantizedIndex {
    /// Quantizes the rows of `vectors`, whose Euclidean norms are `norms`.
    ///
    /// # Errors
    ///
    /// Returns [`crate::Error::Interrupted`] if the call is canceled.
    pub fn new(executor: &Executor, vectors: &[f32], norms: &[f32]) -> Result<Self> {
        let dim = (vectors.len() / norms.len().max(1)).max(1);
        let stride = dim.next_multiple_of(LANES);
        let mut codes = vec![0; stride * norms.len()];
        let task_rows = BYTES_PER_TASK.div_ceil(stride);
        let tasks =
            codes.chunks_mut(task_rows * stride).zip(vectors.chunks(task_rows * dim)).zip(norms.chunks(task_rows));
        let steps_and_bounds = executor.map(tasks, |((codes, vectors), norms)| {
            let mut steps_and_bounds = Vec::new();
            let rows = codes.chunks_mut(stride).zip(vectors.chunks(dim)).zip(norms);
            vectorized!(for ((codes, vector), &norm) in rows {
                let max_magnitude_bits = vector.iter().fold(0, |max, value| value.abs().to_bits().max(max));
                let step = f32::from_bits(max_magnitude_bits) / norm / 127.0;
                let error_bound = quantize_vector(vector, norm, step, codes, |code| code as i8);
                steps_and_bounds.push((step, error_bound));
            });
            Ok(steps_and_bounds)
        })?;
        let (steps, error_bounds) = steps_and_bounds.into_iter().flatten().unzip();
        Ok(Self { stride, codes, steps, error_bounds })
    }

    /// Returns, in ascending order, the rows below `limit` that may be among the `k` nearest to `unit_vector`.
    ///
    /// # Errors
    ///
    /// Returns [`crate::Error::Interrupted`] if the call is canceled.
    pub fn find_candidates(
        &self,
        executor: &Executor,
        unit_vector: &[f32],
        k: usize,
        limit: usize,
    ) -> Result<Vec<i64>> {
        let mut query = vec![0; self.stride];
        let query_error =
            1.1 * quantize_vector(unit_vector, 1.0, 1.0 / QUERY_SCALE, &mut query, |code| code as i16) + 1e-5;
        let limit = limit.min(self.steps.len());
        let mut upper_bounds = vec![f32::NAN; limit.next_multiple_of(64)];
        let task_rows = BYTES_PER_TASK.div_ceil(self.stride);
        let tasks = upper_bounds[..limit].chunks_mut(task_rows).enumerate();
        let lower_bounds = executor.map(tasks, |(task_index, upper_bounds)| {
            // A superset of the `k` highest lower bounds on the cosines.
            let mut lower_bounds = Vec::new();
            let mut threshold = f32::NEG_INFINITY;
            vectorized!(for (row, upper_bound) in (task_index * task_rows..).zip(upper_bounds) {
                let codes = &self.codes[row * self.stride..][..self.stride];
                let cosine = dot(codes, &query) as f32 * self.steps[row] / QUERY_SCALE;
                let error_bound = self.error_bounds[row] + query_error;
                *upper_bound = cosine + error_bound;
                if cosine - error_bound > threshold {
                    lower_bounds.push(cosine - error_bound);
                    if lower_bounds.len() > 2 * k {
                        threshold = retain_top_k(&mut lower_bounds, k);
                    }
                }
            });
            Ok(lower_bounds)
        })?;
        let threshold = retain_top_k(&mut lower_bounds.concat(), k);
        let mut candidates = Vec::new();
        vectorized!(for (chunk_index, chunk) in upper_bounds.as_chunks::<64>().0.iter().enumerate() {
            let mask = compute_mask(chunk, |upper_bound| upper_bound >= threshold);
            candidates.extend(iter_set_bits(mask).map(|bit| (64 * chunk_index + bit) as i64));
        });
        Ok(candidates)
    }
}

/// The norms of the operands are at most 127 * sqrt(dim) and 16384, so the sum cannot overflow.
#[inline(always)]
pub(super) fn dot(codes: &[i8], query: &[i16]) -> i32 {
    codes.iter().zip(query).fold(0, |sum, (&code, &value)| sum + i32::from(code) * i32::from(value))
}

/// Retains the `k` highest values and returns their minimum, or -inf if there are fewer than `k`.
fn retain_top_k(values: &mut Vec<f32>, k: usize) -> f32 {
    if k == 0 || values.len() < k {
        return f32::NEG_INFINITY;
    }
    let (_, &mut minimum, _) = values.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a));
    values.truncate(k);
    minimum
}
