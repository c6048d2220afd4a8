//! The scores of all passages for one query: a dense cosine from 8-bit codes, plus a lexical cosine from postings.

use super::quantized_index::{BYTES_PER_TASK, QUERY_SCALE, dot};
use crate::simd::vectorized;
use crate::{Error, Executor, Result};

/// One query, and the arrays of the index that it searches.
pub struct PassageSearch<'a> {
    /// A row of `unit_query.len()` codes for each passage.
    pub codes: &'a [i8],
    /// The factor of each passage's dense dot product.
    pub dense_scales: &'a [f32],
    /// The factor of each passage's sum of lexical weights.
    pub lexical_scales: &'a [f32],
    /// The query's vector, whose norm is at most 1.
    pub unit_query: &'a [f32],
    /// For each word of the query, the ascending indices of the passages that contain it, and its weight.
    pub postings: Vec<(&'a [u32], f32)>,
}

impl PassageSearch<'_> {
    /// Returns the score of each passage.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if the shapes disagree.
    pub fn run(&self, executor: &Executor) -> Result<Vec<f32>> {
        let passage_count = self.dense_scales.len();
        let stride = self.unit_query.len();
        if stride == 0 || self.codes.len() != passage_count * stride || self.lexical_scales.len() != passage_count {
            return Err(Error::Usage(format!("expected {stride} codes and two scales per passage")));
        }
        let query: Vec<_> = self.unit_query.iter().map(|value| (value * QUERY_SCALE).round() as i16).collect();
        let mut scores = vec![0.0; passage_count];
        let task_rows = BYTES_PER_TASK.div_ceil(stride);
        executor.for_each(scores.chunks_mut(task_rows).enumerate(), |(task_index, scores)| {
            let first_row = task_index * task_rows;
            for &(passages, weight) in &self.postings {
                let start = passages.partition_point(|&passage| (passage as usize) < first_row);
                for &passage in &passages[start..] {
                    let Some(score) = scores.get_mut((passage as usize).wrapping_sub(first_row)) else { break };
                    *score += weight;
                }
            }
            vectorized!(for (row, score) in (first_row..).zip(scores) {
                let dense_product = dot(&self.codes[row * stride..][..stride], &query) as f32 / QUERY_SCALE;
                *score = *score * self.lexical_scales[row] + dense_product * self.dense_scales[row];
            });
            Ok(())
        })?;
        Ok(scores)
    }
}
