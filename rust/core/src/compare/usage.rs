//! Usage vectors: the mean context of a word in each cell of the design.

use super::dense::{add_scaled, dot};
use crate::simd::{F32_PER_CACHE_LINE, prefetch, vectorized};
use crate::{Error, Result};

/// One word in each cell that contains it.
#[derive(Default)]
pub struct UsageVectors {
    /// The cells, in ascending order.
    pub cells: Vec<u32>,
    /// The number of occurrences in each cell.
    pub counts: Vec<u32>,
    /// The mean occurrence vector of each cell, row-major.
    pub vectors: Vec<f32>,
}

/// The vector of each context word.
pub struct ContextTable<'a> {
    vectors: &'a [f32],
    squared_norms: Vec<f32>,
    dim: usize,
}

impl<'a> ContextTable<'a> {
    /// Wraps the row-major matrix `vectors`, which has `dim` columns.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if `dim` is 0.
    pub fn new(vectors: &'a [f32], dim: usize) -> Result<Self> {
        if dim == 0 {
            return Err(Error::Usage("the context vectors have 0 columns, expected at least 1".into()));
        }
        let squared_norms = vectors.chunks_exact(dim).map(|row| dot(row, row)).collect();
        Ok(Self { vectors, squared_norms, dim })
    }

    /// Averages occurrence vectors by cell. `contexts` has equally many rows of the table for each of `cells`.
    ///
    /// An occurrence vector is the sum of its context vectors, divided by the root of the sum of their squared norms.
    /// An occurrence whose context vectors are all zero is ignored.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if `contexts` has the wrong length or a row that is out of range.
    pub fn embed_occurrences(&self, cells: &[u32], contexts: &[u32]) -> Result<UsageVectors> {
        let width = contexts.len().checked_div(cells.len()).unwrap_or(0);
        let is_in_range = contexts.iter().max().is_none_or(|&row| (row as usize) < self.squared_norms.len());
        if width * cells.len() != contexts.len() || !is_in_range {
            return Err(Error::Usage("expected equally many valid context rows for each occurrence".into()));
        }
        let mut order: Vec<usize> = (0..cells.len()).collect();
        order.sort_by_key(|&occurrence| cells[occurrence]);
        let runs = || order.chunk_by(|&first, &second| cells[first] == cells[second]);

        let mut usage = UsageVectors::default();
        usage.vectors.reserve_exact(runs().count() * self.dim);
        let mut sum = vec![0.0; self.dim];
        vectorized!(for run in runs() {
            sum.fill(0.0);
            let mut count = 0;
            for &occurrence in run {
                self.prefetch_rows(contexts.get((occurrence + 1) * width..(occurrence + 2) * width).unwrap_or(&[]));
                count += u32::from(self.add_occurrence(&mut sum, &contexts[occurrence * width..][..width]));
            }
            if count > 0 {
                usage.cells.push(cells[run[0]]);
                usage.counts.push(count);
                usage.vectors.extend(sum.iter().map(|value| value / count as f32));
            }
        });
        Ok(usage)
    }

    #[inline(always)]
    fn prefetch_rows(&self, rows: &[u32]) {
        for &row in rows {
            for column in (0..self.dim).step_by(2 * F32_PER_CACHE_LINE) {
                prefetch(self.vectors, row as usize * self.dim + column);
            }
        }
    }

    /// Adds the vector of the occurrence with the context `rows` to `sum`, and returns whether it has one.
    #[inline(always)]
    fn add_occurrence(&self, sum: &mut [f32], rows: &[u32]) -> bool {
        let squared_norm: f32 = rows.iter().map(|&row| self.squared_norms[row as usize]).sum();
        if squared_norm <= 0.0 {
            return false;
        }
        let factor = squared_norm.sqrt().recip();
        // A fixed-size tile of the sum stays in registers.
        let (tiles, rest) = sum.as_chunks_mut::<32>();
        for (tile_index, tile) in tiles.iter_mut().enumerate() {
            let mut tile_sum = [0.0; 32];
            for &row in rows {
                add_scaled(&mut tile_sum, 1.0, &self.vectors[row as usize * self.dim + 32 * tile_index..][..32]);
            }
            add_scaled(tile, factor, &tile_sum);
        }
        if !rest.is_empty() {
            for &row in rows {
                add_scaled(rest, factor, &self.vectors[(row as usize + 1) * self.dim - rest.len()..]);
            }
        }
        true
    }
}
