//! Ranges of token streams, and the settings for subsampling them.

use std::ops::Range;

use compsem_core::Executor;
use compsem_core::count::{TokenRange, TokenSampler};
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::error::UsageError;
use crate::parallel::ExecutionContext;
use crate::tokenize::PyTokenStream;

/// A range of a token stream, with the vocabulary id of each lexicon id.
#[pyclass(name = "TokenRange", module = "compsem._core", frozen)]
pub struct PyTokenRange {
    tokens: Py<PyTokenStream>,
    id_map: Vec<u32>,
    offset: u64,
    range: Range<u64>,
}

#[pymethods]
impl PyTokenRange {
    #[new]
    fn new(
        tokens: Py<PyTokenStream>,
        id_map: PyReadonlyArray1<u32>,
        offset: u64,
        start: u64,
        stop: u64,
    ) -> PyResult<Self> {
        let token_count = tokens.get().0.len();
        if start > stop || stop > token_count {
            return Err(UsageError::new_err(format!(
                "start={start} and stop={stop} are not a range of {token_count} tokens"
            )));
        }
        Ok(Self { tokens, id_map: id_map.to_vec()?, offset, range: start..stop })
    }
}

/// The attributes of a Python object that specifies token ranges and how to subsample them.
#[derive(FromPyObject)]
pub struct TokenSampling<'py> {
    token_ranges: Vec<Py<PyTokenRange>>,
    keep_probabilities: PyReadonlyArray1<'py, f64>,
    pub seed: u64,
    keep_gaps: bool,
}

impl TokenSampling<'_> {
    /// Builds the samplers, and runs `call` on their ranges without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python,
        execution: &ExecutionContext,
        call: impl FnOnce(&Executor, &[TokenRange]) -> compsem_core::Result<T> + Send,
    ) -> PyResult<T> {
        let Self { seed, keep_gaps, .. } = *self;
        let keep_probabilities = self.keep_probabilities.as_slice()?;
        let inputs: Vec<_> = self.token_ranges.iter().map(Py::get).collect();
        execution.run(py, |executor| {
            let mut samplers = Vec::new();
            for PyTokenRange { tokens, id_map, offset, .. } in &inputs {
                samplers.push(TokenSampler::new(&tokens.get().0, id_map, keep_probabilities, *offset, seed, keep_gaps));
            }
            let token_ranges: Vec<_> = samplers
                .iter()
                .zip(&inputs)
                .map(|(sampler, input)| TokenRange { sampler, range: input.range.clone() })
                .collect();
            call(executor, &token_ranges)
        })
    }
}
