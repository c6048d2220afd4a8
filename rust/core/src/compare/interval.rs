//! The sampling distribution of a squared distance, and the confidence interval that inverts it.

const MIN_SKEWNESS: f64 = 0.05;
/// The skewness of chi-squared with one degree of freedom, which no sum of squares exceeds.
const MAX_SKEWNESS: f64 = 2.83;
const ONE_SIDED_QUANTILE: f64 = 1.645;
const TWO_SIDED_QUANTILE: f64 = 1.96;
const BISECTION_STEPS: usize = 40;

/// Transforms a standardized sum of squares to be approximately standard normal (Wilson and Hilferty 1931).
pub fn to_normal_score(standardized: f64, skewness: f64) -> f64 {
    let skewness = skewness.clamp(MIN_SKEWNESS, MAX_SKEWNESS);
    6.0 / skewness * ((1.0 + skewness * standardized / 2.0).cbrt() - 1.0) + skewness / 6.0
}

/// Returns the inverse of the effective dimension of a sum of squares with this `skewness`, which is at most 1.
pub fn compute_concentration(skewness: f64) -> f64 {
    (skewness.clamp(MIN_SKEWNESS, MAX_SKEWNESS) / MAX_SKEWNESS).powi(2)
}

/// Returns the squared ratio of the 97.5% quantiles of Student's t and of the normal distribution.
pub fn compute_variance_inflation(degrees_of_freedom: f64) -> f64 {
    let inverse = degrees_of_freedom.max(1.0).recip();
    // The Cornish-Fisher expansion, accurate to 1% from 3 degrees of freedom on.
    (1.0 + inverse * (1.21 + inverse * (1.44 + inverse * 1.6))).powi(2)
}

/// An unbiased estimate of a squared distance, whose variance grows linearly with the true value.
pub struct SquaredDistance {
    /// The estimate, which can be negative.
    pub estimate: f64,
    /// Its variance if the true value is 0. It must be positive.
    pub null_variance: f64,
    /// Its third cumulant if the true value is 0.
    pub null_cumulant: f64,
    /// The variance of the estimated difference along its own direction.
    pub directional_variance: f64,
}

impl SquaredDistance {
    fn compute_deviation(&self, true_value: f64) -> f64 {
        (self.null_variance + 4.0 * self.directional_variance * true_value).sqrt()
    }

    /// Returns the normal score of the estimate `observed` if the squared distance is `true_value`.
    pub fn compute_normal_score(&self, observed: f64, true_value: f64) -> f64 {
        let deviation = self.compute_deviation(true_value);
        let cumulant = self.null_cumulant + 24.0 * self.directional_variance.powi(2) * true_value;
        to_normal_score((observed - true_value) / deviation, cumulant / deviation.powi(3))
    }

    /// Returns the true values that a 5% test accepts.
    ///
    /// No estimate is too low for a true value near 0, so there the test is one-sided (Feldman and Cousins 1998).
    pub fn compute_interval(&self) -> (f64, f64) {
        let observed = self.estimate.max(0.0);
        let is_too_low = |value: f64| {
            let two_sidedness = (value / (2.0 * self.compute_deviation(value))).min(1.0);
            let quantile = ONE_SIDED_QUANTILE + two_sidedness * (TWO_SIDED_QUANTILE - ONE_SIDED_QUANTILE);
            self.compute_normal_score(observed, value) > quantile
        };
        let upper_limit = observed + 4.0 * self.compute_deviation(observed) + 64.0 * self.directional_variance;
        let low = bisect(0.0, observed, is_too_low);
        let high =
            bisect(observed, upper_limit, |value| self.compute_normal_score(observed, value) > -TWO_SIDED_QUANTILE);
        (low, high)
    }
}

/// Returns the largest value from `low` to `high` that satisfies `is_below`, or `low` if there is none.
fn bisect(mut low: f64, mut high: f64, is_below: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..BISECTION_STEPS {
        let middle = low.midpoint(high);
        if is_below(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interval_of_a_large_distance_is_that_of_a_squared_normal_mean() {
        let distance =
            SquaredDistance { estimate: 399.0, null_variance: 2.0, null_cumulant: 8.0, directional_variance: 1.0 };
        let (low, high) = distance.compute_interval();
        assert!((low.sqrt() - (20.0 - 1.96)).abs() < 0.05);
        assert!((high.sqrt() - (20.0 + 1.96)).abs() < 0.05);
    }
}
