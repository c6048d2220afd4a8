//! Tokenizers, token streams and lexicons.

mod lexicon;

use std::path::PathBuf;
use std::sync::Arc;

use compsem_core::tokenize::{
    Language, Rules, SpanCache, Split, SubstitutionTable, TokenStream, Tokenizer, get_stop_words,
};
pub use lexicon::PyLexicon;
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString};

use crate::convert::parse_choice;
use crate::error::{DataError, UsageError, to_py_error};

/// The attributes of `compsem.Tokenizer`.
#[derive(FromPyObject)]
pub struct PyTokenizer {
    split: PyBackedStr,
    lowercase: bool,
    hyphens: PyBackedStr,
    language: Option<PyBackedStr>,
    token_rules: u8,
    substitutions: Option<Py<PySubstitutionTable>>,
}

impl PyTokenizer {
    pub fn to_core(&self) -> PyResult<Tokenizer> {
        let choices = [
            ("words", Split::Words),
            ("whitespace", Split::Whitespace),
            ("given", Split::Pretokenized),
            ("parsed", Split::Parsed),
        ];
        let split = parse_choice("split", &self.split, &choices)?;
        Ok(Tokenizer {
            split,
            lowercase: self.lowercase,
            keeps_hyphens: split == Split::Words && &*self.hyphens == "keep",
            language: self.language.as_deref().map(Language::from_code).unwrap_or_default(),
            rules: if self.token_rules == 1 { Rules::Version1 } else { Rules::Version2 },
        })
    }

    pub fn get_substitutions(&self) -> Option<Arc<SubstitutionTable>> {
        self.substitutions.as_ref().map(|table| table.get().0.clone())
    }
}

#[pyclass(name = "SubstitutionTable", module = "compsem._core", frozen)]
pub struct PySubstitutionTable(Arc<SubstitutionTable>);

#[pymethods]
impl PySubstitutionTable {
    #[new]
    fn new(phrases: Vec<PyBackedStr>, tokens: Vec<PyBackedStr>, masks_numbers: bool) -> PyResult<Self> {
        let entries = phrases.iter().zip(&tokens).map(|(phrase, token)| (&**phrase, &**token));
        Ok(Self(Arc::new(SubstitutionTable::new(entries, masks_numbers).map_err(to_py_error)?)))
    }

    fn apply<'py>(&self, py: Python<'py>, words: Vec<PyBackedStr>) -> PyResult<(Bound<'py, PyList>, Vec<usize>)> {
        let words: Vec<_> = words.iter().map(|word| &**word).collect();
        let (tokens, starts): (Vec<_>, Vec<_>) = self.0.apply(&words).into_iter().unzip();
        Ok((PyList::new(py, tokens)?, starts))
    }
}

#[pyfunction]
pub fn get_stop_list(code: &str) -> PyResult<Vec<&'static str>> {
    let words = get_stop_words(code).ok_or_else(|| UsageError::new_err(format!("There is no stop list for {code:?}.")));
    Ok(words?.to_vec())
}

#[pyfunction]
pub fn tokenize<'py>(
    py: Python<'py>,
    text: &Bound<'py, PyString>,
    tokenizer: PyTokenizer,
) -> PyResult<Bound<'py, PyList>> {
    let mut cache = SpanCache::new(tokenizer.to_core()?);
    let mut ids = Vec::new();
    with_utf8(text, None, |text| {
        py.detach(|| cache.encode_text(text.as_bytes(), 0..text.len(), &mut ids));
        Ok(())
    })?;
    let words: Vec<_> = cache.take_new_words().iter().map(|word| PyString::new(py, word)).collect();
    PyList::new(py, ids.iter().map(|&id| &words[id as usize]))
}

/// Calls `consume` with a temporary UTF-8 copy of `text`. `to_str` would cache the copy on the Python string.
pub fn with_utf8<T>(
    text: &Bound<PyString>,
    document_index: Option<u64>,
    consume: impl FnOnce(&str) -> PyResult<T>,
) -> PyResult<T> {
    let bytes = text.encode_utf8().map_err(|_| {
        let subject = document_index.map_or("The text".to_owned(), |index| format!("Document {index}"));
        DataError::new_err(format!(
            "{subject} contains a lone surrogate, which is not text. Decode it with the correct encoding."
        ))
    })?;
    // SAFETY: Python has just encoded these bytes as UTF-8.
    consume(unsafe { str::from_utf8_unchecked(bytes.as_bytes()) })
}

#[pyclass(name = "TokenStream", module = "compsem._core", frozen)]
pub struct PyTokenStream(pub TokenStream);

#[pymethods]
impl PyTokenStream {
    #[new]
    fn new(path: PathBuf, len: u64) -> Self {
        Self(TokenStream::File { path, len })
    }

    #[staticmethod]
    fn from_array(tokens: PyReadonlyArray1<u32>) -> PyResult<Self> {
        Ok(Self(TokenStream::Memory(tokens.to_vec()?)))
    }
}
