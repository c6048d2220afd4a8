//! Products with a basis that is stored as a sequence of panels, the dense part of block Lanczos.
//!
//! BLAS would copy the basis into this layout in every call, which takes almost as long as a product with 32 columns.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::product::{PANEL_WIDTH, PanelRow, prefetch_panel_row};
use crate::simd::get_arch;
use crate::{Error, Executor, Result};

/// The rows of one panel in a task fit in the L2 cache. Tasks do not depend on the thread count, so neither do sums.
const ROWS_PER_TASK: usize = 1024;
/// This many rows of two panels fit in the L1 cache.
const ROWS_PER_PASS: usize = 64;

/// Returns the panels of `basis`, each of `row_count` rows.
fn split_panels(basis: &[PanelRow], row_count: usize) -> Result<Vec<&[PanelRow]>> {
    if row_count == 0 || !basis.len().is_multiple_of(row_count) {
        return Err(Error::Usage(format!("basis has {} rows, expected a multiple of {row_count}", basis.len())));
    }
    Ok(basis.chunks_exact(row_count).collect())
}

/// Computes `basisᵀ · panel`, with [`PANEL_WIDTH`] rows for each panel of `basis`. Tasks are summed in `f64`.
///
/// # Errors
///
/// Returns [`Error::Usage`] unless `basis` consists of panels as long as `panel`.
pub fn compute_panel_inner_products(executor: &Executor, basis: &[PanelRow], panel: &[PanelRow]) -> Result<Vec<f64>> {
    let basis = split_panels(basis, panel.len())?;
    let compute_task = |start: usize| {
        let rows = start..panel.len().min(start + ROWS_PER_TASK);
        let mut products = vec![[0.0; PANEL_WIDTH]; basis.len() * PANEL_WIDTH];
        get_arch().dispatch(TiledKernel(InnerProducts { basis: &basis, panel, rows, products: &mut products }));
        Ok(products)
    };
    let mut totals = vec![0.0; basis.len() * PANEL_WIDTH * PANEL_WIDTH];
    executor.map_to_sink((0..panel.len()).step_by(ROWS_PER_TASK), compute_task, |products| {
        for (total, &product) in totals.iter_mut().zip(products.as_flattened()) {
            *total += f64::from(product);
        }
        Ok(())
    })?;
    Ok(totals)
}

/// Computes `output -= basis · coefficients`.
///
/// # Errors
///
/// Returns [`Error::Usage`] unless `basis` consists of panels as long as `output`, and `coefficients` has
/// [`PANEL_WIDTH`] rows for each.
pub fn subtract_panel_products(
    executor: &Executor,
    basis: &[PanelRow],
    coefficients: &[PanelRow],
    output: &mut [PanelRow],
) -> Result<()> {
    let basis = split_panels(basis, output.len())?;
    let expected_count = basis.len() * PANEL_WIDTH;
    if coefficients.len() != expected_count {
        return Err(Error::Usage(format!("coefficients has {} rows, expected {expected_count}", coefficients.len())));
    }
    executor.for_each(output.chunks_mut(ROWS_PER_TASK).enumerate(), |(task_index, output)| {
        let first_row = task_index * ROWS_PER_TASK;
        get_arch().dispatch(TiledKernel(Subtraction { basis: &basis, coefficients, first_row, output }));
        Ok(())
    })
}

/// A product that is computed in tiles of `HEIGHT` output rows.
trait TiledProduct {
    fn compute<S: Simd, const HEIGHT: usize>(self, simd: S);
}

/// Selects a height at which the sums of a strip nearly fill the vector registers.
struct TiledKernel<P>(P);

impl<P: TiledProduct> WithSimd for TiledKernel<P> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if size_of::<S::f32s>() == 64 { self.0.compute::<S, 8>(simd) } else { self.0.compute::<S, 6>(simd) }
    }
}

/// Computes `output += sign * left · right`, where `get_left(row, index)` is an element of `left`.
///
/// It computes strips of two vectors, whose `2 * HEIGHT` sums stay in registers.
#[inline(always)]
fn add_tile<S: Simd, const HEIGHT: usize>(
    simd: S,
    output: &mut [PanelRow; HEIGHT],
    sign: f32,
    right: &[PanelRow],
    get_left: impl Fn(usize, usize) -> f32,
) {
    let sign = simd.splat_f32s(sign);
    for strip in (0..size_of::<PanelRow>() / size_of::<S::f32s>()).step_by(2) {
        let mut sums = [[simd.splat_f32s(0.0); 2]; HEIGHT];
        for (index, right_row) in right.iter().enumerate() {
            let (vectors, _) = S::as_simd_f32s(right_row);
            for (row, [first_sum, second_sum]) in sums.iter_mut().enumerate() {
                let factor = simd.splat_f32s(get_left(row, index));
                *first_sum = simd.mul_add_e_f32s(factor, vectors[strip], *first_sum);
                *second_sum = simd.mul_add_e_f32s(factor, vectors[strip + 1], *second_sum);
            }
        }
        for (output_row, row_sums) in output.iter_mut().zip(sums) {
            let (vectors, _) = S::as_mut_simd_f32s(output_row);
            for (vector, sum) in vectors[strip..].iter_mut().zip(row_sums) {
                *vector = simd.mul_add_e_f32s(sign, sum, *vector);
            }
        }
    }
}

struct InnerProducts<'a> {
    basis: &'a [&'a [PanelRow]],
    panel: &'a [PanelRow],
    rows: Range<usize>,
    products: &'a mut [PanelRow],
}

impl TiledProduct for InnerProducts<'_> {
    #[inline(always)]
    fn compute<S: Simd, const HEIGHT: usize>(self, simd: S) {
        let Self { basis, panel, rows, products } = self;
        let rows_per_prefetch = ROWS_PER_PASS.div_ceil(PANEL_WIDTH / HEIGHT);
        for (basis_panel, products) in basis.iter().zip(products.as_chunks_mut::<PANEL_WIDTH>().0) {
            for start in rows.clone().step_by(ROWS_PER_PASS) {
                let end = rows.end.min(start + ROWS_PER_PASS);
                let left = &basis_panel[start..end];
                let right = &panel[start..end];
                let (tiles, remainder) = products.as_chunks_mut::<HEIGHT>();
                for (tile_index, tile) in tiles.iter_mut().enumerate() {
                    for offset in 0..rows_per_prefetch {
                        prefetch_panel_row(basis_panel, end + tile_index * rows_per_prefetch + offset);
                    }
                    add_tile(simd, tile, 1.0, right, |row, index| left[index][tile_index * HEIGHT + row]);
                }
                if let Ok(tile) = <&mut [PanelRow; 2]>::try_from(remainder) {
                    add_tile(simd, tile, 1.0, right, |row, index| left[index][PANEL_WIDTH - 2 + row]);
                }
                const { assert!(matches!(PANEL_WIDTH % HEIGHT, 0 | 2)) };
            }
        }
    }
}

struct Subtraction<'a> {
    basis: &'a [&'a [PanelRow]],
    coefficients: &'a [PanelRow],
    first_row: usize,
    output: &'a mut [PanelRow],
}

impl TiledProduct for Subtraction<'_> {
    #[inline(always)]
    fn compute<S: Simd, const HEIGHT: usize>(self, simd: S) {
        const PREFETCH_DISTANCE: usize = 18;
        let Self { basis, coefficients, first_row, output } = self;
        let row_count = output.len();
        let (tiles, remainder) = output.as_chunks_mut::<HEIGHT>();
        for (basis_panel, right) in basis.iter().zip(coefficients.as_chunks::<PANEL_WIDTH>().0) {
            let left = &basis_panel[first_row..first_row + row_count];
            let (left_tiles, left_remainder) = left.as_chunks::<HEIGHT>();
            for (tile, left_tile) in tiles.iter_mut().zip(left_tiles) {
                for row in 0..HEIGHT {
                    prefetch_panel_row(left_tile, PREFETCH_DISTANCE + row);
                }
                add_tile(simd, tile, -1.0, right, |row, index| left_tile[row][index]);
            }
            for (output_row, left_row) in remainder.iter_mut().zip(left_remainder) {
                add_tile(simd, std::array::from_mut(output_row), -1.0, right, |_, index| left_row[index]);
            }
        }
    }
}
