//! Runs a core call without the GIL, with progress reporting and Ctrl-C handling.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use compsem_core::Executor;
use pyo3::prelude::*;

use crate::error::to_py_error;

/// The attributes of `compsem.runtime.execution.ExecutionContext`.
#[derive(FromPyObject)]
pub struct ExecutionContext {
    pub threads: usize,
    progress: Py<PyAny>,
}

impl ExecutionContext {
    pub fn run<T: Send>(
        &self,
        py: Python,
        call: impl FnOnce(&Executor) -> compsem_core::Result<T> + Send,
    ) -> PyResult<T> {
        let reported = AtomicU64::new(0);
        let report_progress = |py: Python, completed: u64| {
            py.check_signals()?;
            let increment = completed - reported.swap(completed, Relaxed);
            self.progress.call_method1(py, "advance", (increment,))
        };
        let callback_error = Mutex::new(None);
        let on_progress = |completed| {
            let Some(error) = Python::attach(|py| report_progress(py, completed).err()) else { return true };
            *callback_error.lock().expect("no holder of the lock panics") = Some(error);
            false
        };
        let executor = Executor::new(self.threads, &on_progress);
        let result = py.detach(|| call(&executor));
        if let Some(error) = callback_error.lock().expect("no holder of the lock panics").take() {
            return Err(error);
        }
        report_progress(py, executor.completed())?;
        result.map_err(to_py_error)
    }
}
