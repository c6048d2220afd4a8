//! The word table that backs `Vocab`.

use compsem_core::tokenize::{CONTEXT_PREFIX, Lexicon, StringArena, UNMAPPED_ID};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;

use crate::convert::Array;
use crate::error::{DataError, to_py_error};
use crate::parallel::ExecutionContext;

#[pyclass(name = "Lexicon", module = "compsem._core")]
pub struct PyLexicon(pub Lexicon);

fn build_lexicon<'a>(words: impl ExactSizeIterator<Item = &'a str>, counts: &[i64]) -> PyResult<PyLexicon> {
    if words.len() != counts.len() {
        return Err(DataError::new_err(format!("there are {} frequencies for {} words", counts.len(), words.len())));
    }
    if let Some(count) = counts.iter().find(|&&count| count < 0) {
        return Err(DataError::new_err(format!("frequencies must not be negative, got {count}")));
    }
    let mut lexicon = Lexicon::default();
    for (index, (word, &count)) in words.zip(counts).enumerate() {
        lexicon.add_count(word, count as u64);
        if lexicon.counts.len() == index {
            return Err(DataError::new_err(format!("{word:?} is listed twice. List each word once.")));
        }
    }
    Ok(PyLexicon(lexicon))
}

#[pymethods]
impl PyLexicon {
    #[new]
    fn new(words: Vec<PyBackedStr>, counts: PyReadonlyArray1<i64>) -> PyResult<Self> {
        build_lexicon(words.iter().map(|word| &**word), counts.as_slice()?)
    }

    #[staticmethod]
    fn from_arrays(
        bytes: PyReadonlyArray1<u8>,
        ends: PyReadonlyArray1<i64>,
        counts: PyReadonlyArray1<i64>,
    ) -> PyResult<Self> {
        let words = StringArena::from_arrays(bytes.as_slice()?, ends.as_slice()?).map_err(to_py_error)?;
        build_lexicon(words.iter(), counts.as_slice()?)
    }

    fn get_word_arrays<'py>(&self, py: Python<'py>) -> (Array<'py, u8>, Array<'py, i64>) {
        let (bytes, ends) = self.0.words().to_arrays();
        (bytes.into_pyarray(py), ends.into_pyarray(py))
    }

    fn get_counts<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        PyArray1::from_iter(py, self.0.counts.iter().map(|&count| count as i64))
    }

    fn __len__(&self) -> usize {
        self.0.counts.len()
    }

    fn estimate_bytes(&self) -> usize {
        self.0.estimate_bytes()
    }

    fn get_words(&self) -> Vec<&str> {
        self.0.words().iter().collect()
    }

    fn get_word(&self, id: usize) -> PyResult<&str> {
        if id >= self.0.counts.len() {
            return Err(PyIndexError::new_err(id));
        }
        Ok(self.0.words().get(id))
    }

    /// Returns `None` for an unknown word, which includes any string that is not valid Unicode.
    fn get_id(&self, word: &Bound<PyString>) -> Option<u32> {
        self.0.get_id(word.to_str().ok()?)
    }

    fn map_ids<'py>(
        &self,
        py: Python<'py>,
        execution: ExecutionContext,
        target: &Self,
        contexts: bool,
    ) -> PyResult<Array<'py, u32>> {
        let prefix = contexts.then_some(CONTEXT_PREFIX);
        let default_id = if contexts { target.0.counts.len() as u32 } else { UNMAPPED_ID };
        let id_map = execution.run(py, |executor| self.0.map_ids(executor, &target.0, prefix, default_id))?;
        Ok(id_map.into_pyarray(py))
    }

    fn split_words_and_contexts(&self) -> (Self, Self) {
        let is_context = |id: &u32| self.0.words().get(*id as usize).starts_with(CONTEXT_PREFIX);
        let ids = 0..self.0.counts.len() as u32;
        let words = self.0.select_subset(ids.clone().filter(|id| !is_context(id)), 0);
        let contexts = self.0.select_subset(ids.filter(is_context), CONTEXT_PREFIX.len_utf8());
        (Self(words), Self(contexts))
    }

    fn merge(&mut self, py: Python, other: &Self) {
        py.detach(|| {
            for (word, count) in other.0.iter() {
                self.0.add_count(word, count);
            }
        });
    }

    fn select_frequent(
        &self,
        py: Python,
        execution: ExecutionContext,
        min_count: u64,
        max_size: usize,
        excluded: &Self,
    ) -> PyResult<Self> {
        let is_allowed =
            |&id: &u32| excluded.0.counts.is_empty() || excluded.0.get_id(self.0.words().get(id as usize)).is_none();
        execution.run(py, |executor| {
            let ranked_ids = self.0.rank_by_count(executor, min_count)?;
            Ok(Self(self.0.select_subset(ranked_ids.into_iter().filter(is_allowed).take(max_size), 0)))
        })
    }

    fn with_counts_from(&self, source: &Self) -> Self {
        let get_count = |word| source.0.get_id(word).map_or(0, |id| source.0.counts[id as usize]);
        let mut lexicon = self.0.select_subset(0..self.0.counts.len() as u32, 0);
        lexicon.counts = self.0.words().iter().map(get_count).collect();
        Self(lexicon)
    }
}
