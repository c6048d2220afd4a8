//! The passes of the tree networks, on flat views of tensors that PyTorch allocates.

use compsem_core::Executor;
use compsem_core::tree::sweep::{Activations, CellKind, Forest, Operands, Sweep};
use numpy::{Element, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::convert::parse_choice;
use crate::error::to_py_error;

const CELL_KINDS: [(&str, CellKind); 3] =
    [("tanh", CellKind::Tanh), ("nary", CellKind::Nary), ("childsum", CellKind::ChildSum)];

/// The attributes of `compsem.neural.networks.native_sweep.SweepArguments`.
#[derive(FromPyObject)]
pub struct SweepArguments<'py> {
    cell: String,
    state_dim: usize,
    threads: usize,
    operands: [PyReadonlyArray1<'py, f32>; 5],
    forest: [PyReadonlyArray1<'py, i64>; 4],
}

impl SweepArguments<'_> {
    fn run(&self, py: Python, call: impl FnOnce(&Sweep, &Executor) -> compsem_core::Result<()> + Send) -> PyResult<()> {
        let &Self { state_dim, threads, .. } = self;
        let kind = parse_choice("cell", &self.cell, &CELL_KINDS)?;
        let operands = to_operands(borrow_slices(&self.operands)?);
        let [edges, children, row_words, word_inputs] = borrow_slices(&self.forest)?;
        let forest = Forest { edges, children, row_words, word_inputs };
        py.detach(|| call(&Sweep::new(kind, state_dim, operands, forest)?, &Executor::without_progress(threads)))
            .map_err(to_py_error)
    }
}

fn borrow_slices<'a, T: Element, const N: usize>(arrays: &'a [PyReadonlyArray1<T>; N]) -> PyResult<[&'a [T]; N]> {
    let mut slices = [&[][..]; N];
    for (slice, array) in slices.iter_mut().zip(arrays) {
        *slice = array.as_slice()?;
    }
    Ok(slices)
}

fn borrow_mutable_slices<'a, const N: usize>(
    arrays: &'a mut [PyReadwriteArray1<f32>; N],
) -> PyResult<[&'a mut [f32]; N]> {
    let mut slices = std::array::from_fn(|_| &mut [][..]);
    for (slice, array) in slices.iter_mut().zip(arrays) {
        *slice = array.as_slice_mut()?;
    }
    Ok(slices)
}

fn to_operands<T>([inputs, word_weight, word_bias, weight, bias]: [T; 5]) -> Operands<T> {
    Operands { inputs, word_weight, word_bias, weight, bias }
}

fn to_activations<T>([hidden, memory, word_gates, gates]: [T; 4]) -> Activations<T> {
    Activations { hidden, memory, word_gates, gates }
}

#[pyfunction]
pub fn run_sweep_forward(
    py: Python,
    arguments: SweepArguments,
    mut activations: [PyReadwriteArray1<f32>; 4],
) -> PyResult<()> {
    let activations = to_activations(borrow_mutable_slices(&mut activations)?);
    arguments.run(py, |sweep, executor| sweep.run_forward(executor, activations))
}

#[pyfunction]
pub fn run_sweep_backward(
    py: Python,
    arguments: SweepArguments,
    activations: [PyReadonlyArray1<f32>; 4],
    output_gradients: [PyReadonlyArray1<f32>; 2],
    mut gradients: [PyReadwriteArray1<f32>; 5],
) -> PyResult<()> {
    let activations = to_activations(borrow_slices(&activations)?);
    let output_gradients = borrow_slices(&output_gradients)?.map(|values| (!values.is_empty()).then_some(values));
    let gradients = to_operands(borrow_mutable_slices(&mut gradients)?);
    arguments.run(py, |sweep, executor| sweep.run_backward(executor, activations, output_gradients, gradients))
}

#[pyfunction]
pub fn apply_dropout(
    py: Python,
    values: PyReadonlyArray1<f32>,
    probability: f32,
    seed: u64,
    mut output: PyReadwriteArray1<f32>,
) -> PyResult<()> {
    let values = values.as_slice()?;
    let output = output.as_slice_mut()?;
    py.detach(|| compsem_core::linalg::apply_dropout(values, probability, seed, output));
    Ok(())
}
