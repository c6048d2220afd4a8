//! Dense matrix products whose right operand is packed once and then reused. All matrices are row-major.
//!
//! The arithmetic is that of the `gemm` project's microkernels. Its own entry point packs both operands in every call,
//! which costs more than a product with a few rows. A row of a product does not depend on the other rows.

use gemm_common::microkernel::MicroKernelFn;
use gemm_f32::microkernel;
use pulp::Arch;

use crate::simd::{F32_PER_CACHE_LINE, get_arch, prefetch};

/// The part of a panel that one pass reads fits in the L1 cache.
const MAX_BLOCK_DEPTH: usize = 250;
/// The rows of the left operand that one pass reads fit in the L2 cache.
const MAX_BLOCK_ROWS: usize = 192;

type CacheLine = [f32; F32_PER_CACHE_LINE];

/// The microkernels of one instruction set. `by_size[v - 1][r - 1]` computes a tile of `r` rows of `v` vectors.
struct Kernels {
    by_size: [&'static [MicroKernelFn<f32>]; 4],
    lane_count: usize,
    tile_width: usize,
}

impl Kernels {
    fn new<const ROWS: usize>(table: &'static [[MicroKernelFn<f32>; ROWS]], lane_count: usize) -> Self {
        let by_size = std::array::from_fn(|index| table.get(index).map_or(&[][..], |row| row));
        Self { by_size, lane_count, tile_width: lane_count * table.len() }
    }

    fn select() -> Self {
        match get_arch() {
            #[cfg(target_arch = "x86_64")]
            Arch::V3(_) => Self::new(&microkernel::fma::f32::UKR, 8),
            #[cfg(target_arch = "x86_64")]
            Arch::V4(_) => Self::new(&microkernel::avx512f::f32::UKR[..2], 16),
            #[cfg(target_arch = "aarch64")]
            Arch::Neon(_) => Self::new(&microkernel::neon::f32::UKR, 4),
            _ => Self::new(&microkernel::scalar::f32::UKR, 1),
        }
    }
}

/// A left operand, whose element `(row, index)` is `values[row * row_stride + index * depth_stride]`.
#[derive(Clone, Copy)]
struct StridedMatrix<'a> {
    values: &'a [f32],
    row_count: usize,
    row_stride: usize,
    depth_stride: usize,
}

/// A right operand of shape `(depth, width)`, stored as aligned panels of adjacent columns.
pub struct PackedMatrix {
    kernels: Kernels,
    buffer: Vec<f32>,
    /// The index in `buffer` of the first cache line.
    start: usize,
    depth: usize,
    width: usize,
    panel_width: usize,
}

impl PackedMatrix {
    /// Creates a matrix whose buffer is empty, but has the capacity for all panels.
    fn with_capacity(depth: usize, width: usize) -> Self {
        assert!(depth > 0 && width > 0, "a packed matrix must not be empty");
        let kernels = Kernels::select();
        let panel_width = kernels.tile_width.next_multiple_of(F32_PER_CACHE_LINE);
        let mut buffer: Vec<f32> = Vec::with_capacity(depth * width.next_multiple_of(panel_width) + F32_PER_CACHE_LINE);
        let start = buffer.as_ptr().addr().wrapping_neg() % size_of::<CacheLine>() / size_of::<f32>();
        buffer.resize(start, 0.0);
        Self { kernels, buffer, start, depth, width, panel_width }
    }

    /// Packs a non-empty matrix with `width` columns.
    pub fn new(values: &[f32], width: usize) -> Self {
        let rows: Vec<_> = values.chunks_exact(width).collect();
        let mut packed = Self::with_capacity(rows.len(), width);
        packed.set_rows(&rows);
        packed
    }

    /// Packs the transpose of a non-empty matrix with `width` columns.
    pub fn from_transpose(values: &[f32], width: usize) -> Self {
        let mut packed = Self::with_capacity(width, values.len() / width);
        let rows: Vec<_> = values.chunks_exact(width).collect();
        let panel_width = packed.panel_width;
        for panel_rows in rows.chunks(panel_width) {
            let panel = packed.push_panel();
            for column in (0..panel_rows.len()).step_by(4) {
                // The padding repeats the last column, and its products are discarded.
                let get_row = |offset: usize| &panel_rows[(column + offset).min(panel_rows.len() - 1)][..width];
                let [first, second, third, fourth] = [get_row(0), get_row(1), get_row(2), get_row(3)];
                for index in 0..width {
                    let elements = [first[index], second[index], third[index], fourth[index]];
                    panel[index * panel_width + column..][..4].copy_from_slice(&elements);
                }
            }
        }
        packed
    }

    /// The number of rows.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Returns the index in `buffer` of an element. `panel_width` is a power of two.
    fn get_offset(&self, row: usize, column: usize) -> usize {
        let panel_column = column & (self.panel_width - 1);
        self.start + (column - panel_column) * self.depth + row * self.panel_width + panel_column
    }

    /// Appends a panel of zeros, and returns it.
    fn push_panel(&mut self) -> &mut [f32] {
        let panel_start = self.buffer.len();
        self.buffer.resize(panel_start + self.depth * self.panel_width, 0.0);
        &mut self.buffer[panel_start..]
    }

    /// Replaces the matrix by at least one row, each of at least `width` values.
    fn set_rows(&mut self, rows: &[&[f32]]) {
        let Self { width, panel_width, .. } = *self;
        self.depth = rows.len();
        self.buffer.truncate(self.start);
        for first_column in (0..width).step_by(panel_width) {
            let (panel_lines, _) = self.push_panel().as_chunks_mut::<F32_PER_CACHE_LINE>();
            let columns = first_column..width.min(first_column + panel_width);
            for (index, row) in rows.iter().enumerate() {
                prefetch(row, columns.end + panel_width);
                let (lines, remainder): (&[CacheLine], _) = row[columns.clone()].as_chunks();
                let mut line_index = index * (panel_width / F32_PER_CACHE_LINE);
                for line in lines {
                    panel_lines[line_index] = *line;
                    line_index += 1;
                }
                if !remainder.is_empty() {
                    panel_lines[line_index][..remainder.len()].copy_from_slice(remainder);
                }
            }
        }
    }

    /// Sets `output` to `left @ self`.
    ///
    /// # Panics
    ///
    /// Panics if `output` does not have a row for each row of `left`.
    pub fn multiply(&self, left: &[f32], output: &mut [f32]) {
        let row_count = left.len() / self.depth;
        let left = StridedMatrix { values: left, row_count, row_stride: self.depth, depth_stride: 1 };
        self.run_kernels(left, output, false);
    }

    /// Computes `left @ self`. The product is added to `output` if `accumulate` is true.
    fn run_kernels(&self, left: StridedMatrix, output: &mut [f32], accumulate: bool) {
        assert_eq!(output.len(), left.row_count * self.width);
        if left.row_count == 0 {
            return;
        }
        let depth = self.depth;
        assert!((left.row_count - 1) * left.row_stride + (depth - 1) * left.depth_stride < left.values.len());
        let Kernels { by_size, lane_count, tile_width } = self.kernels;
        for rows in split_evenly(left.row_count, MAX_BLOCK_ROWS) {
            let tiles: Vec<_> = split_evenly(rows.len(), by_size[0].len()).collect();
            for depths in split_evenly(depth, MAX_BLOCK_DEPTH) {
                let adds_to_output = accumulate || depths.start > 0;
                for column in (0..self.width).step_by(tile_width) {
                    let column_count = tile_width.min(self.width - column);
                    let by_height = by_size[column_count.div_ceil(lane_count) - 1];
                    let panel = self.buffer[self.get_offset(depths.start, column)..].as_ptr();
                    for tile in &tiles {
                        let row = rows.start + tile.start;
                        for tile_row in row..row + tile.len() {
                            prefetch(output, tile_row * self.width + column + tile_width - 1);
                        }
                        // The microkernel is column-major, so it computes the transpose from swapped operands.
                        // SAFETY: `select` chose kernels that this CPU supports. The assertions above keep the tile
                        // inside `left` and `output`, and panels are padded to whole vectors.
                        unsafe {
                            by_height[tile.len() - 1](
                                column_count,
                                tile.len(),
                                depths.len(),
                                output.as_mut_ptr().add(row * self.width + column),
                                panel,
                                left.values.as_ptr().add(row * left.row_stride + depths.start * left.depth_stride),
                                self.width as isize,
                                1,
                                self.panel_width as isize,
                                left.depth_stride as isize,
                                left.row_stride as isize,
                                1.0,
                                1.0,
                                u8::from(adds_to_output),
                                false,
                                false,
                                false,
                                panel,
                            );
                        }
                    }
                }
            }
        }
    }
}

/// Computes `left.T @ right`, of shape `(left_width, right_width)`. The rows of `right` need not be adjacent.
///
/// # Panics
///
/// Panics if the operands do not have the same number of rows.
pub fn sum_outer_products(left: &[f32], left_width: usize, right: &[&[f32]], right_width: usize) -> Vec<f32> {
    assert_eq!(left.len(), right.len() * left_width);
    let mut output = vec![0.0; left_width * right_width];
    let mut packed = PackedMatrix::with_capacity(right.len().clamp(1, MAX_BLOCK_DEPTH), right_width);
    for block in split_evenly(right.len(), MAX_BLOCK_DEPTH) {
        packed.set_rows(&right[block.clone()]);
        let values = &left[block.start * left_width..];
        let transpose = StridedMatrix { values, row_count: left_width, row_stride: 1, depth_stride: left_width };
        packed.run_kernels(transpose, &mut output, true);
    }
    output
}

/// Splits `0..length` into the fewest ranges of at most `max_length`, whose lengths differ by at most 1.
pub(crate) fn split_evenly(
    length: usize,
    max_length: usize,
) -> impl DoubleEndedIterator<Item = std::ops::Range<usize>> + ExactSizeIterator + Clone {
    let count = length.div_ceil(max_length);
    (0..count).map(move |index| index * length / count..(index + 1) * length / count)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::generate_at;

    /// Small integers, so that sums are exact in any order.
    fn generate_matrix(seed: u64, length: usize) -> Vec<f32> {
        (0..length as u64).map(|position| (generate_at(seed, position) % 9) as f32 - 4.0).collect()
    }

    fn transpose(values: &[f32], width: usize) -> Vec<f32> {
        (0..width).flat_map(|column| values.iter().skip(column).step_by(width).copied()).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]
        #[test]
        fn products_match_dot_products(row_count in 1..220usize, depth in 1..520usize, width in 1..70usize) {
            let left = generate_matrix(1, row_count * depth);
            let right = generate_matrix(2, depth * width);
            let columns = transpose(&right, width);
            let mut expected = Vec::new();
            for row in left.chunks(depth) {
                for column in columns.chunks(depth) {
                    expected.push(row.iter().zip(column).map(|(a, b)| a * b).sum::<f32>());
                }
            }

            for packed in [PackedMatrix::new(&right, width), PackedMatrix::from_transpose(&columns, depth)] {
                let mut output = vec![f32::NAN; expected.len()];
                packed.multiply(&left, &mut output);
                prop_assert_eq!(&output, &expected);
            }
            let right_rows: Vec<_> = right.chunks(width).collect();
            prop_assert_eq!(sum_outer_products(&transpose(&left, depth), row_count, &right_rows, width), expected);
        }
    }
}
