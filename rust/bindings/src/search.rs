//! Ranks words and passages by cosine.

use compsem_core::search::{Objective, PassageSearch, QuantizedIndex, TopKSearch};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::convert::{Array, parse_choice};
use crate::parallel::ExecutionContext;

#[pyfunction]
pub fn find_top_k<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    cosines: PyReadonlyArray2<f32>,
    queries: PyReadonlyArray2<i64>,
    excluded: PyReadonlyArray2<i64>,
    objective: &str,
    k: usize,
) -> PyResult<(Array<'py, i64>, Array<'py, f32>)> {
    let objectives = [("cosine", Objective::Cosine), ("add", Objective::Add), ("mul", Objective::Multiply)];
    let search = TopKSearch {
        cosines: cosines.as_slice()?,
        word_count: cosines.shape()[1],
        queries: queries.as_slice()?.as_chunks().0,
        excluded: excluded.as_slice()?.as_chunks().0,
        objective: parse_choice("objective", objective, &objectives)?,
        k,
    };
    let (words, scores) = execution.run(py, |executor| search.run(executor))?;
    Ok((words.into_pyarray(py), scores.into_pyarray(py)))
}

#[pyclass(name = "QuantizedIndex", module = "compsem._core", frozen)]
pub struct PyQuantizedIndex(QuantizedIndex);

#[pymethods]
impl PyQuantizedIndex {
    #[new]
    fn new(
        py: Python,
        execution: ExecutionContext,
        vectors: PyReadonlyArray2<f32>,
        norms: PyReadonlyArray1<f32>,
    ) -> PyResult<Self> {
        let vectors = vectors.as_slice()?;
        let norms = norms.as_slice()?;
        execution.run(py, |executor| QuantizedIndex::new(executor, vectors, norms)).map(Self)
    }

    fn find_candidates<'py>(
        &self,
        py: Python<'py>,
        execution: ExecutionContext,
        unit_vector: PyReadonlyArray1<f32>,
        k: usize,
        limit: usize,
    ) -> PyResult<Array<'py, i64>> {
        let unit_vector = unit_vector.as_slice()?;
        let candidates = execution.run(py, |executor| self.0.find_candidates(executor, unit_vector, k, limit))?;
        Ok(candidates.into_pyarray(py))
    }
}

#[pyfunction]
pub fn score_passages<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    codes: PyReadonlyArray2<i8>,
    dense_scales: PyReadonlyArray1<f32>,
    lexical_scales: PyReadonlyArray1<f32>,
    unit_query: PyReadonlyArray1<f32>,
    postings: Vec<(PyReadonlyArray1<u32>, f32)>,
) -> PyResult<Array<'py, f32>> {
    let mut borrowed = Vec::new();
    for (passages, weight) in &postings {
        borrowed.push((passages.as_slice()?, *weight));
    }
    let search = PassageSearch {
        codes: codes.as_slice()?,
        dense_scales: dense_scales.as_slice()?,
        lexical_scales: lexical_scales.as_slice()?,
        unit_query: unit_query.as_slice()?,
        postings: borrowed,
    };
    Ok(execution.run(py, |executor| search.run(executor))?.into_pyarray(py))
}
