//! Ridge regression of a dense panel on sparse features, by dual coordinate ascent (Shalev-Shwartz and Zhang 2013).
//!
//! An epoch costs about as much as one sparse product and its transpose.

use pulp::{Simd, WithSimd};

use super::csr::CsrView;
use super::product::{PANEL_WIDTH, PanelRow, add_scaled, check_shapes, prefetch_panel_row};
use crate::simd::get_arch;
use crate::{Error, Result};

/// One pass that brings `weights` closer to the minimizer of `|features · weights - targets|² + penalty |weights|²`.
pub struct RidgeEpoch<'a> {
    /// A row for each example.
    pub features: CsrView<'a, f32>,
    /// The examples to visit. Convergence is fastest in a new random order for each epoch.
    pub order: &'a [i64],
    /// The coefficient of the penalty, which must be positive.
    pub penalty: f32,
    /// The targets minus `penalty` times the dual variables: initially the targets, and finally the fitted values.
    pub fitted: &'a mut [PanelRow],
    /// A row for each feature, initially zero.
    pub weights: &'a mut [PanelRow],
}

impl RidgeEpoch<'_> {
    /// Updates `fitted` and `weights`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if the shapes disagree or an index in `order` is out of range.
    pub fn run(self) -> Result<()> {
        let row_count = self.features.row_count();
        check_shapes((row_count, self.features.column_count), self.fitted, self.weights)?;
        if self.order.iter().any(|&row| row as usize >= row_count) {
            return Err(Error::Usage(format!("order must hold row indices below {row_count}")));
        }
        get_arch().dispatch(self);
        Ok(())
    }
}

impl WithSimd for RidgeEpoch<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { features, order, penalty, fitted, weights } = self;
        for (position, &row) in order.iter().enumerate() {
            // Each address depends on the load before it, so the three prefetches lead by different distances.
            if let Some(&[next, _, later, _, _, latest]) = order[position + 1..].first_chunk() {
                features.prefetch_offset(latest as usize);
                features.prefetch_row(later as usize);
                prefetch_panel_row(fitted, later as usize);
                for &column in features.get_row(next as usize).0 {
                    prefetch_panel_row(weights, column as usize);
                }
            }
            let (columns, values) = features.get_row(row as usize);
            let mut residual: [f32; PANEL_WIDTH] = fitted[row as usize];
            let mut curvature = penalty;
            for (&column, &value) in columns.iter().zip(values) {
                add_scaled(simd, &mut residual, -value, &weights[column as usize]);
                curvature += value * value;
            }
            let step = curvature.recip();
            add_scaled(simd, &mut fitted[row as usize], -penalty * step, &residual);
            for (&column, &value) in columns.iter().zip(values) {
                add_scaled(simd, &mut weights[column as usize], value * step, &residual);
            }
        }
    }
}
