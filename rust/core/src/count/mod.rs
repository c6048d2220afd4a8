//! Builds sparse count matrices, one row at a time.
//!
//! Every kind of counting is a [`RowSource`]: it adds the events of a row to a dense accumulator, which emits
//! the row in column order. Pairs are never hashed or sorted. A `RowSource` can be collected in memory or written
//! to disk as a sorted run, and the merge of runs is another `RowSource`.

mod accumulator;
mod collocations;
mod counting_sort;
mod document_cooccurrence;
mod pairs;
mod phrase_matcher;
mod phrases;
mod remap;
mod row_source;
mod sorted_run;
mod subsample;
mod window;

pub use accumulator::Accumulator;
pub use collocations::{Collocation, CollocationCriteria, count_occurrences, find_collocations};
pub use document_cooccurrence::DocumentCooccurrenceRows;
pub use pairs::PairRows;
pub use phrase_matcher::{PhraseKey, PhraseMatcher, TokenRoles, collect_phrases};
pub use phrases::{PhraseContext, PhraseRows};
pub use remap::{Addend, RemappedRows};
pub use row_source::{RowSource, collect_rows};
pub use sorted_run::{MergedRows, write_run};
pub use subsample::{TokenRange, TokenSampler};
pub use window::{Window, WindowRows};
