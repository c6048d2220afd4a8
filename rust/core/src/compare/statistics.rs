//! Small-sample corrections of a word's test statistic and of its estimated distance.

use super::dense::{Matrix, dot};
use super::interval::{SquaredDistance, compute_concentration, compute_variance_inflation};
use super::kernel::Kernel;

/// Groups differ in dispersion by about this factor by chance.
const DISPERSION_TOLERANCE: f64 = 1.15;

/// Returns the observed sum of the null model's `kernel`, on the scale of its sums under sign flips.
pub fn adjust_sum(kernel: &Kernel, skewness: f64, dispersion_ratio: f64) -> f64 {
    // The kernel is centered for equal variances, which leaves a bias if the smaller group is more dispersed.
    let excess_dispersion = (1.0 - dispersion_ratio).max(0.0);
    let bias = excess_dispersion * (kernel.shrinkage - 1.0) * kernel.noise;
    // The flips inherit the shrinkage of the residuals. In one dimension it cancels, as in a t statistic.
    let shrinkage = kernel.shrinkage.powf((1.0 - compute_concentration(skewness)) * (1.0 + 2.0 * excess_dispersion));
    // Sign flips assume symmetric residuals. A small group that lacks a rare sense by chance is asymmetric, and it is
    // also less dispersed than the others.
    let asymmetry_factor = (dispersion_ratio / DISPERSION_TOLERANCE).max(1.0);
    (kernel.compute_sum() - bias) / (shrinkage * asymmetry_factor)
}

/// Estimates the squared norm of the true `effect`, from the block `scores` and the `kernel` of the full model.
#[inline(always)]
pub fn estimate_distance(
    effect: &[f32],
    scores: &Matrix,
    leverages: &Matrix,
    kernel: &Kernel,
    min_variance: f64,
) -> SquaredDistance {
    let rank = leverages.column_count.isqrt();
    let squared_norm = f64::from(dot(effect, effect));
    let mut projection_sum = 0.0;
    let mut leverage_sum = 0.0;
    for block in 0..scores.row_count() {
        projection_sum += f64::from(dot(scores.row(block), effect)).powi(2);
        leverage_sum += f64::from(leverages.row(block).iter().step_by(rank + 1).sum::<f32>()).powi(2);
    }
    // Satterthwaite's approximation, from the share of each block in the contrasts.
    let degrees_of_freedom = (rank as f64).powi(2) / (leverage_sum * kernel.shrinkage);
    let inflation = kernel.shrinkage * compute_variance_inflation(degrees_of_freedom);
    // The null variance is estimated from each dimension of the noise, and from each pair of blocks.
    let (variance, cumulant) = kernel.compute_cumulants();
    let concentration = compute_concentration(cumulant / (variance + min_variance).powf(1.5));
    let pair_count = degrees_of_freedom * (degrees_of_freedom + 1.0) / 2.0;
    let null_degrees_of_freedom = (concentration / degrees_of_freedom + pair_count.recip()).recip();
    let null_inflation = compute_variance_inflation(null_degrees_of_freedom).powi(2);
    // One factor of `shrinkage` restores each residual of a product, and the third allows for estimating the noise.
    let variance_scale = null_inflation * kernel.shrinkage.powi(3);
    SquaredDistance {
        estimate: squared_norm - kernel.noise,
        null_variance: variance_scale * variance + min_variance,
        null_cumulant: variance_scale.powf(1.5) * cumulant.max(0.0),
        directional_variance: inflation * projection_sum / squared_norm.max(f64::MIN_POSITIVE),
    }
}
