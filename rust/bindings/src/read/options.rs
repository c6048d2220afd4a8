//! The Python objects that specify which files to read and how.

use std::path::PathBuf;
use std::sync::Arc;

use compsem_core::Encoding;
use compsem_core::read::{
    self, BlockReader, DocumentUnit, Format, MarkupDialect, MarkupLayout, ReadOptions, Source, TermOptions,
};
use compsem_core::tokenize::Tokenizer;
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::convert::parse_choice;
use crate::error::UsageError;

/// The attributes of a Python object that describes one file of a corpus.
#[derive(FromPyObject)]
pub struct PySource<'py> {
    path: PathBuf,
    name: String,
    format: String,
    unit: String,
    text_column: String,
    selected_lines: Option<PyReadonlyArray1<'py, u64>>,
    record_element: String,
    detects_format: bool,
    is_extracted: bool,
}

impl PySource<'_> {
    pub fn into_core(self) -> PyResult<Source> {
        let units = [
            ("automatic", DocumentUnit::Automatic),
            ("line", DocumentUnit::Line),
            ("sentence", DocumentUnit::Line),
            ("paragraph", DocumentUnit::Paragraph),
            ("document", DocumentUnit::Document),
            ("file", DocumentUnit::File),
        ];
        let unit = parse_choice("unit", &self.unit, &units)?;
        let build_markup = |dialect| {
            let convert_name = |name: &String| Some(name.clone()).filter(|name| !name.is_empty());
            let record_element = convert_name(&self.record_element);
            Format::Markup(
                dialect,
                MarkupLayout { unit, record_element, text_element: convert_name(&self.text_column) },
            )
        };
        let format = match self.format.as_str() {
            "csv" => Format::Csv(self.text_column),
            "jsonl" => Format::Json(self.text_column),
            "conllu" => Format::Conllu(unit),
            "xml" => build_markup(Some(MarkupDialect::Xml)),
            "html" => build_markup(Some(MarkupDialect::Html)),
            "markup" => build_markup(None),
            _ => Format::Text(unit),
        };
        let selected_lines = self.selected_lines.map(|lines| lines.to_vec()).transpose()?;
        let Self { path, name, detects_format, is_extracted, .. } = self;
        Ok(Source { path, name, format, selected_lines, detects_format, is_extracted })
    }
}

/// The attributes of a Python object with the settings that apply to every file of a corpus.
#[derive(FromPyObject)]
pub struct PyReadOptions {
    encoding: String,
    skip_invalid: bool,
    quoting: bool,
    lemmas: bool,
    tags: bool,
    dependencies: bool,
    inverse: bool,
    collapse: bool,
    phrase_mask: u16,
    max_window_bytes: Option<usize>,
}

impl PyReadOptions {
    pub fn to_core(&self) -> PyResult<ReadOptions> {
        let Self { skip_invalid, quoting, lemmas, tags, dependencies, inverse, collapse, phrase_mask, .. } = *self;
        let terms = TermOptions { lemmas, tags, dependencies, inverse, collapse, phrase_mask };
        let max_window_bytes = self.max_window_bytes.unwrap_or(usize::MAX);
        Ok(ReadOptions { encoding: parse_encoding(&self.encoding)?, skip_invalid, quoting, terms, max_window_bytes })
    }
}

pub fn parse_encoding(label: &str) -> PyResult<&'static Encoding> {
    read::find_encoding(label).ok_or_else(|| UsageError::new_err(format!("unknown encoding {label:?}")))
}

/// The state of reading a list of files.
pub struct OpenFiles {
    pub blocks: BlockReader,
    pub sources: Arc<[Source]>,
    pub options: ReadOptions,
}

impl OpenFiles {
    pub fn new(sources: Vec<PySource>, options: PyReadOptions, tokenizer: Tokenizer) -> PyResult<Self> {
        let sources = sources.into_iter().map(PySource::into_core).collect::<PyResult<Arc<[_]>>>()?;
        let options = options.to_core()?;
        Ok(Self { blocks: BlockReader::new(sources.clone(), options, tokenizer), sources, options })
    }
}
