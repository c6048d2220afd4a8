//! Tests whether one word's usage vectors differ between groups, with controls held fixed.
//!
//! The vectors are regressed on the controls and the groups. The statistic is the between-group sum of squares without
//! the noise that each cluster contributes by itself. Its null distribution comes from a wild cluster bootstrap, which
//! needs neither equal variances nor clusters that lie within one group.

use super::basis::GroupBasis;
use super::dense::{Matrix, add_combination, add_outer_product, add_product, add_scaled, dot, multiply_transposed};
use super::interval::to_normal_score;
use super::kernel::{BLOCK_COUNT, Kernel};
use super::observations::compute_deviations;
use super::statistics::{adjust_sum, estimate_distance};
use crate::simd::vectorized;
use crate::{Error, Result};

/// Scores below this are rounding errors.
const SCORE_RESOLUTION: f64 = 1e-9;

/// The cells that all words share. A cell holds the documents of one unit that have the same controls.
pub struct Design<'a> {
    /// The group of each cell.
    pub cell_groups: &'a [i64],
    /// The unit of each cell, in ascending order.
    pub cell_units: &'a [i64],
    /// The block of each cell, below [`BLOCK_COUNT`]. The cells of one cluster have the same block.
    pub cell_blocks: &'a [i64],
    /// A row of controls for each cell.
    pub controls: &'a [f32],
    /// The number of leading control columns that every word uses. A frequent word also uses the following ones.
    pub required_control_count: usize,
    /// The number of groups.
    pub group_count: usize,
    /// The number of random sign flips.
    pub flip_count: usize,
    /// The seed of the flips.
    pub seed: u64,
}

/// One hypothesis about one word.
pub struct TestRequest<'a> {
    /// The cells that contain the word, in ascending order.
    pub cells: &'a [u32],
    /// The positive number of occurrences in each of them.
    pub counts: &'a [u32],
    /// The usage vector of each of them.
    pub vectors: &'a [f32],
    /// The fraction of each group's occurrences that would give all groups the same rate. 0 excludes a group.
    pub keep_probabilities: &'a [f64],
    /// A vector for each group. The multiple from 0 to 1 that best explains the group means is removed from them.
    pub background: &'a [f32],
    /// The null hypothesis allows a score of this plus `background_tolerance` times the score of `background`.
    pub min_score: f64,
    /// See `min_score`.
    pub background_tolerance: f64,
    /// Whether to compute [`GroupTest::deviations`].
    pub with_deviations: bool,
}

/// The result of a [`TestRequest`].
pub struct GroupTest {
    /// Half the squared distance between group means, averaged over the pairs of units in different groups.
    pub score: f64,
    /// The 95% interval of the score.
    pub interval: (f64, f64),
    /// The score of the background under the same weights.
    pub background_score: f64,
    /// The observed statistic as a normal score.
    pub statistic: f32,
    /// The statistic under each sign flip.
    pub null_statistics: Vec<f32>,
    /// The adjusted mean of each group, without the background. Only the rows of tested groups are meaningful.
    pub means: Vec<f32>,
    /// Each block's contribution to the error of `means`, of shape `(BLOCK_COUNT, group_count, dim)`, or empty.
    pub deviations: Vec<f32>,
}

impl Design<'_> {
    /// Tests one word. Returns `None` if the controls leave no group difference, or too few degrees of freedom.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if the arrays of the design and the request disagree.
    pub fn test_groups(&self, request: &TestRequest) -> Result<Option<GroupTest>> {
        let cell_count = self.cell_groups.len();
        let dim = request.background.len().checked_div(self.group_count).unwrap_or(0);
        let is_valid_cell = |&cell: &u32| {
            self.cell_groups.get(cell as usize).is_some_and(|&group| (group as usize) < self.group_count)
                && (self.cell_blocks[cell as usize] as usize) < BLOCK_COUNT
        };
        let is_consistent = dim > 0
            && self.cell_units.len() == cell_count
            && self.cell_blocks.len() == cell_count
            && request.keep_probabilities.len() == self.group_count
            && request.counts.len() == request.cells.len()
            && request.vectors.len() == request.cells.len() * dim
            && request.cells.iter().all(is_valid_cell);
        if !is_consistent {
            return Err(Error::Usage("the usage vectors do not match the cells and groups of the design".into()));
        }
        Ok(vectorized!(self.fit_and_resample(request, dim)))
    }

    #[inline(always)]
    fn fit_and_resample(&self, request: &TestRequest, dim: usize) -> Option<GroupTest> {
        let mut observations = self.select_observations(request, dim);
        let control_basis = self.build_control_basis(&observations);
        let GroupBasis { contrasts, coordinates, effect_weights } =
            GroupBasis::new(&control_basis, &observations.groups, &observations.root_weights, self.group_count)?;
        let controls = control_basis.to_matrix();
        let rank = contrasts.column_count;
        // Dividing a sum of squares by this gives a score.
        let pair_weight = f64::from(dot(&coordinates.values, &coordinates.values));

        // Remove the controls and the background, which leaves the residuals of the null model.
        let control_effects = multiply_transposed(&controls, &observations.vectors);
        add_product(&mut observations.vectors, -1.0, &controls, &control_effects);
        let mut effect = multiply_transposed(&contrasts, &observations.vectors);
        let background = Matrix { values: request.background.to_vec(), column_count: dim };
        let background_effect = multiply_transposed(&coordinates, &background);
        let background_size = dot(&background_effect, &background_effect);
        if background_size > 0.0 {
            let loading = (dot(&effect, &background_effect) / background_size).clamp(0.0, 1.0);
            add_product(&mut observations.vectors, -loading, &contrasts, &background_effect);
            add_scaled(&mut effect, -loading, &background_effect);
        }

        // Sum each block's contribution to the effect, under the null model and under the full model.
        let control_leverages = observations.sum_by_block(&contrasts, &controls);
        let group_leverages = observations.sum_by_block(&contrasts, &contrasts);
        let null_scores = observations.sum_by_block(&contrasts, &observations.vectors);
        let mut scores = null_scores.clone();
        for (score, leverages) in scores.values.chunks_exact_mut(dim).zip(group_leverages.values.chunks_exact(rank)) {
            add_combination(score, -1.0, leverages, &effect);
        }
        let null_kernel = Kernel::new(&null_scores, &[&control_leverages], rank)?;
        let kernel = Kernel::new(&scores, &[&control_leverages, &group_leverages], rank)?;
        let min_variance = (SCORE_RESOLUTION * pair_weight).powi(2);
        let distance = estimate_distance(&effect, &scores, &group_leverages, &kernel, min_variance);
        let (low, high) = distance.compute_interval();

        let (variance, cumulant) = null_kernel.compute_cumulants();
        let deviation = (variance + min_variance).sqrt();
        let skewness = cumulant / deviation.powi(3);
        let adjusted_sum = adjust_sum(&null_kernel, skewness, observations.compute_dispersion_ratio(&contrasts));
        let mut statistic = to_normal_score(adjusted_sum / deviation, skewness);
        let null_value = request.min_score * pair_weight + request.background_tolerance * f64::from(background_size);
        if null_value > 0.0 {
            statistic = statistic.min(distance.compute_normal_score(distance.estimate, null_value));
        }

        let mean_weight = (observations.unit_count as f32).sqrt().recip();
        let mut means = Matrix::zeros(self.group_count, dim);
        add_outer_product(&mut means.values, &vec![mean_weight; self.group_count], &control_effects[..dim]);
        add_product(&mut means, 1.0, &effect_weights, &effect);
        let mut deviations = Vec::new();
        if request.with_deviations {
            add_product(&mut observations.vectors, -1.0, &contrasts, &effect);
            deviations = compute_deviations(&observations, &scores, &effect_weights, kernel.shrinkage);
        }
        Some(GroupTest {
            score: distance.estimate.max(0.0) / pair_weight,
            interval: (low / pair_weight, high / pair_weight),
            background_score: f64::from(background_size) / pair_weight,
            statistic: statistic as f32,
            null_statistics: null_kernel.resample(
                &observations.block_ids,
                self.flip_count,
                self.seed,
                deviation,
                skewness,
            ),
            means: means.values,
            deviations,
        })
    }
}
