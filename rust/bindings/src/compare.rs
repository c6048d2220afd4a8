//! The sampling, embedding and testing of words in a group comparison.

use compsem_core::compare::{ContextTable, Design, OccurrenceScan, TestRequest};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::convert::Array;
use crate::parallel::ExecutionContext;
use crate::tokenize::PyTokenStream;

/// The attributes of a Python object with the settings of one scan.
#[derive(FromPyObject)]
pub struct PyOccurrenceScan<'py> {
    tokens: Bound<'py, PyTokenStream>,
    document_offsets: PyReadonlyArray1<'py, i64>,
    document_groups: PyReadonlyArray1<'py, i64>,
    context_rows: PyReadonlyArray1<'py, u32>,
    padding_row: u32,
    window: usize,
    seed: u64,
}

/// Returns the documents and the flattened contexts of each slot.
#[pyfunction]
pub fn sample_occurrences<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    scan: PyOccurrenceScan,
    slots: PyReadonlyArray1<u32>,
    keep_probabilities: PyReadonlyArray2<f64>,
    capacities: Vec<usize>,
) -> PyResult<Vec<(Array<'py, u32>, Array<'py, u32>)>> {
    let scan = OccurrenceScan {
        tokens: &scan.tokens.get().0,
        document_offsets: scan.document_offsets.as_slice()?,
        document_groups: scan.document_groups.as_slice()?,
        context_rows: scan.context_rows.as_slice()?,
        padding_row: scan.padding_row,
        window: scan.window,
        slots: slots.as_slice()?,
        keep_probabilities: keep_probabilities.as_slice()?,
        group_count: keep_probabilities.shape()[1],
        seed: scan.seed,
    };
    let occurrences = execution.run(py, |executor| scan.run(executor, &capacities))?;
    Ok(occurrences.into_iter().map(|slot| (slot.documents.into_pyarray(py), slot.contexts.into_pyarray(py))).collect())
}

type PyUsageVectors<'py> = (Array<'py, u32>, Array<'py, u32>, Array<'py, f32>);

/// Returns the cells, the counts and the flattened usage vectors for each pair of cells and contexts.
#[pyfunction]
pub fn embed_occurrences<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    context_vectors: PyReadonlyArray2<f32>,
    occurrences: Vec<(PyReadonlyArray1<u32>, PyReadonlyArray2<u32>)>,
) -> PyResult<Vec<PyUsageVectors<'py>>> {
    let dim = context_vectors.shape()[1];
    let vectors = context_vectors.as_slice()?;
    let tasks = occurrences.iter().map(|(cells, contexts)| Ok((cells.as_slice()?, contexts.as_slice()?)));
    let tasks = tasks.collect::<PyResult<Vec<_>>>()?;
    let usages = execution.run(py, |executor| {
        let table = ContextTable::new(vectors, dim)?;
        executor.map(tasks.into_iter(), |(cells, contexts)| table.embed_occurrences(cells, contexts))
    })?;
    let to_python = |usage: compsem_core::compare::UsageVectors| {
        (usage.cells.into_pyarray(py), usage.counts.into_pyarray(py), usage.vectors.into_pyarray(py))
    };
    Ok(usages.into_iter().map(to_python).collect())
}

/// The attributes of `compsem.analysis.comparison.design.Design`.
#[derive(FromPyObject)]
pub struct PyDesign<'py> {
    cell_groups: PyReadonlyArray1<'py, i64>,
    cell_units: PyReadonlyArray1<'py, i64>,
    cell_blocks: PyReadonlyArray1<'py, i64>,
    controls: PyReadonlyArray2<'py, f32>,
    required_control_count: usize,
    group_count: usize,
}

/// The attributes of `compsem.analysis.comparison.design.Hypothesis`.
#[derive(FromPyObject)]
pub struct PyHypothesis<'py> {
    usage: (PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, u32>, PyReadonlyArray2<'py, f32>),
    keep_probabilities: PyReadonlyArray1<'py, f64>,
    background: PyReadonlyArray2<'py, f32>,
    min_score: f64,
    background_tolerance: f64,
    with_deviations: bool,
}

impl PyHypothesis<'_> {
    fn to_core(&self) -> PyResult<TestRequest<'_>> {
        let (cells, counts, vectors) = &self.usage;
        Ok(TestRequest {
            cells: cells.as_slice()?,
            counts: counts.as_slice()?,
            vectors: vectors.as_slice()?,
            keep_probabilities: self.keep_probabilities.as_slice()?,
            background: self.background.as_slice()?,
            min_score: self.min_score,
            background_tolerance: self.background_tolerance,
            with_deviations: self.with_deviations,
        })
    }
}

/// The score, low, high, background score and statistic, then the flattened means and deviations.
type PyGroupTest<'py> = (f64, f64, f64, f64, f32, Array<'py, f32>, Array<'py, f32>);

/// Returns the result of each hypothesis, and the largest statistic of any of them under each sign flip.
#[pyfunction]
pub fn test_groups<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    design: PyDesign,
    hypotheses: Vec<PyHypothesis>,
    flip_count: usize,
    seed: u64,
) -> PyResult<(Vec<Option<PyGroupTest<'py>>>, Array<'py, f32>)> {
    let design = Design {
        cell_groups: design.cell_groups.as_slice()?,
        cell_units: design.cell_units.as_slice()?,
        cell_blocks: design.cell_blocks.as_slice()?,
        controls: design.controls.as_slice()?,
        required_control_count: design.required_control_count,
        group_count: design.group_count,
        flip_count,
        seed,
    };
    let requests = hypotheses.iter().map(PyHypothesis::to_core).collect::<PyResult<Vec<_>>>()?;
    let mut tests = Vec::new();
    let mut maxima = vec![f32::NEG_INFINITY; flip_count];
    execution.run(py, |executor| {
        executor.map_to_sink(
            requests.iter(),
            |request| design.test_groups(request),
            |mut test| {
                let null_statistics = test.as_mut().map(|test| std::mem::take(&mut test.null_statistics));
                for (maximum, statistic) in maxima.iter_mut().zip(null_statistics.unwrap_or_default()) {
                    *maximum = maximum.max(statistic);
                }
                tests.push(test);
                Ok(())
            },
        )
    })?;
    let to_python = |test: compsem_core::compare::GroupTest| {
        let (low, high) = test.interval;
        let means = test.means.into_pyarray(py);
        (test.score, low, high, test.background_score, test.statistic, means, test.deviations.into_pyarray(py))
    };
    Ok((tests.into_iter().map(|test| test.map(to_python)).collect(), maxima.into_pyarray(py)))
}
