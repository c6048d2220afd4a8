//! The instruction set in use.

use pyo3::prelude::*;

#[pyfunction]
pub fn get_instruction_set() -> &'static str {
    compsem_core::simd::get_instruction_set()
}
