//! Samples a fixed distribution in constant time, by the alias method (Vose 1991).

/// A discrete distribution.
pub struct AliasSampler {
    /// For each outcome, the threshold below which a draw of it is accepted, and its alias otherwise.
    entries: Vec<(u32, u32)>,
}

impl AliasSampler {
    /// Builds the distribution that is proportional to the non-negative `weights`.
    pub fn new(weights: &[f64]) -> Self {
        let scale = weights.len() as f64 / weights.iter().sum::<f64>();
        let mut masses: Vec<_> = weights.iter().map(|weight| weight * scale).collect();
        let mut entries: Vec<_> = (0..weights.len() as u32).map(|outcome| (u32::MAX, outcome)).collect();
        let (mut small, mut large): (Vec<_>, Vec<_>) = (0..weights.len()).partition(|&outcome| masses[outcome] < 1.0);
        while let (Some(underfull), Some(&overfull)) = (small.pop(), large.last()) {
            entries[underfull] = ((masses[underfull] * 2f64.powi(32)) as u32, overfull as u32);
            masses[overfull] -= 1.0 - masses[underfull];
            if masses[overfull] < 1.0 {
                small.extend(large.pop());
            }
        }
        Self { entries }
    }

    /// Converts 64 random bits to an outcome.
    #[inline(always)]
    pub fn draw(&self, bits: u64) -> u32 {
        let outcome = ((bits >> 32) * self.entries.len() as u64) >> 32;
        let (threshold, alias) = self.entries[outcome as usize];
        std::hint::select_unpredictable((bits as u32) < threshold, outcome as u32, alias)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draw_frequencies_match_weights() {
        let weights = [0.0, 1.0, 7.0, 0.5, 1.5];
        let sampler = AliasSampler::new(&weights);
        let mut counts = [0.0; 5];
        for position in 0..1_000_000 {
            counts[sampler.draw(crate::random::generate_at(1, position)) as usize] += 1.0;
        }
        assert_eq!(counts[0], 0.0);
        for (count, weight) in counts.iter().zip(weights) {
            assert!((count / 1e5 - weight).abs() < 0.02, "{counts:?}");
        }
    }
}
