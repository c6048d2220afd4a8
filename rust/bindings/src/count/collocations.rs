//! Finds collocations in a token stream.

use compsem_core::count::{self, Collocation, CollocationCriteria};
use compsem_core::tokenize::UNMAPPED_ID;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::parallel::ExecutionContext;
use crate::tokenize::{PyLexicon, PyTokenStream};

/// The attributes of a Python object that has the conditions for a pair.
#[derive(FromPyObject)]
pub struct PyCriteria<'py> {
    min_count: u64,
    threshold: f64,
    connectors: Bound<'py, PyLexicon>,
    excluded: Bound<'py, PyLexicon>,
}

#[pyfunction]
pub fn find_collocations<'a>(
    py: Python,
    execution: ExecutionContext,
    tokens: &PyTokenStream,
    lexicon: &'a PyLexicon,
    criteria: PyCriteria,
    max_bytes: usize,
) -> PyResult<Vec<(Vec<&'a str>, u64, f64)>> {
    let PyCriteria { min_count, threshold, connectors, excluded } = criteria;
    let connectors = &connectors.borrow().0;
    let excluded = &excluded.borrow().0;
    let criteria = CollocationCriteria { min_count, threshold, connectors, excluded };
    let collocations = execution
        .run(py, |executor| count::find_collocations(executor, &tokens.0, &lexicon.0, &criteria, max_bytes))?;
    let to_tuple = |Collocation { ids, count, score }| {
        (ids.iter().map(|&id| lexicon.0.words().get(id as usize)).collect(), count, score)
    };
    Ok(collocations.into_iter().map(to_tuple).collect())
}

#[pyfunction]
pub fn count_occurrences(
    py: Python,
    execution: ExecutionContext,
    tokens: &PyTokenStream,
    lexicon: &PyLexicon,
    phrases: Vec<PyBackedStr>,
) -> PyResult<Vec<u64>> {
    let encode = |phrase: &str| phrase.split(' ').map(|word| lexicon.0.get_id(word).unwrap_or(UNMAPPED_ID)).collect();
    let phrases: Vec<_> = phrases.iter().map(|phrase| encode(phrase)).collect();
    execution.run(py, |executor| count::count_occurrences(executor, &tokens.0, &lexicon.0, &phrases))
}
