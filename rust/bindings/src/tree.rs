//! Trees, their schedules and the shift-reduce parser.

use compsem_core::tree::{self, Capacity, PaddedSchedule, Schedule, ShiftReduceParser, Tree};
use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::convert::Array;
use crate::error::to_py_error;
use crate::parallel::ExecutionContext;

/// The attributes of `compsem.Tree`.
#[derive(FromPyObject)]
pub struct PyTree<'py> {
    words: Vec<String>,
    labels: Vec<String>,
    parents: PyReadonlyArray1<'py, i32>,
    #[pyo3(attribute("places"))]
    word_indices: PyReadonlyArray1<'py, i32>,
}

impl PyTree<'_> {
    fn into_core(self) -> PyResult<Tree> {
        let tree = Tree {
            words: self.words,
            labels: self.labels,
            parents: self.parents.to_vec()?,
            word_indices: self.word_indices.to_vec()?,
        };
        tree.validate().map_err(to_py_error)?;
        Ok(tree)
    }
}

/// The fields of a `compsem.Tree`, in order.
type TreeFields<'py> = (Vec<String>, Vec<String>, Array<'py, i32>, Array<'py, i32>);

fn to_tree_fields(py: Python, tree: Tree) -> TreeFields {
    (tree.words, tree.labels, tree.parents.into_pyarray(py), tree.word_indices.into_pyarray(py))
}

#[pyfunction]
pub fn parse_brackets<'py>(
    py: Python<'py>,
    text: &str,
    labeled: bool,
) -> (Vec<TreeFields<'py>>, Vec<(u64, &'static str)>) {
    let mut trees = Vec::new();
    let mut errors = Vec::new();
    for result in py.detach(|| tree::parse_brackets(text, labeled)) {
        match result {
            Ok(tree) => trees.push(to_tree_fields(py, tree)),
            Err(error) => errors.push((error.line, error.message)),
        }
    }
    (trees, errors)
}

#[pyfunction]
pub fn tree_from_transitions<'py>(py: Python<'py>, words: Vec<String>, transitions: &str) -> PyResult<TreeFields<'py>> {
    let tree = Tree::from_transitions(words, transitions).map_err(to_py_error)?;
    Ok(to_tree_fields(py, tree))
}

#[pyfunction]
pub fn tree_from_heads(py: Python, words: Vec<String>, heads: Vec<i32>, labels: Vec<String>) -> PyResult<TreeFields> {
    let tree = Tree::from_heads(words, heads, labels).map_err(to_py_error)?;
    Ok(to_tree_fields(py, tree))
}

#[pyfunction]
pub fn simplify_tree<'py>(py: Python<'py>, tree: PyTree, binary: bool) -> PyResult<TreeFields<'py>> {
    Ok(to_tree_fields(py, tree.into_core()?.simplify(binary)))
}

#[pyfunction]
pub fn tree_to_transitions(tree: PyTree) -> PyResult<String> {
    Ok(tree.into_core()?.to_transitions())
}

#[pyfunction]
pub fn tree_to_brackets(tree: PyTree) -> PyResult<String> {
    Ok(tree.into_core()?.to_brackets())
}

#[pyfunction]
pub fn build_schedule<'py>(
    py: Python<'py>,
    parents: PyReadonlyArray1<i32>,
    word_indices: PyReadonlyArray1<i32>,
    node_counts: Vec<usize>,
) -> PyResult<(Vec<usize>, [Array<'py, i64>; 7])> {
    let Schedule { levels, nodes, rows, words, children, parents, edges, roots } =
        Schedule::new(parents.as_slice()?, word_indices.as_slice()?, &node_counts).map_err(to_py_error)?;
    Ok((levels, [nodes, rows, words, children, parents, edges, roots].map(|array| array.into_pyarray(py))))
}

/// The attributes of `compsem.neural.capture.capacity.Capacity` that determine a schedule.
#[derive(FromPyObject)]
pub struct PyCapacity {
    leaf_count: usize,
    step_row_counts: Vec<usize>,
    step_edge_counts: Vec<usize>,
    arity: Option<usize>,
    step_multiple: usize,
}

impl PyCapacity {
    fn into_core(self) -> Capacity {
        let Self { leaf_count, step_row_counts, step_edge_counts, arity, step_multiple } = self;
        Capacity { leaf_count, step_row_counts, step_edge_counts, arity, step_multiple }
    }
}

#[pyfunction]
pub fn pad_schedule<'py>(
    py: Python<'py>,
    capacity: PyCapacity,
    leaf_count: usize,
    children: PyReadonlyArray1<i64>,
    edges: PyReadonlyArray1<i64>,
) -> PyResult<Option<(usize, [Array<'py, i64>; 4])>> {
    let schedule =
        capacity.into_core().pad(leaf_count, children.as_slice()?, edges.as_slice()?).map_err(to_py_error)?;
    Ok(schedule.map(|PaddedSchedule { step_count, rows, children, step_parents, inner_parents }| {
        (step_count, [rows, children, step_parents, inner_parents].map(|array| array.into_pyarray(py)))
    }))
}

#[pyfunction]
pub fn train_transitions<'py>(
    py: Python<'py>,
    execution: ExecutionContext,
    examples: Vec<(Vec<String>, String)>,
    epochs: usize,
    seed: u64,
) -> PyResult<Array<'py, f32>> {
    let parser = execution.run(py, |executor| ShiftReduceParser::train(executor, &examples, epochs, seed))?;
    Ok(parser.into_weights().into_pyarray(py))
}

#[pyfunction]
pub fn predict_transitions(
    py: Python,
    execution: ExecutionContext,
    weights: PyReadonlyArray1<f32>,
    sentences: Vec<Vec<String>>,
) -> PyResult<Vec<String>> {
    let parser = ShiftReduceParser::from_weights(weights.as_slice()?).map_err(to_py_error)?;
    execution.run(py, |executor| executor.map(sentences.iter(), |words| Ok(parser.predict_transitions(words))))
}
