//! Sources of count rows.

pub mod collocations;
pub mod phrases;
pub mod row_source;
pub mod subsample;
