//! Count matrices whose rows are computed on demand.

use std::path::PathBuf;

use compsem_core::count::{
    self, Addend, DocumentCooccurrenceRows, MergedRows, PairRows, RemappedRows, RowSource, Window, WindowRows,
};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::subsample::TokenSampling;
use crate::convert::Array;
use crate::error::to_py_error;
use crate::linalg::{CsrArrays, PyCsrBlock, to_csr_arrays};
use crate::parallel::ExecutionContext;

#[pyclass(name = "RowSource", module = "compsem._core", frozen)]
pub struct PyRowSource {
    source: Box<dyn RowSource + Send>,
}

impl PyRowSource {
    pub fn new(source: impl RowSource + Send + 'static) -> Self {
        Self { source: Box::new(source) }
    }
}

#[pymethods]
impl PyRowSource {
    #[staticmethod]
    fn from_windows(
        py: Python,
        execution: ExecutionContext,
        sampling: TokenSampling,
        word_count: usize,
        left: Vec<i64>,
        right: Vec<i64>,
    ) -> PyResult<Self> {
        let window = Window { left, right };
        sampling
            .run(py, &execution, |executor, ranges| WindowRows::new(executor, ranges, word_count, window))
            .map(Self::new)
    }

    #[staticmethod]
    fn from_documents(
        py: Python,
        execution: ExecutionContext,
        sampling: TokenSampling,
        word_count: usize,
        document_bounds: PyReadonlyArray1<u64>,
    ) -> PyResult<Self> {
        let document_bounds = document_bounds.as_slice()?;
        sampling
            .run(py, &execution, |executor, ranges| {
                PairRows::from_documents(executor, ranges, word_count, document_bounds)
            })
            .map(Self::new)
    }

    #[staticmethod]
    fn from_document_cooccurrence(
        py: Python,
        execution: ExecutionContext,
        sampling: TokenSampling,
        word_count: usize,
        document_bounds: PyReadonlyArray1<u64>,
    ) -> PyResult<Self> {
        let document_bounds = document_bounds.as_slice()?;
        sampling
            .run(py, &execution, |executor, ranges| {
                DocumentCooccurrenceRows::new(executor, ranges, word_count, document_bounds)
            })
            .map(Self::new)
    }

    #[staticmethod]
    fn from_listed_contexts(
        py: Python,
        execution: ExecutionContext,
        sampling: TokenSampling,
        shape: (usize, usize),
    ) -> PyResult<Self> {
        sampling
            .run(py, &execution, |executor, ranges| PairRows::from_listed_contexts(executor, ranges, shape))
            .map(Self::new)
    }

    #[staticmethod]
    fn from_runs(py: Python, paths: Vec<PathBuf>, shape: (usize, usize)) -> PyResult<Self> {
        py.detach(|| MergedRows::open(paths, shape)).map(Self::new).map_err(to_py_error)
    }

    #[getter]
    fn token_count(&self) -> u64 {
        self.source.count_tokens()
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    fn count_events<'py>(&self, py: Python<'py>) -> Array<'py, u64> {
        let (row_count, _) = self.source.shape();
        PyArray1::from_iter(py, (0..row_count).map(|row| self.source.count_events(row)))
    }

    fn compute_block<'py>(
        &self,
        py: Python<'py>,
        execution: ExecutionContext,
        start: usize,
        stop: usize,
        max_cells: usize,
    ) -> PyResult<CsrArrays<'py, i64>> {
        let (row_count, _) = self.source.shape();
        let rows = start..stop.min(row_count);
        let matrix = execution.run(py, |executor| count::collect_rows(executor, &*self.source, rows, max_cells))?;
        Ok(to_csr_arrays(py, matrix))
    }

    fn write_run(&self, py: Python, execution: ExecutionContext, path: PathBuf) -> PyResult<()> {
        execution.run(py, |executor| count::write_run(executor, &*self.source, &path))
    }
}

/// A matrix with its row map and its column map.
type PyAddend<'py> = (PyCsrBlock<'py, i64>, PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, u32>);

fn remap_addends<'a>(addends: &'a [PyAddend], shape: (usize, usize)) -> PyResult<RemappedRows<'a>> {
    let mut borrowed = Vec::new();
    for (matrix, row_map, column_map) in addends {
        borrowed.push(Addend {
            matrix: matrix.view()?,
            row_map: row_map.as_slice()?,
            column_map: column_map.as_slice()?,
        });
    }
    RemappedRows::new(borrowed, shape).map_err(to_py_error)
}

#[pyfunction]
pub fn sum_to_block<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    addends: Vec<PyAddend<'py>>,
    shape: (usize, usize),
) -> PyResult<CsrArrays<'py, i64>> {
    let source = remap_addends(&addends, shape)?;
    let (row_count, _) = shape;
    let matrix = execution.run(py, |executor| count::collect_rows(executor, &source, 0..row_count, usize::MAX))?;
    Ok(to_csr_arrays(py, matrix))
}

#[pyfunction]
pub fn sum_to_run(
    py: Python,
    execution: ExecutionContext,
    addends: Vec<PyAddend>,
    shape: (usize, usize),
    path: PathBuf,
) -> PyResult<()> {
    let source = remap_addends(&addends, shape)?;
    execution.run(py, |executor| count::write_run(executor, &source, &path))
}
