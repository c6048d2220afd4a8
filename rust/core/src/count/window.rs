//! Counts of the words within a window of each word.

use std::array::from_fn;
use std::ops::Range;

use super::accumulator::{Accumulator, RowSums, accumulate_rows};
use super::counting_sort::Buckets;
use super::row_source::RowSource;
use super::subsample::TokenRange;
use crate::linalg::CsrMatrix;
use crate::simd::prefetch;
use crate::tokenize::DOCUMENT_START;
use crate::{Executor, Result};

/// The number of occurrences by which prefetching leads counting.
const PREFETCH_DISTANCE: usize = 24;
/// A wider window continues into adjacent cache lines, which the CPU prefetches.
const MAX_PREFETCH_REACH: usize = 8;
/// The number of distances whose additions are unrolled. It is the default window size.
const UNROLLED_DISTANCES: usize = 5;

/// The positive weight of a context at each distance, nearest first.
pub struct Window {
    /// The weights before the word.
    pub left: Vec<i64>,
    /// The weights after the word.
    pub right: Vec<i64>,
}

/// A range of retained tokens, with their positions sorted by word: eight bytes per token.
struct Segment {
    tokens: Vec<u32>,
    positions: Buckets,
}

/// Rows that count the words within a window.
pub struct WindowRows {
    word_count: usize,
    window: Window,
    segments: Vec<Segment>,
}

impl WindowRows {
    /// Indexes the tokens in `token_ranges`. Windows extend beyond the ends of the ranges, so the counts of
    /// any partition of a corpus sum to the counts of the corpus.
    ///
    /// # Errors
    ///
    /// Returns an error if a token file is unreadable or corrupt.
    pub fn new(executor: &Executor, token_ranges: &[TokenRange], word_count: usize, window: Window) -> Result<Self> {
        let margin = window.left.len().max(window.right.len());
        let segments = executor.map(
            TokenRange::split_for_threads(token_ranges, executor.thread_count()).into_iter(),
            |token_range| {
                let (tokens, local_range) = token_range.sample_with_margins(margin)?;
                let positions = Buckets::new(word_count, &tokens[local_range.clone()], !DOCUMENT_START, |position| {
                    (local_range.start + position) as u32
                });
                Ok(Segment { tokens, positions })
            },
        )?;
        Ok(Self { word_count, window, segments })
    }

    fn count_occurrences(&self, word: usize) -> u64 {
        self.segments.iter().map(|segment| segment.positions.get_range(word).len() as u64).sum()
    }

    #[inline(always)]
    fn add_row<const TRACKING: u8>(&self, word: usize, accumulator: &mut RowSums) {
        for Segment { tokens, positions } in &self.segments {
            let occurrences = positions.get_range(word);
            if !occurrences.is_empty() {
                // The positions of later rows follow those of this row, so rare words are prefetched too.
                let positions = &positions.values[occurrences.start..];
                self.window.add_occurrences::<TRACKING>(tokens, positions, occurrences.len(), accumulator.reborrow());
            }
        }
    }
}

impl Window {
    /// Adds the contexts of the first `count` of `positions`. Inlining it would spill its variables to the stack.
    #[inline(never)]
    fn add_occurrences<const TRACKING: u8>(&self, tokens: &[u32], positions: &[u32], count: usize, mut sums: RowSums) {
        let left_reach = self.left.len().min(MAX_PREFETCH_REACH);
        let right_reach = self.right.len().min(MAX_PREFETCH_REACH);
        let unrolled_weights =
            self.left.first_chunk::<UNROLLED_DISTANCES>().zip(self.right.first_chunk::<UNROLLED_DISTANCES>());
        let has_remainder = self.left.len().max(self.right.len()) > UNROLLED_DISTANCES;
        for (index, &position) in positions[..count].iter().enumerate() {
            if let Some(&upcoming) = positions.get(index + PREFETCH_DISTANCE) {
                prefetch(tokens, (upcoming as usize).wrapping_sub(left_reach));
                prefetch(tokens, upcoming as usize + right_reach);
            }
            let position = position as usize;
            if let Some((left_weights, right_weights)) = unrolled_weights
                && let Some(neighborhood) = get_unbroken_neighborhood(tokens, position)
            {
                // The loads of each side precede its additions, whose stores would delay them.
                let before = from_fn(|offset| neighborhood[UNROLLED_DISTANCES - 1 - offset] & !DOCUMENT_START);
                sums.add_all::<TRACKING, UNROLLED_DISTANCES>(before, left_weights);
                let after = from_fn(|offset| neighborhood[UNROLLED_DISTANCES + 1 + offset]);
                sums.add_all::<TRACKING, UNROLLED_DISTANCES>(after, right_weights);
                if has_remainder {
                    self.add_contexts::<TRACKING>(tokens, position, UNROLLED_DISTANCES, &mut sums);
                }
            } else {
                self.add_contexts::<TRACKING>(tokens, position, 0, &mut sums);
            }
        }
    }

    /// Adds the contexts of `position` beyond the first `skipped_count` on each side, which must be in its document.
    #[inline(always)]
    fn add_contexts<const TRACKING: u8>(
        &self,
        tokens: &[u32],
        position: usize,
        skipped_count: usize,
        sums: &mut RowSums,
    ) {
        let (before, rest) = tokens.split_at(position - skipped_count);
        let mut previous_token = rest[0];
        for (&token, &weight) in before.iter().rev().zip(&self.left[skipped_count..]) {
            if previous_token & DOCUMENT_START != 0 {
                break;
            }
            sums.add::<TRACKING>(token & !DOCUMENT_START, weight);
            previous_token = token;
        }
        for (&token, &weight) in tokens[position + skipped_count + 1..].iter().zip(&self.right[skipped_count..]) {
            if token & DOCUMENT_START != 0 {
                break;
            }
            sums.add::<TRACKING>(token, weight);
        }
    }
}

/// Returns the tokens within `UNROLLED_DISTANCES` of `position`, if all are in one document.
#[inline(always)]
fn get_unbroken_neighborhood(tokens: &[u32], position: usize) -> Option<&[u32; 2 * UNROLLED_DISTANCES + 1]> {
    let neighborhood = tokens.get(position.checked_sub(UNROLLED_DISTANCES)?..)?.first_chunk()?;
    let combined_bits = neighborhood[1..].iter().fold(0, |bits, token| bits | token);
    (combined_bits & DOCUMENT_START == 0).then_some(neighborhood)
}

impl RowSource for WindowRows {
    fn shape(&self) -> (usize, usize) {
        (self.word_count, self.word_count)
    }

    fn count_tokens(&self) -> u64 {
        (0..self.word_count).map(|word| self.count_occurrences(word)).sum()
    }

    fn count_events(&self, row: usize) -> u64 {
        self.count_occurrences(row) * (self.window.left.len() + self.window.right.len()) as u64
    }

    fn fill_rows(&self, rows: Range<usize>, accumulator: &mut Accumulator, output: &mut CsrMatrix<i64>) -> Result<()> {
        accumulate_rows!(self, rows, accumulator, output, |row, TRACKING| self.add_row::<TRACKING>(row, accumulator))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;
    use crate::count::{TokenSampler, collect_rows};
    use crate::tokenize::{TokenStream, UNMAPPED_ID};

    fn count_cells(sampler: &TokenSampler, ranges: &[Range<u64>]) -> BTreeMap<(usize, u32), i64> {
        let executor = Executor::without_progress(2);
        let mut cells = BTreeMap::new();
        for range in ranges {
            let window = Window { left: vec![3, 2, 1], right: vec![5, 4] };
            let windows =
                WindowRows::new(&executor, &[TokenRange { sampler, range: range.clone() }], 3, window).unwrap();
            let matrix = collect_rows(&executor, &windows, 0..3, usize::MAX).unwrap();
            for row in 0..3 {
                let (columns, values) = matrix.view().get_row(row);
                for (&column, value) in columns.iter().zip(values) {
                    *cells.entry((row, column)).or_default() += value;
                }
            }
        }
        cells
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        /// The runs of dropped tokens are long enough that reading a margin takes several steps.
        #[test]
        fn counts_of_partition_sum_to_total(
            runs in prop::collection::vec((0u32..4, prop::bool::weighted(0.1), 0usize..6000), 1..30),
            split_fraction in 0.0..1.0f64,
            keep_gaps: bool,
            seed: u64,
        ) {
            let mut stream = vec![DOCUMENT_START];
            for (id, starts_document, length) in runs {
                stream.push(if starts_document { id | DOCUMENT_START } else { id });
                stream.extend(std::iter::repeat_n(id, if id == 3 { length } else { length % 3 }));
            }
            let tokens = TokenStream::Memory(stream);
            let sampler = TokenSampler::new(&tokens, &[2, 0, 1, UNMAPPED_ID], &[0.5, 1.0, 1.0], 7, seed, keep_gaps);
            let end = tokens.len();
            let middle = (split_fraction * end as f64) as u64;
            let expected = count_cells(&sampler, &[0..end, end..end]);
            prop_assert_eq!(count_cells(&sampler, &[0..middle, middle..end]), expected);
        }
    }
}
