//! The core of compsem. It does not depend on Python.
//!
//! [`read`] encodes files as token streams, using [`tokenize`]. [`count`] builds sparse matrices from the streams,
//! and [`linalg`] weights and multiplies the matrices. [`skipgram`] trains on the same streams.

#![warn(missing_docs, clippy::missing_errors_doc)]

pub mod compare;
pub mod count;
pub mod embed;
mod error;
pub mod linalg;
mod parallel;
mod random;
pub mod read;
pub mod search;
pub mod simd;
pub mod skipgram;
pub mod tokenize;
pub mod tree;
pub mod vector_formats;

pub use encoding_rs::{Encoding, UTF_8};
pub use error::{Error, Result};
pub use parallel::{Executor, ProgressCallback};
