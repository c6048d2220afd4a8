//! The weighted rows of one word's regression.

use super::basis::Basis;
use super::dense::{Matrix, add_combination, add_outer_product, add_scaled, dot};
use super::design::{Design, TestRequest};
use super::kernel::BLOCK_COUNT;

const ROWS_PER_OPTIONAL_CONTROL: usize = 8;
const UNITS_PER_OPTIONAL_CONTROL: usize = 2;

/// The rows of one request, scaled by the square roots of their weights.
pub struct Observations {
    pub cells: Vec<usize>,
    pub groups: Vec<usize>,
    pub root_weights: Vec<f64>,
    pub vectors: Matrix,
    pub unit_count: usize,
    /// The distinct blocks, and the index into them of each row.
    pub block_ids: Vec<usize>,
    pub blocks: Vec<usize>,
}

impl Observations {
    /// Sums the outer product of the rows of `left` and `right` in each block.
    #[inline(always)]
    pub fn sum_by_block(&self, left: &Matrix, right: &Matrix) -> Matrix {
        let mut sums = Matrix::zeros(self.block_ids.len(), left.column_count * right.column_count);
        for (row, &block) in self.blocks.iter().enumerate() {
            add_outer_product(sums.row_mut(block), left.row(row), right.row(row));
        }
        sums
    }

    /// Returns the mean squared residual of all rows, relative to that of the rows that determine the contrasts.
    #[inline(always)]
    pub fn compute_dispersion_ratio(&self, contrasts: &Matrix) -> f64 {
        let mut total = 0.0;
        let mut leveraged_total = f64::MIN_POSITIVE;
        for (row, root_weight) in self.root_weights.iter().enumerate() {
            let squared_norm = f64::from(dot(self.vectors.row(row), self.vectors.row(row)));
            let leverage = f64::from(dot(contrasts.row(row), contrasts.row(row)));
            total += squared_norm;
            leveraged_total += leverage * squared_norm / root_weight.powi(2);
        }
        (total / self.unit_count as f64) / (leveraged_total / contrasts.column_count as f64)
    }
}

impl Design<'_> {
    #[inline(always)]
    pub(super) fn select_observations(&self, request: &TestRequest, dim: usize) -> Observations {
        let get_cell = |row: usize| request.cells[row] as usize;
        let is_tested = |&row: &usize| request.keep_probabilities[self.cell_groups[get_cell(row)] as usize] > 0.0;
        let rows: Vec<usize> = (0..request.cells.len()).filter(is_tested).collect();
        let cells: Vec<usize> = rows.iter().map(|&row| get_cell(row)).collect();

        let groups: Vec<usize> = cells.iter().map(|&cell| self.cell_groups[cell] as usize).collect();
        let (root_weights, unit_count) = self.compute_root_weights(request, &rows, &groups);
        let mut vectors = Matrix::zeros(rows.len(), dim);
        for (index, &row) in rows.iter().enumerate() {
            add_scaled(vectors.row_mut(index), root_weights[index] as f32, &request.vectors[row * dim..]);
        }

        let mut block_ids = Vec::new();
        let mut block_indices = [None; BLOCK_COUNT];
        let find_block_index = |&cell: &usize| {
            let block_id = self.cell_blocks[cell] as usize;
            *block_indices[block_id].get_or_insert_with(|| {
                block_ids.push(block_id);
                block_ids.len() - 1
            })
        };
        let blocks = cells.iter().map(find_block_index).collect();
        Observations { cells, groups, root_weights, vectors, unit_count, block_ids, blocks }
    }

    /// Returns the square root of the weight of each of `rows`, and the number of units. A group's mean unit weighs 1.
    ///
    /// A more frequent word reaches more of the units that hardly use it, which would move its mean. So a unit is
    /// weighted by the probability that it would still contain the word after thinning, which discards no occurrence.
    fn compute_root_weights(&self, request: &TestRequest, rows: &[usize], groups: &[usize]) -> (Vec<f64>, usize) {
        let get_unit = |row: usize| self.cell_units[request.cells[row] as usize];
        let mut weights = Vec::with_capacity(rows.len());
        let mut group_weights = vec![0.0; self.group_count];
        let mut unit_counts = vec![0; self.group_count];
        for unit_rows in rows.chunk_by(|&row, &next| get_unit(row) == get_unit(next)) {
            let group = groups[weights.len()];
            let count = unit_rows.iter().map(|&row| request.counts[row] as i32).sum();
            let unit_weight = 1.0 - (1.0 - request.keep_probabilities[group]).powi(count);
            weights
                .extend(unit_rows.iter().map(|&row| unit_weight * f64::from(request.counts[row]) / f64::from(count)));
            group_weights[group] += unit_weight;
            unit_counts[group] += 1;
        }
        for (weight, &group) in weights.iter_mut().zip(groups) {
            *weight = (*weight * unit_counts[group] as f64 / group_weights[group]).sqrt();
        }
        (weights, unit_counts.iter().sum())
    }

    /// Spans the intercept, which is the first column, and as many controls as the observations support.
    #[inline(always)]
    pub(super) fn build_control_basis(&self, observations: &Observations) -> Basis {
        let Observations { cells, root_weights, unit_count, .. } = observations;
        let control_count = self.controls.len() / self.cell_groups.len();
        let max_rank = (cells.len() / ROWS_PER_OPTIONAL_CONTROL).min(unit_count / UNITS_PER_OPTIONAL_CONTROL);
        let mut basis = Basis::default();
        basis.extend(root_weights.clone());
        for column in 0..control_count {
            if column >= self.required_control_count && basis.rank() >= max_rank {
                break;
            }
            let get_value =
                |(&cell, weight): (&usize, &f64)| weight * f64::from(self.controls[cell * control_count + column]);
            basis.extend(cells.iter().zip(root_weights).map(get_value).collect());
        }
        basis
    }
}

/// Computes `GroupTest::deviations` from `observations` that hold the residuals of the full model.
pub fn compute_deviations(
    observations: &Observations,
    scores: &Matrix,
    effect_weights: &Matrix,
    shrinkage: f64,
) -> Vec<f32> {
    let dim = observations.vectors.column_count;
    let scale = shrinkage.sqrt() as f32;
    let to_mean_weight = |root_weight: &f64| (root_weight / observations.unit_count as f64) as f32;
    let mean_weights =
        Matrix { values: observations.root_weights.iter().map(to_mean_weight).collect(), column_count: 1 };
    let mean_deviations = observations.sum_by_block(&mean_weights, &observations.vectors);
    let mut deviations = Matrix::zeros(BLOCK_COUNT, effect_weights.row_count() * dim);
    for block in 0..scores.row_count() {
        for (group, deviation) in deviations.row_mut(block).chunks_exact_mut(dim).enumerate() {
            add_scaled(deviation, scale, mean_deviations.row(block));
            add_combination(deviation, scale, effect_weights.row(group), scores.row(block));
        }
    }
    deviations.values
}
