//! Orthonormal bases for the weighted regression of one word's usage vectors on the controls and the groups.

use super::dense::{Matrix, add_scaled, dot};

/// A column is linearly dependent if orthogonalization leaves less than this fraction of its squared norm.
const DEPENDENCE_THRESHOLD: f64 = 1e-6;

/// Orthonormal columns, built by modified Gram-Schmidt.
#[derive(Default)]
pub struct Basis {
    columns: Vec<Vec<f64>>,
}

impl Basis {
    pub fn rank(&self) -> usize {
        self.columns.len()
    }

    /// Removes the components along the basis from `column`, and returns their coefficients.
    #[inline(always)]
    fn orthogonalize(&self, column: &mut [f64]) -> Vec<f64> {
        let mut coefficients = Vec::with_capacity(self.rank() + 1);
        for basis_column in &self.columns {
            let coefficient = dot(basis_column, column);
            add_scaled(column, -coefficient, basis_column);
            coefficients.push(coefficient);
        }
        coefficients
    }

    /// Extends the basis to span `column`, and returns the coordinates of `column` in the result.
    #[inline(always)]
    fn extend_above(&mut self, mut column: Vec<f64>, min_squared_norm: f64) -> Vec<f64> {
        let mut coordinates = self.orthogonalize(&mut column);
        let squared_norm = dot(&column, &column);
        if squared_norm > min_squared_norm {
            let norm = squared_norm.sqrt();
            column.iter_mut().for_each(|value| *value /= norm);
            self.columns.push(column);
            coordinates.push(norm);
        }
        coordinates
    }

    /// Extends the basis to span `column`.
    #[inline(always)]
    pub fn extend(&mut self, column: Vec<f64>) {
        let min_squared_norm = DEPENDENCE_THRESHOLD * dot(&column, &column);
        self.extend_above(column, min_squared_norm);
    }

    /// Returns a matrix with a row for each observation. The basis must not be empty.
    pub fn to_matrix(&self) -> Matrix {
        let values = (0..self.columns[0].len()).flat_map(|row| self.columns.iter().map(move |column| column[row]));
        Matrix { values: values.map(|value| value as f32).collect(), column_count: self.rank() }
    }
}

/// The differences between groups that the controls do not explain.
pub struct GroupBasis {
    /// An orthonormal basis of the differences, with a row for each observation.
    pub contrasts: Matrix,
    /// The coordinates of each group's indicator in that basis, with a row for each group.
    pub coordinates: Matrix,
    /// Maps coordinates to each group's deviation from the weighted mean, with a row for each group.
    pub effect_weights: Matrix,
}

impl GroupBasis {
    /// Orthogonalizes the group indicators against `controls`. Returns `None` if no difference remains.
    ///
    /// `groups` and `root_weights` have an element for each observation.
    #[inline(always)]
    pub fn new(controls: &Basis, groups: &[usize], root_weights: &[f64], group_count: usize) -> Option<Self> {
        let mut basis = Basis::default();
        let mut group_weights = vec![0.0; group_count];
        let mut coordinate_rows = vec![Vec::new(); group_count];
        let mut pivot_groups = Vec::new();
        for group in 0..group_count {
            let select_weight = |(&row_group, &weight): (&usize, &f64)| if row_group == group { weight } else { 0.0 };
            let mut indicator: Vec<f64> = groups.iter().zip(root_weights).map(select_weight).collect();
            group_weights[group] = dot(&indicator, &indicator);
            if group_weights[group] > 0.0 {
                controls.orthogonalize(&mut indicator);
                coordinate_rows[group] = basis.extend_above(indicator, DEPENDENCE_THRESHOLD * group_weights[group]);
                pivot_groups.resize(basis.rank(), group);
            }
        }
        let rank = basis.rank();
        if rank == 0 {
            return None;
        }
        coordinate_rows.iter_mut().for_each(|row| row.resize(rank, 0.0));

        // The coordinates of the pivot groups are triangular, so back substitution inverts them.
        let mut inverse_rows = vec![vec![0.0; rank]; group_count];
        for (index, &group) in pivot_groups.iter().enumerate().rev() {
            let mut row = vec![0.0; rank];
            row[index] = 1.0;
            for &later_group in &pivot_groups[index + 1..] {
                add_scaled(&mut row, -coordinate_rows[later_group][index], &inverse_rows[later_group]);
            }
            inverse_rows[group] = row.iter().map(|value| value / coordinate_rows[group][index]).collect();
        }
        let total_weight: f64 = group_weights.iter().sum();
        let mut mean_row = vec![0.0; rank];
        for (row, weight) in inverse_rows.iter().zip(&group_weights) {
            add_scaled(&mut mean_row, weight / total_weight, row);
        }
        inverse_rows.iter_mut().for_each(|row| add_scaled(row, -1.0, &mean_row));

        let to_matrix = |rows: &[Vec<f64>]| Matrix {
            values: rows.iter().flatten().map(|&value| value as f32).collect(),
            column_count: rank,
        };
        Some(Self {
            contrasts: basis.to_matrix(),
            coordinates: to_matrix(&coordinate_rows),
            effect_weights: to_matrix(&inverse_rows),
        })
    }
}
