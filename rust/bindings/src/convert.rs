//! Conversions that several modules share.

use numpy::PyArray1;
use pyo3::prelude::*;

use crate::error::UsageError;

/// A one-dimensional NumPy array.
pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// Returns the value that `choices` associates with `name`, the value of `parameter`.
pub fn parse_choice<T: Copy>(parameter: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    if let Some(&(_, value)) = choices.iter().find(|(choice, _)| *choice == name) {
        return Ok(value);
    }
    let names: Vec<_> = choices.iter().map(|(choice, _)| choice).collect();
    Err(UsageError::new_err(format!("{parameter} is {name:?}, expected one of {names:?}")))
}
