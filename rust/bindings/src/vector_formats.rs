//! The vector files of other tools.

use std::path::PathBuf;

use compsem_core::vector_formats::{self, VectorFormat};
use numpy::{IntoPyArray, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::convert::{Array, parse_choice};
use crate::parallel::ExecutionContext;
use crate::read::parse_encoding;
use crate::tokenize::PyLexicon;

/// The word and the position of each duplicate, the position of each skipped entry, and the unit of a position.
type IgnoredEntries = (Vec<(String, u64)>, Vec<u64>, &'static str);

#[pyfunction]
pub fn read_vectors<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    path: PathBuf,
    encoding: &str,
    limit: usize,
) -> PyResult<(PyLexicon, Array<'py, f32>, IgnoredEntries)> {
    let encoding = parse_encoding(encoding)?;
    let mut vectors = execution.run(py, |executor| vector_formats::read_vectors(executor, &path, encoding, limit))?;
    vectors.values.shrink_to_fit();
    let skipped_positions = vectors.skipped.iter().map(|entry| entry.position).collect();
    let ignored_entries = (vectors.duplicates, skipped_positions, vectors.position_unit);
    Ok((PyLexicon(vectors.words), vectors.values.into_pyarray(py), ignored_entries))
}

#[pyfunction]
pub fn write_vectors(
    py: Python,
    execution: ExecutionContext,
    path: PathBuf,
    words: &PyLexicon,
    vectors: PyReadonlyArray2<f32>,
    format: &str,
) -> PyResult<()> {
    let choices =
        [("text", VectorFormat::Text), ("headless", VectorFormat::TextWithoutHeader), ("binary", VectorFormat::Binary)];
    let format = parse_choice("format", format, &choices)?;
    let values = vectors.as_slice()?;
    execution.run(py, |executor| vector_formats::write_vectors(executor, &path, words.0.words(), values, format))
}

#[pyfunction]
pub fn format_csv_rows(
    py: Python,
    execution: ExecutionContext,
    vectors: PyReadonlyArray2<f32>,
) -> PyResult<Vec<String>> {
    let dim = vectors.shape()[1];
    let values = vectors.as_slice()?;
    execution.run(py, |executor| vector_formats::format_csv_rows(executor, values, dim))
}
