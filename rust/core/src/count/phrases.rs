//! Counts of the contexts of phrases.

use std::ops::Range;

use super::accumulator::{Accumulator, RowSums, accumulate_rows};
use super::counting_sort::Buckets;
use super::phrase_matcher::{PhraseMatcher, add_margins, split_for_matching};
use super::row_source::RowSource;
use super::subsample::TokenRange;
use super::window::Window;
use crate::linalg::CsrMatrix;
use crate::simd::prefetch;
use crate::tokenize::DOCUMENT_START;
use crate::{Executor, Result};

/// An occurrence is packed as its start position in a segment, followed by its length in this many low bits.
const LENGTH_BITS: u32 = 9;
const MAX_LENGTH: usize = (1 << LENGTH_BITS) - 1;
const DOCUMENT_BREAK: u32 = u32::MAX;

/// The location of a phrase's contexts in the token stream.
pub enum PhraseContext {
    /// Before its first word and after its last word.
    Window {
        /// The weight at each distance.
        window: Window,
        /// Whether dropped words keep their positions.
        keep_gaps: bool,
    },
    /// Listed after its marker.
    Listed,
}

struct Segment {
    /// The retained contexts, with a `DOCUMENT_BREAK` between documents.
    tokens: Vec<u32>,
    occurrences: Buckets,
}

/// Rows that count the contexts of phrases.
pub struct PhraseRows {
    column_count: usize,
    context: PhraseContext,
    /// If nonzero, each phrase has this many rows, for single occurrences that are evenly spaced in the corpus.
    sample_count: usize,
    segments: Vec<Segment>,
    /// The number of occurrences of each phrase.
    pub frequencies: Vec<u64>,
}

impl PhraseRows {
    /// Indexes the occurrences of phrases. The samplers must keep gaps and map tokens to context ids.
    ///
    /// # Errors
    ///
    /// Returns an error if a token file is unreadable or corrupt.
    pub fn new(
        executor: &Executor,
        token_ranges: &[TokenRange],
        matcher: &PhraseMatcher,
        shape: (usize, usize),
        context: PhraseContext,
        sample_count: usize,
    ) -> Result<Self> {
        let (phrase_count, column_count) = shape;
        let tasks = split_for_matching(token_ranges).into_iter();
        let segments = executor.map(tasks, |token_range| Segment::new(&token_range, matcher, shape, &context))?;
        let mut frequencies = vec![0; phrase_count];
        for segment in &segments {
            for (phrase, frequency) in frequencies.iter_mut().enumerate() {
                *frequency += segment.occurrences.get_range(phrase).len() as u64;
            }
        }
        Ok(Self { column_count, context, sample_count, segments, frequencies })
    }

    /// Returns the occurrence that a sample row represents.
    fn find_sample(&self, row: usize) -> Option<(&Segment, u32)> {
        let phrase = row / self.sample_count;
        let sample_index = row % self.sample_count;
        let mut offset = sample_index * (self.frequencies[phrase] as usize).max(self.sample_count) / self.sample_count;
        for segment in &self.segments {
            let occurrences = &segment.occurrences.values[segment.occurrences.get_range(phrase)];
            if let Some(&packed) = occurrences.get(offset) {
                return Some((segment, packed));
            }
            offset -= occurrences.len();
        }
        None
    }

    #[inline(always)]
    fn add_occurrence<const TRACKING: u8>(&self, tokens: &[u32], packed: u32, accumulator: &mut RowSums) {
        let (before, rest) = tokens.split_at((packed >> LENGTH_BITS) as usize);
        let (inside, after) = rest.split_at(packed as usize & MAX_LENGTH);
        let PhraseContext::Window { window, .. } = &self.context else {
            for &token in inside {
                accumulator.add::<TRACKING>(token, 1);
            }
            return;
        };
        for (&token, &weight) in before.iter().rev().take_while(|&&token| token != DOCUMENT_BREAK).zip(&window.left) {
            accumulator.add::<TRACKING>(token, weight);
        }
        for (&token, &weight) in after.iter().take_while(|&&token| token != DOCUMENT_BREAK).zip(&window.right) {
            accumulator.add::<TRACKING>(token, weight);
        }
    }

    #[inline(always)]
    fn add_row<const TRACKING: u8>(&self, row: usize, accumulator: &mut RowSums) {
        if self.sample_count > 0 {
            if let Some((segment, packed)) = self.find_sample(row) {
                self.add_occurrence::<TRACKING>(&segment.tokens, packed, accumulator);
            }
            return;
        }
        for Segment { tokens, occurrences } in &self.segments {
            for index in occurrences.get_range(row) {
                if let Some(&upcoming) = occurrences.values.get(index + 8) {
                    prefetch(tokens, (upcoming >> LENGTH_BITS).wrapping_sub(5) as usize);
                    prefetch(tokens, (upcoming >> LENGTH_BITS) as usize + 6);
                }
                self.add_occurrence::<TRACKING>(tokens, occurrences.values[index], accumulator);
            }
        }
    }
}

impl RowSource for PhraseRows {
    fn shape(&self) -> (usize, usize) {
        (self.frequencies.len() * self.sample_count.max(1), self.column_count)
    }

    fn count_events(&self, row: usize) -> u64 {
        let occurrences = if self.sample_count > 0 { 1 } else { self.frequencies[row] };
        match &self.context {
            PhraseContext::Window { window, .. } => occurrences * (window.left.len() + window.right.len()) as u64,
            PhraseContext::Listed if self.sample_count > 0 => MAX_LENGTH as u64,
            PhraseContext::Listed => (self.segments.iter())
                .flat_map(|segment| &segment.occurrences.values[segment.occurrences.get_range(row)])
                .map(|&packed| u64::from(packed) & MAX_LENGTH as u64)
                .sum(),
        }
    }

    fn fill_rows(&self, rows: Range<usize>, accumulator: &mut Accumulator, output: &mut CsrMatrix<i64>) -> Result<()> {
        accumulate_rows!(self, rows, accumulator, output, |row, TRACKING| self.add_row::<TRACKING>(row, accumulator))
    }
}

impl Segment {
    fn new(
        token_range: &TokenRange,
        matcher: &PhraseMatcher,
        (row_count, column_count): (usize, usize),
        context: &PhraseContext,
    ) -> Result<Self> {
        let (extended, local_range) = add_margins(token_range);
        let raw_tokens = token_range.sampler.tokens.read_range(extended.clone())?;
        let mut sampled_tokens = Vec::new();
        token_range.sampler.sample(extended, &mut 0, &mut sampled_tokens)?;
        let mut tokens = vec![DOCUMENT_BREAK; 2 * raw_tokens.len() + 1];
        // `ends[i]` is the length of `tokens` after `raw_tokens[i]` is processed.
        let mut ends = Vec::with_capacity(raw_tokens.len());
        let mut len = 0;
        let keep_gaps = matches!(context, PhraseContext::Window { keep_gaps: true, .. });
        // Branchless: each value is written, and is retained only if `len` advances.
        for (&token, &id) in raw_tokens.iter().zip(&sampled_tokens) {
            tokens[len] = DOCUMENT_BREAK;
            len += usize::from(token & DOCUMENT_START != 0);
            tokens[len] = id & !DOCUMENT_START;
            len += usize::from(((id & !DOCUMENT_START) as usize) < column_count || keep_gaps && matcher.is_word(token));
            ends.push(len as u32);
        }
        tokens.truncate(len);
        tokens.shrink_to_fit();
        let mut keys = Vec::new();
        let mut packed = Vec::new();
        let mut push_occurrence = |row: u32, span: Range<usize>| {
            let start = span.start.checked_sub(1).map_or(0, |previous| ends[previous]);
            let start = start + u32::from(!span.is_empty() && raw_tokens[span.start] & DOCUMENT_START != 0);
            keys.push(row);
            packed.push(start << LENGTH_BITS | (ends[span.end - 1] - start).min(MAX_LENGTH as u32));
        };
        match matcher {
            PhraseMatcher::Adjacent(trie) => trie.for_each_match(&raw_tokens, local_range, push_occurrence),
            PhraseMatcher::Marked(roles, keys) => {
                roles.for_each_marker(&raw_tokens, local_range, |key, marker_position, word_span| {
                    let find_listed_span = || {
                        marker_position + 1
                            ..marker_position + 1 + roles.count_leading_contexts(&raw_tokens[marker_position + 1..])
                    };
                    if let Some(&row) = keys.get(&key) {
                        push_occurrence(
                            row,
                            if matches!(context, PhraseContext::Listed) { find_listed_span() } else { word_span },
                        );
                    }
                })
            }
        }
        Ok(Self { tokens, occurrences: Buckets::new(row_count, &keys, u32::MAX, |index| packed[index]) })
    }
}
