//! Finds pairs of words with a high normalized PMI (Bouma 2009), from exact counts.
//!
//! Most distinct pairs are rare, and a table of all of them would be large and slow. So a first scan adds each pair
//! to a hashed counter, which bounds its count from above. A second scan counts exactly, but only the pairs whose
//! bound meets the criteria.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use foldhash::HashMap;

use crate::simd::prefetch;
use crate::tokenize::{DOCUMENT_START, Lexicon, TokenStream, Trie, UNMAPPED_ID};
use crate::{Error, Executor, Result};

/// The maximum number of connectors between the words of a pair.
const MAX_CONNECTORS: usize = 3;
const TOKENS_PER_TASK: u64 = 1 << 16;
const PREFETCH_DISTANCE: usize = 16;
/// A counter stops here and then bounds nothing. Concurrent increments can exceed it, but not overflow.
const SATURATED_COUNT: u16 = 1 << 15;
/// Includes the hash table's unused slots, its growth, and the result.
const BYTES_PER_CANDIDATE: usize = 128;
/// The weight of a connector.
const CONNECTOR: f32 = -1.0;
/// The weight of a word that is in no pair.
const EXCLUDED: f32 = f32::INFINITY;

/// The lexicon ids of a pair and its connectors, in order, padded with `UNMAPPED_ID`.
type PairKey = [u32; MAX_CONNECTORS + 2];

/// The conditions that a pair must meet.
pub struct CollocationCriteria<'a> {
    /// The minimum count of a pair, at least 1.
    pub min_count: u64,
    /// The minimum normalized PMI, from -1 to 1.
    pub threshold: f64,
    /// Words that can only stand between the words of a pair.
    pub connectors: &'a Lexicon,
    /// Words that are in no pair, even as connectors. So is any word that contains whitespace.
    pub excluded: &'a Lexicon,
}

/// Two words that are adjacent or separated only by connectors.
pub struct Collocation {
    /// The lexicon ids of the words and the connectors, in order.
    pub ids: Vec<u32>,
    /// The number of occurrences.
    pub count: u64,
    /// The normalized PMI of the first and the last word.
    pub score: f64,
}

/// One occurrence of a pair: the positions of its words in a task's tokens, and the index of its counter.
#[derive(Clone, Copy, Default)]
struct Occurrence {
    first: u32,
    last: u32,
    counter_index: u32,
}

struct PairScanner<'a> {
    stream: &'a TokenStream,
    weights: Vec<f32>,
    counters: Vec<AtomicU16>,
}

fn get_id(token: u32) -> usize {
    (token & !DOCUMENT_START) as usize
}

fn iter_task_ranges(stream: &TokenStream) -> impl Iterator<Item = Range<u64>> + use<> {
    let len = stream.len();
    (0..len).step_by(TOKENS_PER_TASK as usize).map(move |start| start..len.min(start + TOKENS_PER_TASK))
}

/// Computes a weight for each word, such that a pair meets the threshold only if its count is at least the product
/// of its weights: NPMI ≥ t is equivalent to `count ≥ N (P(a) P(b))^(1 / (1 + t))`.
fn compute_weights(lexicon: &Lexicon, token_count: f64, criteria: &CollocationCriteria) -> Vec<f32> {
    const ROUNDING_MARGIN: f64 = 0.999;
    let compute_weight = |(word, count): (&str, u64)| {
        if count < criteria.min_count || word.contains(char::is_whitespace) || criteria.excluded.get_id(word).is_some()
        {
            EXCLUDED
        } else if criteria.connectors.get_id(word).is_some() {
            CONNECTOR
        } else {
            // It stays below 1, so that the threshold -1 gives the weight 0.
            let probability = count as f64 / (token_count + 1.0);
            (ROUNDING_MARGIN * token_count.sqrt() * probability.powf(1.0 / (1.0 + criteria.threshold))) as f32
        }
    };
    lexicon.iter().map(compute_weight).collect()
}

impl PairScanner<'_> {
    /// Calls `visit` with the tokens and the counter of each pair whose last word is in `range`.
    fn for_each_pair(&self, range: Range<u64>, mut visit: impl FnMut(&[u32], &AtomicU16)) -> Result<()> {
        let margin = range.start.min(MAX_CONNECTORS as u64 + 1);
        let tokens = self.stream.read_range(range.start - margin..range.end)?;
        let occurrences = self.find_occurrences(&tokens, margin as usize);
        for (index, occurrence) in occurrences.iter().enumerate() {
            if let Some(upcoming) = occurrences.get(index + PREFETCH_DISTANCE) {
                prefetch(&self.counters, upcoming.counter_index as usize);
            }
            let pair_tokens = &tokens[occurrence.first as usize..=occurrence.last as usize];
            visit(pair_tokens, &self.counters[occurrence.counter_index as usize]);
        }
        Ok(())
    }

    /// Has no branch on the kind of a word, which would be unpredictable.
    fn find_occurrences(&self, tokens: &[u32], margin: usize) -> Vec<Occurrence> {
        let mut occurrences = vec![Occurrence::default(); tokens.len()];
        let mut len = 0;
        let mut first = 0;
        let mut has_first = false;
        for (last, &token) in tokens.iter().enumerate() {
            let weight = self.weights[get_id(token)];
            let is_connector = weight == CONNECTOR;
            let is_word = !is_connector & (weight != EXCLUDED);
            has_first &= token & DOCUMENT_START == 0;
            let key = ((get_id(tokens[first]) as u64) << 33 | (get_id(token) as u64) << 2) + (last - first) as u64;
            let hash = key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
            let counter_index = ((hash * self.counters.len() as u64) >> 32) as u32;
            occurrences[len] = Occurrence { first: first as u32, last: last as u32, counter_index };
            len += usize::from(is_word & has_first & (last - first <= MAX_CONNECTORS + 1) & (last >= margin));
            first = std::hint::select_unpredictable(is_connector, first, last);
            has_first = is_word | (is_connector & has_first);
        }
        occurrences.truncate(len);
        occurrences
    }

    fn bound_counts(&self, executor: &Executor) -> Result<()> {
        executor.for_each(iter_task_ranges(self.stream), |range| {
            executor.advance((range.end - range.start) / 2);
            self.for_each_pair(range, |_, counter| {
                if counter.load(Relaxed) < SATURATED_COUNT {
                    counter.fetch_add(1, Relaxed);
                }
            })
        })
    }

    /// Counts the pairs whose bound meets the criteria, in one table for each thread.
    fn count_candidates(
        &self,
        executor: &Executor,
        min_count: u64,
        max_candidates: usize,
    ) -> Result<Vec<HashMap<PairKey, u64>>> {
        let mut tables = vec![HashMap::<PairKey, u64>::default(); executor.thread_count()];
        let count_range = |table: &mut HashMap<PairKey, u64>, range: Range<u64>| {
            executor.advance((range.end - range.start) / 2);
            self.for_each_pair(range, |tokens, counter| {
                let bound = counter.load(Relaxed);
                let required_count = self.weights[get_id(tokens[0])] * self.weights[get_id(tokens[tokens.len() - 1])];
                let may_qualify = (u64::from(bound) >= min_count) & (f32::from(bound) >= required_count);
                if may_qualify | (bound >= SATURATED_COUNT) {
                    let key = std::array::from_fn(|index| tokens.get(index).map_or(UNMAPPED_ID, |&t| get_id(t) as u32));
                    *table.entry(key).or_default() += 1;
                }
            })?;
            if table.len() * executor.thread_count() > max_candidates {
                let byte_count = table.len() * BYTES_PER_CANDIDATE;
                return Err(Error::LexiconLimitExceeded { word_count: table.len(), byte_count });
            }
            Ok(())
        };
        let tasks = iter_task_ranges(self.stream).map(Ok);
        executor.run_pipeline(&mut tables, tasks, count_range, |()| Ok(ControlFlow::Continue(())))?;
        Ok(tables)
    }
}

/// Returns the pairs in `stream` that meet `criteria`, in arbitrary order. Progress is measured in tokens.
///
/// # Errors
///
/// Returns [`Error::LexiconLimitExceeded`] if the candidates need more than `max_bytes`, and [`Error::Io`] if a
/// token file is unreadable.
pub fn find_collocations(
    executor: &Executor,
    stream: &TokenStream,
    lexicon: &Lexicon,
    criteria: &CollocationCriteria,
    max_bytes: usize,
) -> Result<Vec<Collocation>> {
    let token_count = stream.len() as f64;
    // Collisions then add at most a quarter of `min_count` to a counter, on average.
    let max_counters = (max_bytes / 2 / size_of::<AtomicU16>()).clamp(1, u32::MAX as usize);
    let counter_count = ((4 * stream.len() / criteria.min_count) as usize).clamp(1, max_counters);
    let scanner = PairScanner {
        stream,
        weights: compute_weights(lexicon, token_count, criteria),
        counters: (0..counter_count).map(|_| AtomicU16::new(0)).collect(),
    };
    scanner.bound_counts(executor)?;
    let mut tables = scanner.count_candidates(executor, criteria.min_count, max_bytes / 2 / BYTES_PER_CANDIDATE)?;
    let mut counts = tables.pop().unwrap_or_default();
    for (key, count) in tables.into_iter().flatten() {
        *counts.entry(key).or_default() += count;
    }
    let compute_surprisal = |count: u64| -(count as f64 / token_count).ln();
    let score_pair = |(key, count): (PairKey, u64)| {
        let ids: Vec<_> = key.into_iter().take_while(|&id| id != UNMAPPED_ID).collect();
        let [first, last] = [ids[0], ids[ids.len() - 1]].map(|id| compute_surprisal(lexicon.counts[id as usize]));
        Collocation { ids, count, score: (first + last) / compute_surprisal(count) - 1.0 }
    };
    let frequent_pairs = counts.into_iter().filter(|&(_, count)| count >= criteria.min_count);
    Ok(frequent_pairs.map(score_pair).filter(|pair| pair.score >= criteria.threshold).collect())
}

/// Counts every occurrence in `stream` of each of `phrases`, which are distinct sequences of ids in `lexicon`.
///
/// # Errors
///
/// Returns [`Error::Usage`] if a phrase has more than 100 words, and [`Error::Io`] if a token file is unreadable.
pub fn count_occurrences(
    executor: &Executor,
    stream: &TokenStream,
    lexicon: &Lexicon,
    phrases: &[Vec<u32>],
) -> Result<Vec<u64>> {
    let trie = Trie::new(phrases.iter().map(Vec::as_slice), lexicon.counts.len())?;
    let margin = phrases.iter().map(Vec::len).max().unwrap_or(0) as u64;
    let find_rows = |range: Range<u64>| {
        let tokens = stream.read_range(range.start..stream.len().min(range.end + margin))?;
        let mut rows = Vec::new();
        trie.for_each_match(&tokens, 0..(range.end - range.start) as usize, |row, _| rows.push(row));
        Ok(rows)
    };
    let mut counts = vec![0; phrases.len()];
    executor.map_to_sink(iter_task_ranges(stream), find_rows, |rows| {
        for row in rows {
            counts[row as usize] += 1;
        }
        Ok(())
    })?;
    Ok(counts)
}
