//! Converts core errors to Python exceptions.

use compsem_core::Error;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError};
use pyo3::prelude::*;

pyo3::import_exception!(compsem.errors, DataError);
pyo3::import_exception!(compsem.errors, UsageError);
pyo3::import_exception!(compsem.errors, MemoryBudgetError);
pyo3::import_exception!(compsem.errors, TokenLimitExceeded);
pyo3::import_exception!(compsem.errors, LexiconLimitExceeded);

pub fn to_py_error(error: Error) -> PyErr {
    match error {
        Error::Data(message) => DataError::new_err(message),
        Error::Usage(message) => UsageError::new_err(message),
        Error::MemoryLimitExceeded(message) => MemoryBudgetError::new_err(message),
        Error::TokenLimitExceeded => TokenLimitExceeded::new_err(()),
        Error::LexiconLimitExceeded { word_count, byte_count } => {
            LexiconLimitExceeded::new_err((word_count, byte_count))
        }
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Io { path, source } => Python::attach(|py| {
            let cause = match source.raw_os_error() {
                Some(code) if cfg!(unix) => {
                    let description = py.import("os")?.call_method1("strerror", (code,))?;
                    PyOSError::new_err((code, description.unbind()))
                }
                _ => source.into(),
            };
            let errors = py.import("compsem.errors")?;
            Ok(PyErr::from_value(errors.call_method1("make_file_error", (path, cause.into_value(py)))?))
        })
        .unwrap_or_else(|conversion_error: PyErr| conversion_error),
    }
}
