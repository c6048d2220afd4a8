//! Reads the text, the documents and the metadata of files.

mod encoder;
mod options;

use std::path::PathBuf;

use compsem_core::Encoding;
use compsem_core::read::{self, DocumentCollector, ExtractedMember, InputDecoder, OwnedSentence, SkippedRecords};
use compsem_core::tokenize::Tokenizer;
pub use encoder::PyEncoder;
use numpy::IntoPyArray;
pub use options::parse_encoding;
use options::{OpenFiles, PyReadOptions, PySource};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::Array;
use crate::error::to_py_error;
use crate::parallel::ExecutionContext;

const HEAD_BYTES: usize = 1 << 16;

/// The line of each record, the columns, and the number and messages of the skipped records.
type TableMetadata<'py> = (Array<'py, u64>, Bound<'py, PyDict>, u64, Vec<String>);

#[pyfunction]
pub fn get_encoding_name(label: &str) -> Option<&'static str> {
    read::find_encoding(label).map(Encoding::name)
}

/// Returns the first 64 KB of a file, with replacement characters for invalid bytes.
#[pyfunction]
pub fn read_head(path: PathBuf, name: &str, options: PyReadOptions) -> PyResult<String> {
    let mut input = InputDecoder::open(&path, name, options.to_core()?.encoding).map_err(to_py_error)?;
    let mut text = Vec::new();
    input.read_text(&mut text, HEAD_BYTES).map_err(to_py_error)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

#[pyfunction]
pub fn is_conllu(head: &str) -> bool {
    read::is_conllu(head.as_bytes())
}

#[pyfunction]
pub fn measure_window_bytes(path: PathBuf) -> usize {
    read::measure_window_bytes(&path)
}

#[pyfunction]
pub fn extract_archive(
    py: Python,
    execution: ExecutionContext,
    path: PathBuf,
    name: &str,
    directory: PathBuf,
    max_window_bytes: usize,
) -> PyResult<Option<Vec<ExtractedMember>>> {
    execution.run(py, |executor| read::extract_archive(executor, &path, name, &directory, max_window_bytes))
}

#[pyfunction]
pub fn read_text(path: PathBuf, name: &str, encoding: &str) -> PyResult<String> {
    InputDecoder::open(&path, name, parse_encoding(encoding)?)
        .and_then(InputDecoder::read_to_string)
        .map_err(to_py_error)
}

#[pyfunction]
pub fn read_column_names(path: PathBuf, name: &str, options: PyReadOptions) -> PyResult<Vec<String>> {
    read::read_column_names(&path, name, options.to_core()?).map_err(to_py_error)
}

#[pyfunction]
pub fn read_table_metadata<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    source: PySource<'py>,
    options: PyReadOptions,
) -> PyResult<TableMetadata<'py>> {
    let source = source.into_core()?;
    let options = options.to_core()?;
    let metadata = execution.run(py, |executor| read::read_metadata(executor, source, options))?;
    let columns = PyDict::new(py);
    for (name, cells) in metadata.names.words().iter().zip(metadata.columns) {
        columns.set_item(name, cells)?;
    }
    Ok((metadata.lines.into_pyarray(py), columns, metadata.skipped.count, metadata.skipped.examples))
}

/// Yields, for each block, the texts of plain files and tables and the sentences of parsed files.
#[pyclass(name = "DocumentReader", module = "compsem._core")]
pub struct PyDocumentReader {
    files: OpenFiles,
    collector: DocumentCollector,
    skipped: SkippedRecords,
}

#[pymethods]
impl PyDocumentReader {
    #[new]
    fn new(sources: Vec<PySource>, options: PyReadOptions) -> PyResult<Self> {
        let files = OpenFiles::new(sources, options, Tokenizer::default())?;
        Ok(Self { files, collector: DocumentCollector::default(), skipped: SkippedRecords::default() })
    }

    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<(Vec<String>, Vec<OwnedSentence>)>> {
        let Self { files: OpenFiles { blocks, sources, options }, collector, skipped } = self;
        let result = py.detach(|| blocks.next().map(|block| block?.visit_documents(sources, options, collector)));
        let Some(result) = result else { return Ok(None) };
        skipped.merge(result.map_err(to_py_error)?);
        Ok(Some((std::mem::take(&mut collector.texts), std::mem::take(&mut collector.sentences))))
    }

    fn get_skipped(&self) -> (u64, Vec<String>) {
        (self.skipped.count, self.skipped.examples.clone())
    }
}
