//! The policy for invalid records, and the log of those that were dropped.

use super::options::ReadOptions;
use crate::{Error, Result};

const MAX_EXAMPLES: usize = 10;

/// The invalid records that were dropped.
#[derive(Clone, Debug, Default)]
pub struct SkippedRecords {
    /// The number of records.
    pub count: u64,
    /// The error messages of the first few.
    pub examples: Vec<String>,
}

impl SkippedRecords {
    /// Logs an invalid record if `options.skip_invalid` is set, and otherwise returns an error.
    pub(super) fn skip_or_fail(&mut self, options: &ReadOptions, message: String) -> Result<()> {
        if !options.skip_invalid {
            let hint = "or drop such input with on_error=\"skip\" (--on-error skip)";
            return Err(Error::Data(format!("{message}, {hint}.")));
        }
        // The last sentence is the remedy, which is irrelevant once the record is dropped.
        let cause = message.rsplit_once(". ").map_or(message.as_str(), |(cause, _)| cause);
        self.merge(Self { count: 1, examples: vec![cause.to_owned()] });
        Ok(())
    }

    /// Appends the records of `other`.
    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.examples.extend(other.examples);
        self.examples.truncate(MAX_EXAMPLES);
    }
}
