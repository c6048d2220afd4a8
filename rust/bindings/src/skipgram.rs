//! Skip-gram training on tables that NumPy owns.

use compsem_core::skipgram::{Epoch, SharedTable};
use numpy::{PyReadonlyArray1, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::count::subsample::TokenSampling;
use crate::parallel::ExecutionContext;

/// The attributes of a Python object with the settings of one epoch.
#[derive(FromPyObject)]
pub struct PyEpoch<'py> {
    noise_weights: PyReadonlyArray1<'py, f64>,
    negatives: usize,
    window: Option<usize>,
    learning_rates: (f32, f32),
    deterministic: bool,
}

/// Returns the summed loss, the number of pairs in that sum, and the number of tokens after subsampling.
#[pyfunction]
pub fn train_epoch(
    py: Python,
    execution: ExecutionContext,
    sampling: TokenSampling,
    epoch: PyEpoch,
    mut inputs: PyReadwriteArray2<f32>,
    mut outputs: PyReadwriteArray2<f32>,
) -> PyResult<(f64, u64, u64)> {
    let input_stride = inputs.shape()[1];
    let output_stride = outputs.shape()[1];
    let epoch = Epoch {
        inputs: SharedTable::new(inputs.as_slice_mut()?, input_stride),
        outputs: SharedTable::new(outputs.as_slice_mut()?, output_stride),
        noise_weights: epoch.noise_weights.as_slice()?,
        negatives: epoch.negatives,
        window: epoch.window,
        learning_rates: epoch.learning_rates,
        seed: sampling.seed,
        deterministic: epoch.deterministic,
    };
    let totals = sampling.run(py, &execution, |executor, ranges| epoch.run(executor, ranges))?;
    Ok((totals.loss, totals.pair_count, totals.token_count))
}
