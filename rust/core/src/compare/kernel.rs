//! The products between independent blocks of observations, and their distribution under random sign flips.

use super::dense::{Matrix, add_scaled, dot};
use super::interval::to_normal_score;
use crate::random::generate_at;

/// The number of blocks into which clusters are pooled, so that resampling costs the same for every word.
pub const BLOCK_COUNT: usize = 64;

const FLIPS_PER_TILE: usize = 64;
/// A model that leaves less than this fraction of the noise in its residuals cannot estimate that noise.
const MIN_RESIDUAL_FRACTION: f32 = 0.2;

/// The product of each pair of different blocks, centered to have the expectation 0 without a group difference.
pub struct Kernel {
    products: Vec<[f32; BLOCK_COUNT]>,
    /// The expected contribution of noise to the squared norm of the sum of the blocks.
    pub noise: f64,
    /// The factor by which fitting the model has shrunk the variance of the residuals.
    pub shrinkage: f64,
}

impl Kernel {
    /// Computes the kernel of `scores`, which has a row for each block.
    ///
    /// Fitting a model correlates the residuals of different blocks, in proportion to the products of the blocks'
    /// rows in `leverages`. Returns `None` if the model of `rank` contrasts leaves too few degrees of freedom.
    #[inline(always)]
    pub fn new(scores: &Matrix, leverages: &[&Matrix], rank: usize) -> Option<Self> {
        let mut residual_rank = rank as f32;
        for matrix in leverages {
            residual_rank -= dot(&matrix.values, &matrix.values);
        }
        if residual_rank < MIN_RESIDUAL_FRACTION * rank as f32 {
            return None;
        }
        let variance = dot(&scores.values, &scores.values) / residual_rank;
        let mut products = vec![[0.0; BLOCK_COUNT]; scores.row_count()];
        for (first, second) in (0..products.len()).flat_map(|first| (0..first).map(move |second| (first, second))) {
            let mut product = dot(scores.row(first), scores.row(second));
            for matrix in leverages {
                product += variance * dot(matrix.row(first), matrix.row(second));
            }
            products[first][second] = product;
            products[second][first] = product;
        }
        let shrinkage = rank as f64 / f64::from(residual_rank);
        Some(Self { products, noise: rank as f64 * f64::from(variance), shrinkage })
    }

    /// Returns the sum of the products, which is the statistic without any flip.
    pub fn compute_sum(&self) -> f64 {
        self.products.as_flattened().iter().map(|&product| f64::from(product)).sum()
    }

    /// Returns the variance and the third cumulant of the sum of the products under random sign flips.
    #[inline(always)]
    pub fn compute_cumulants(&self) -> (f64, f64) {
        let mut cube_trace = 0.0;
        for (first, first_row) in self.products.iter().enumerate() {
            for (second_row, &product) in self.products[..first].iter().zip(first_row) {
                cube_trace += 2.0 * f64::from(product) * f64::from(dot(first_row, second_row));
            }
        }
        let values = self.products.as_flattened();
        (2.0 * f64::from(dot(values, values)), 8.0 * cube_trace)
    }

    /// Returns the normal score of the sum of the products under each of `flip_count` random sign flips.
    ///
    /// A sign depends only on `seed`, the flip and the block's element of `block_ids`, so all words share the flips.
    #[inline(always)]
    pub fn resample(
        &self,
        block_ids: &[usize],
        flip_count: usize,
        seed: u64,
        deviation: f64,
        skewness: f64,
    ) -> Vec<f32> {
        let mut scores = Vec::with_capacity(flip_count);
        let mut signs = vec![[0.0; FLIPS_PER_TILE]; block_ids.len()];
        for tile in 0..flip_count.div_ceil(FLIPS_PER_TILE) {
            for (block_signs, &block_id) in signs.iter_mut().zip(block_ids) {
                let bits = generate_at(seed, (tile * BLOCK_COUNT + block_id) as u64);
                for (flip, sign) in block_signs.iter_mut().enumerate() {
                    *sign = if bits >> flip & 1 == 0 { 1.0 } else { -1.0 };
                }
            }
            let mut sums = [0.0; FLIPS_PER_TILE];
            for (block, products) in self.products.iter().enumerate() {
                let mut row_sums = [0.0; FLIPS_PER_TILE];
                for (other_signs, &product) in signs[..block].iter().zip(products) {
                    add_scaled(&mut row_sums, product, other_signs);
                }
                for flip in 0..FLIPS_PER_TILE {
                    sums[flip] += row_sums[flip] * signs[block][flip];
                }
            }
            let to_score = |&sum: &f32| to_normal_score(2.0 * f64::from(sum) / deviation, skewness) as f32;
            scores.extend(sums.iter().take(flip_count - scores.len()).map(to_score));
        }
        scores
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resample_equals_the_plain_quadratic_form() {
        let values = (0..15).map(|index| (generate_at(1, index) % 100) as f32 / 50.0 - 1.0).collect();
        let scores = Matrix { values, column_count: 3 };
        let block_ids = [0, 7, 8, 40, 63];
        let resampled = Kernel::new(&scores, &[], 1).unwrap().resample(&block_ids, 70, 5, 2.0, 1.0);
        assert_eq!(resampled.len(), 70);
        for (flip, &actual) in resampled.iter().enumerate() {
            let mut sum = [0.0; 3];
            for (row, block_id) in block_ids.into_iter().enumerate() {
                let bit = generate_at(5, (flip / 64 * 64 + block_id) as u64) >> (flip % 64) & 1;
                add_scaled(&mut sum, 1.0 - 2.0 * bit as f32, scores.row(row));
            }
            let statistic = dot(&sum, &sum) - dot(&scores.values, &scores.values);
            let expected = to_normal_score(f64::from(statistic) / 2.0, 1.0);
            assert!((f64::from(actual) - expected).abs() < 1e-3);
        }
    }
}
