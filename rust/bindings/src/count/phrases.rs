//! Finds phrases and counts their contexts.

use compsem_core::count::{self, PhraseContext, PhraseMatcher, PhraseRows, TokenRoles, Window};
use compsem_core::tokenize::Trie;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

use super::row_source::PyRowSource;
use super::subsample::TokenSampling;
use crate::convert::Array;
use crate::parallel::ExecutionContext;
use crate::tokenize::PyLexicon;

#[pyfunction]
pub fn collect_phrases<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    sampling: TokenSampling,
    lexicon: &PyLexicon,
    min_count: u64,
) -> PyResult<(Array<'py, u32>, Array<'py, i64>)> {
    let roles = TokenRoles::new(&lexicon.0);
    let phrases =
        sampling.run(py, &execution, |executor, ranges| count::collect_phrases(executor, ranges, &roles, min_count))?;
    let (keys, counts): (Vec<_>, Vec<_>) = phrases.into_iter().map(|(key, count)| (key, count as i64)).unzip();
    Ok((keys.into_flattened().into_pyarray(py), counts.into_pyarray(py)))
}

/// The attributes of a Python object that specifies phrases and their contexts.
#[derive(FromPyObject)]
pub struct PhraseQuery<'py> {
    /// The lexicon ids of adjacent phrases, or the concatenated keys of marked phrases if `lengths` is `None`.
    ids: PyReadonlyArray1<'py, u32>,
    lengths: Option<PyReadonlyArray1<'py, i64>>,
    window: Option<(Vec<i64>, Vec<i64>)>,
    keep_gaps: bool,
    sample_count: usize,
}

#[pyfunction]
pub fn count_phrase_contexts<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    sampling: TokenSampling,
    lexicon: &PyLexicon,
    query: PhraseQuery,
    column_count: usize,
) -> PyResult<(PyRowSource, Array<'py, i64>)> {
    let PhraseQuery { ids, lengths, window, keep_gaps, sample_count } = query;
    let mut ids = ids.as_slice()?;
    let lengths = lengths.as_ref().map(|lengths| lengths.as_slice()).transpose()?;
    let context = match window {
        Some((left, right)) => PhraseContext::Window { window: Window { left, right }, keep_gaps },
        None => PhraseContext::Listed,
    };
    let source = sampling.run(py, &execution, |executor, ranges| {
        let (matcher, phrase_count) = match lengths {
            Some(lengths) => {
                let sequences = lengths.iter().map_while(|&length| ids.split_off(..length as usize));
                (PhraseMatcher::Adjacent(Trie::new(sequences, lexicon.0.counts.len())?), lengths.len())
            }
            None => {
                let (keys, _) = ids.as_chunks();
                (PhraseMatcher::from_keys(TokenRoles::new(&lexicon.0), keys), keys.len())
            }
        };
        PhraseRows::new(executor, ranges, &matcher, (phrase_count, column_count), context, sample_count)
    })?;
    let frequencies: Vec<_> = source.frequencies.iter().map(|&count| count as i64).collect();
    Ok((PyRowSource::new(source), frequencies.into_pyarray(py)))
}

#[pyfunction]
pub fn encode_phrases<'py>(lexicon: &PyLexicon, phrases: &Bound<'py, PyList>) -> (Array<'py, i64>, Array<'py, i64>) {
    let mut ids = Vec::with_capacity(2 * phrases.len());
    let mut lengths = Vec::with_capacity(phrases.len());
    for phrase in phrases {
        let start = ids.len();
        let mut push_word = |word: &str| {
            ids.push(i64::from(lexicon.0.get_id(word)?));
            Some(())
        };
        let mut push_object = |word: &Bound<PyAny>| push_word(word.cast::<PyString>().ok()?.to_str().ok()?);
        let outcome = if let Ok(words) = phrase.cast::<PyTuple>() {
            words.iter_borrowed().try_for_each(|word| push_object(&word))
        } else if let Ok(words) = phrase.cast::<PyList>() {
            words.iter().try_for_each(|word| push_object(&word))
        } else {
            let text = phrase.cast::<PyString>().ok().and_then(|text| text.to_str().ok());
            text.and_then(|text| text.split(' ').try_for_each(push_word))
        };
        if outcome.is_none() {
            ids.truncate(start);
        }
        lengths.push((ids.len() - start) as i64);
    }
    (ids.into_pyarray(phrases.py()), lengths.into_pyarray(phrases.py()))
}
