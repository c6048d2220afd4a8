//! Numerical kernels on arrays that are borrowed from and returned to NumPy without copying.

use compsem_core::linalg::{self, CsrMatrix, CsrView, RidgeEpoch, WeightedRows, Weighting};
use numpy::{
    Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray2,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::convert::{Array, parse_choice};
use crate::error::to_py_error;
use crate::parallel::ExecutionContext;

/// The attributes of `compsem.sparse.csr_block.CsrBlock`.
#[derive(FromPyObject)]
pub struct PyCsrBlock<'py, T: Element> {
    indptr: PyReadonlyArray1<'py, i64>,
    indices: PyReadonlyArray1<'py, u32>,
    values: PyReadonlyArray1<'py, T>,
    column_count: usize,
}

impl<T: Element> PyCsrBlock<'_, T> {
    pub fn view(&self) -> PyResult<CsrView<'_, T>> {
        CsrView::new(self.column_count, self.indptr.as_slice()?, self.indices.as_slice()?, self.values.as_slice()?)
            .map_err(to_py_error)
    }
}

/// The fields of a `CsrBlock`, in order.
pub type CsrArrays<'py, T> = (Array<'py, i64>, Array<'py, u32>, Array<'py, T>, usize);

pub fn to_csr_arrays<T: Element>(py: Python<'_>, matrix: CsrMatrix<T>) -> CsrArrays<'_, T> {
    let CsrMatrix { indptr, indices, values, column_count } = matrix;
    (indptr.into_pyarray(py), indices.into_pyarray(py), values.into_pyarray(py), column_count)
}

#[pyfunction]
pub fn check_matrix(
    py: Python,
    indptr: PyReadonlyArray1<i64>,
    indices: PyReadonlyArray1<u32>,
    column_count: usize,
) -> PyResult<()> {
    let indices = indices.as_slice()?;
    // Only the sparsity pattern is checked, so the indices also serve as the values.
    let pattern = CsrView::new(column_count, indptr.as_slice()?, indices, indices).map_err(to_py_error)?;
    py.detach(|| pattern.check_indices()).map_err(to_py_error)
}

#[pyfunction]
pub fn compute_marginals<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    counts: PyCsrBlock<'py, i64>,
    with_columns: bool,
) -> PyResult<(Array<'py, i64>, Array<'py, i64>)> {
    let counts = counts.view()?;
    let (row_sums, column_sums) =
        execution.run(py, |executor| linalg::compute_marginals(executor, counts, with_columns))?;
    Ok((row_sums.into_pyarray(py), column_sums.into_pyarray(py)))
}

#[pyfunction]
pub fn weight_counts<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    counts: PyCsrBlock<'py, i64>,
    row_factors: PyReadonlyArray1<f64>,
    column_factors: PyReadonlyArray1<f64>,
    function: &str,
) -> PyResult<CsrArrays<'py, f32>> {
    let functions = [
        ("linear", Weighting::Linear),
        ("log", Weighting::Log),
        ("positive_log", Weighting::PositiveLog),
        ("smooth_log", Weighting::SmoothLog),
    ];
    let counts = counts.view()?;
    let weighting = parse_choice("function", function, &functions)?;
    let row_factors = row_factors.as_slice()?;
    let column_factors = column_factors.as_slice()?;
    let weights = execution
        .run(py, |executor| linalg::weight_counts(executor, counts, row_factors, column_factors, weighting))?;
    Ok(to_csr_arrays(py, weights))
}

#[pyfunction]
pub fn multiply_panel(
    py: Python,
    execution: ExecutionContext,
    matrix: PyCsrBlock<f32>,
    panel: PyReadonlyArray2<f32>,
    mut output: PyReadwriteArray2<f32>,
    transposed: bool,
) -> PyResult<()> {
    let matrix = matrix.view()?;
    let (panel, _) = panel.as_slice()?.as_chunks();
    let (output, _) = output.as_slice_mut()?.as_chunks_mut();
    let kernel = if transposed { linalg::multiply_panel_transposed } else { linalg::multiply_panel };
    execution.run(py, |executor| kernel(executor, matrix, panel, output))
}

#[pyfunction]
pub fn compute_panel_inner_products<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    basis: PyReadonlyArray3<f32>,
    panel: PyReadonlyArray2<f32>,
) -> PyResult<Array<'py, f64>> {
    let (basis, _) = basis.as_slice()?.as_chunks();
    let (panel, _) = panel.as_slice()?.as_chunks();
    let products = execution.run(py, |executor| linalg::compute_panel_inner_products(executor, basis, panel))?;
    Ok(products.into_pyarray(py))
}

#[pyfunction]
pub fn subtract_panel_products(
    py: Python,
    execution: ExecutionContext,
    basis: PyReadonlyArray3<f32>,
    coefficients: PyReadonlyArray2<f32>,
    mut output: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let (basis, _) = basis.as_slice()?.as_chunks();
    let (coefficients, _) = coefficients.as_slice()?.as_chunks();
    let (output, _) = output.as_slice_mut()?.as_chunks_mut();
    execution.run(py, |executor| linalg::subtract_panel_products(executor, basis, coefficients, output))
}

type PyWeightedRows<'py> = (PyReadonlyArray2<'py, f32>, PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, f32>);

#[pyfunction]
pub fn sum_weighted_rows(
    py: Python,
    execution: ExecutionContext,
    terms: Vec<PyWeightedRows>,
    mut output: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let mut borrowed = Vec::new();
    for (table, rows, weights) in &terms {
        borrowed.push(WeightedRows { table: table.as_slice()?, rows: rows.as_slice()?, weights: weights.as_slice()? });
    }
    let dim = output.shape()[1];
    let output = output.as_slice_mut()?;
    execution.run(py, |executor| linalg::sum_weighted_rows(executor, &borrowed, dim, output))
}

#[pyfunction]
pub fn multiply_rows(
    py: Python,
    execution: ExecutionContext,
    matrix: PyCsrBlock<f32>,
    tables: [PyReadonlyArray2<f32>; 2],
    normalize: bool,
    mut output: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let matrix = matrix.view()?;
    let tables = [tables[0].as_slice()?, tables[1].as_slice()?];
    let dim = output.shape()[1];
    let output = output.as_slice_mut()?;
    execution.run(py, |executor| linalg::multiply_rows(executor, matrix, tables, normalize, dim, output))
}

#[pyfunction]
pub fn compute_cell_dots<'py>(
    py: Python<'py>,
    matrix: PyCsrBlock<f32>,
    left: PyReadonlyArray2<f32>,
    right: PyReadonlyArray2<f32>,
) -> PyResult<Array<'py, f32>> {
    let matrix = matrix.view()?;
    let dim = left.shape()[1];
    let left = left.as_slice()?;
    let right = right.as_slice()?;
    let dots = py.detach(|| linalg::compute_cell_dots(matrix, left, right, dim)).map_err(to_py_error)?;
    Ok(dots.into_pyarray(py))
}

#[pyfunction]
pub fn run_ridge_epoch(
    py: Python,
    features: PyCsrBlock<f32>,
    order: PyReadonlyArray1<i64>,
    penalty: f32,
    mut fitted: PyReadwriteArray2<f32>,
    mut weights: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let epoch = RidgeEpoch {
        features: features.view()?,
        order: order.as_slice()?,
        penalty,
        fitted: fitted.as_slice_mut()?.as_chunks_mut().0,
        weights: weights.as_slice_mut()?.as_chunks_mut().0,
    };
    py.detach(|| epoch.run()).map_err(to_py_error)
}
