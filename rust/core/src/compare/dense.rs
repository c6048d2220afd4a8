//! Small dense products. The order of additions is fixed, so results do not depend on the instruction set.

use std::iter::Sum;
use std::ops::{AddAssign, Mul};

const LANES: usize = 32;

/// Returns the dot product of two slices of equal length.
#[inline(always)]
pub fn dot<T: Copy + Default + AddAssign + Mul<Output = T> + Sum>(first: &[T], second: &[T]) -> T {
    let (first_chunks, first_rest) = first.as_chunks::<LANES>();
    let (second_chunks, second_rest) = second.as_chunks::<LANES>();
    let mut total: T = first_rest.iter().zip(second_rest).map(|(&left, &right)| left * right).sum();
    if first_chunks.is_empty() {
        return total;
    }
    let mut sums = [T::default(); LANES];
    for (left, right) in first_chunks.iter().zip(second_chunks) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    for lane in 0..LANES / 4 {
        let mut sum = sums[lane];
        for quarter in 1..4 {
            sum += sums[lane + quarter * LANES / 4];
        }
        total += sum;
    }
    total
}

/// Adds `factor * source` to `target`.
#[inline(always)]
pub fn add_scaled<T: Copy + AddAssign + Mul<Output = T>>(target: &mut [T], factor: T, source: &[T]) {
    for (sum, &value) in target.iter_mut().zip(source) {
        *sum += factor * value;
    }
}

/// A row-major matrix with at least one column.
#[derive(Clone)]
pub struct Matrix {
    pub values: Vec<f32>,
    pub column_count: usize,
}

impl Matrix {
    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        Self { values: vec![0.0; row_count * column_count], column_count }
    }

    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.values.len() / self.column_count
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.column_count..][..self.column_count]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[index * self.column_count..][..self.column_count]
    }
}

/// Adds the outer product of `left` and `right` to the row-major matrix `target`.
#[inline(always)]
pub fn add_outer_product(target: &mut [f32], left: &[f32], right: &[f32]) {
    for (target_row, &factor) in target.chunks_exact_mut(right.len()).zip(left) {
        add_scaled(target_row, factor, right);
    }
}

/// Adds `factor * coefficients * matrix` to `target`, where `matrix` has a row for each coefficient.
#[inline(always)]
pub fn add_combination(target: &mut [f32], factor: f32, coefficients: &[f32], matrix: &[f32]) {
    for (matrix_row, &coefficient) in matrix.chunks_exact(target.len()).zip(coefficients) {
        add_scaled(target, factor * coefficient, matrix_row);
    }
}

/// Returns the row-major product of the transpose of `left` with `right`, which have equally many rows.
#[inline(always)]
pub fn multiply_transposed(left: &Matrix, right: &Matrix) -> Vec<f32> {
    let mut product = vec![0.0; left.column_count * right.column_count];
    for row in 0..left.row_count() {
        add_outer_product(&mut product, left.row(row), right.row(row));
    }
    product
}

/// Adds `factor * left * right` to `target`.
#[inline(always)]
pub fn add_product(target: &mut Matrix, factor: f32, left: &Matrix, right: &[f32]) {
    for row in 0..left.row_count() {
        add_combination(target.row_mut(row), factor, left.row(row), right);
    }
}
