//! Compares the use of words between groups of documents.
//!
//! [`OccurrenceScan`] samples the contexts of some words from a token stream, [`ContextTable`] averages them into
//! usage vectors, and [`Design`] tests whether those vectors differ between the groups.

mod basis;
mod dense;
mod design;
mod interval;
mod kernel;
mod observations;
mod occurrences;
mod statistics;
mod usage;

pub use design::{Design, GroupTest, TestRequest};
pub use kernel::BLOCK_COUNT;
pub use occurrences::{OccurrenceScan, Occurrences};
pub use usage::{ContextTable, UsageVectors};
