//! Sparse features of words and texts.

use compsem_core::embed;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::error::to_py_error;
use crate::linalg::{CsrArrays, to_csr_arrays};
use crate::parallel::ExecutionContext;
use crate::tokenize::PyLexicon;

#[pyfunction]
pub fn count_ngrams(
    py: Python,
    execution: ExecutionContext,
    words: &PyLexicon,
    min_length: usize,
    max_length: usize,
) -> PyResult<PyLexicon> {
    execution.run(py, |executor| embed::count_ngrams(executor, words.0.words(), min_length..=max_length)).map(PyLexicon)
}

#[pyfunction]
pub fn encode_ngrams<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    words: &PyLexicon,
    ngrams: &PyLexicon,
    min_length: usize,
    max_length: usize,
) -> PyResult<CsrArrays<'py, f32>> {
    let lengths = min_length..=max_length;
    let matrix = execution.run(py, |executor| embed::encode_ngrams(executor, words.0.words(), &ngrams.0, lengths))?;
    Ok(to_csr_arrays(py, matrix))
}

#[pyfunction]
pub fn build_bags<'py>(
    py: Python<'py>,
    tokens: PyReadonlyArray1<u32>,
    lengths: PyReadonlyArray1<i64>,
    column_count: usize,
) -> PyResult<CsrArrays<'py, f32>> {
    let tokens = tokens.as_slice()?;
    let lengths = lengths.as_slice()?;
    let bags = py.detach(|| embed::build_bags(tokens, lengths, column_count)).map_err(to_py_error)?;
    Ok(to_csr_arrays(py, bags))
}
