//! Counts of (word, context) pairs, where a context is a document or a dependency.

use std::ops::Range;

use super::accumulator::Accumulator;
use super::accumulator::accumulate_rows;
use super::counting_sort::Buckets;
use super::row_source::RowSource;
use super::subsample::TokenRange;
use crate::linalg::CsrMatrix;
use crate::tokenize::DOCUMENT_START;
use crate::{Executor, Result};

/// Rows that count explicit (word, context) pairs.
pub struct PairRows {
    shape: (usize, usize),
    /// The contexts of each word, for each token range.
    segments: Vec<Buckets>,
    token_count: u64,
}

impl PairRows {
    /// Counts words by document. `document_bounds` lists the first position of each document, then the corpus length.
    /// The samplers must keep gaps, so that a token's position determines its document.
    ///
    /// # Errors
    ///
    /// Returns an error if a token file is unreadable or corrupt.
    pub fn from_documents(
        executor: &Executor,
        token_ranges: &[TokenRange],
        word_count: usize,
        document_bounds: &[u64],
    ) -> Result<Self> {
        let tasks = TokenRange::split_for_threads(token_ranges, executor.thread_count());
        let segments = executor.map(tasks.into_iter(), |token_range| {
            let start = token_range.get_corpus_positions().start;
            let mut tokens = Vec::new();
            token_range.sampler.sample(token_range.range.clone(), &mut 0, &mut tokens)?;
            let mut next_document = document_bounds.partition_point(|&bound| bound <= start);
            Ok(Buckets::new(word_count, &tokens, !DOCUMENT_START, |offset| {
                while document_bounds[next_document] <= start + offset as u64 {
                    next_document += 1;
                }
                next_document as u32 - 1
            }))
        })?;
        let mut rows = Self { shape: (word_count, document_bounds.len() - 1), segments, token_count: 0 };
        rows.token_count = (0..word_count).map(|word| rows.count_events(word)).sum();
        Ok(rows)
    }

    /// Counts words by the contexts that follow them in the stream. The samplers must keep gaps.
    ///
    /// # Errors
    ///
    /// Returns an error if a token file is unreadable or corrupt.
    pub fn from_listed_contexts(
        executor: &Executor,
        token_ranges: &[TokenRange],
        shape: (usize, usize),
    ) -> Result<Self> {
        let (word_count, _) = shape;
        let tasks = TokenRange::split_for_threads(token_ranges, executor.thread_count());
        let results = executor.map(tasks.into_iter(), |token_range| {
            let mut words = Vec::new();
            let mut contexts = Vec::new();
            let token_count = token_range.for_each_listed_pair(shape, |word, context| {
                words.push(word);
                contexts.push(context);
            })?;
            Ok((Buckets::new(word_count, &words, u32::MAX, |index| contexts[index]), token_count))
        })?;
        let (segments, token_counts): (_, Vec<u64>) = results.into_iter().unzip();
        Ok(Self { shape, segments, token_count: token_counts.iter().sum() })
    }
}

impl RowSource for PairRows {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn count_tokens(&self) -> u64 {
        self.token_count
    }

    fn count_events(&self, row: usize) -> u64 {
        self.segments.iter().map(|segment| segment.get_range(row).len() as u64).sum()
    }

    fn fill_rows(&self, rows: Range<usize>, accumulator: &mut Accumulator, output: &mut CsrMatrix<i64>) -> Result<()> {
        accumulate_rows!(self, rows, accumulator, output, |row, TRACKING| {
            for segment in &self.segments {
                for &context in &segment.values[segment.get_range(row)] {
                    accumulator.add::<TRACKING>(context, 1);
                }
            }
        })
    }
}
