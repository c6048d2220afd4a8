//! Maps a stream of lexicon ids to vocabulary ids, and subsamples it.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::tokenize::{DOCUMENT_START, TokenStream};
use crate::{Error, Result, random};

/// The number of tokens read at a time within a range.
pub(super) const PAGE_TOKENS: u64 = 1 << 16;
/// The number of tokens read at a time beyond the ends of a range.
const MARGIN_STEP: u64 = 4096;
/// The threshold that corresponds to a probability of 1.
const THRESHOLD_SCALE: f64 = (1u32 << 31) as f64;

#[derive(Clone, Copy, Default)]
struct SamplingEntry {
    vocabulary_id: u32,
    /// A token is retained if its 31 random bits are below this value.
    threshold: u32,
}

/// Selects the tokens of one stream to retain. The decision is a function of the seed, the word and the token's
/// position in the corpus, so it does not depend on how the work is partitioned.
pub struct TokenSampler<'a> {
    pub(super) tokens: &'a TokenStream,
    /// Indexed by lexicon id.
    sampling_table: Vec<SamplingEntry>,
    /// The number of corpus tokens that precede this stream.
    offset: u64,
    key: u64,
    /// Whether dropped tokens keep their positions, as `gap_id`.
    keep_gaps: bool,
    gap_id: u32,
    /// Whether any word of the vocabulary is retained with a probability below 1.
    is_random: bool,
}

/// A range of one sampler's stream.
#[derive(Clone)]
pub struct TokenRange<'a> {
    /// The sampler, which refers to the stream.
    pub sampler: &'a TokenSampler<'a>,
    /// The positions in the stream.
    pub range: Range<u64>,
}

impl<'a> TokenSampler<'a> {
    /// Creates a sampler. `id_map` maps lexicon ids to vocabulary ids, which index `keep_probabilities`.
    /// A word whose vocabulary id is out of range is always dropped.
    pub fn new(
        tokens: &'a TokenStream,
        id_map: &[u32],
        keep_probabilities: &[f64],
        offset: u64,
        seed: u64,
        keep_gaps: bool,
    ) -> Self {
        let build_entry = |&vocabulary_id: &u32| match keep_probabilities.get(vocabulary_id as usize) {
            Some(probability) => {
                SamplingEntry { vocabulary_id, threshold: (probability.min(1.0) * THRESHOLD_SCALE).ceil() as u32 }
            }
            None => SamplingEntry::default(),
        };
        let sampling_table = id_map.iter().map(build_entry).collect();
        let gap_id = keep_probabilities.len() as u32;
        let is_random = keep_probabilities.iter().any(|&probability| probability < 1.0);
        Self { tokens, sampling_table, offset, key: random::generate_at(seed, 0), keep_gaps, gap_id, is_random }
    }

    /// Appends the retained tokens of `range` to `output`, and returns whether a document starts in `range`.
    /// `pending_flag` transfers `DOCUMENT_START` from a dropped token to the next retained one, across calls.
    pub(super) fn sample(&self, range: Range<u64>, pending_flag: &mut u32, output: &mut Vec<u32>) -> Result<bool> {
        if self.is_random {
            let key = self.key;
            self.sample_with(range, pending_flag, output, |position| (random::generate_at(key, position) >> 33) as u32)
        } else {
            self.sample_with(range, pending_flag, output, |_| 0)
        }
    }

    /// Implements [`Self::sample`], with `generate_bits` giving the 31 random bits of a corpus position.
    fn sample_with(
        &self,
        range: Range<u64>,
        pending_flag: &mut u32,
        output: &mut Vec<u32>,
        generate_bits: impl Fn(u64) -> u32,
    ) -> Result<bool> {
        let Self { keep_gaps, gap_id, .. } = *self;
        let sampling_table = self.sampling_table.as_slice();
        let mut combined_bits = 0;
        let mut flag = *pending_flag;
        for page_start in range.clone().step_by(PAGE_TOKENS as usize) {
            let page = self.tokens.read_range(page_start..range.end.min(page_start + PAGE_TOKENS))?;
            let mut len = output.len();
            output.resize(len + page.len(), 0);
            let destination = output.as_mut_slice();
            for (&token, position) in page.iter().zip(self.offset + page_start..) {
                let &SamplingEntry { vocabulary_id, threshold } =
                    sampling_table.get((token & !DOCUMENT_START) as usize).ok_or_else(Error::corrupt_work_file)?;
                let is_retained = generate_bits(position) < threshold;
                combined_bits |= token;
                flag |= token & DOCUMENT_START;
                destination[len] = select_unpredictable(is_retained, vocabulary_id, gap_id) | flag;
                let is_emitted = is_retained | keep_gaps;
                len += usize::from(is_emitted);
                flag = select_unpredictable(is_emitted, 0, flag);
            }
            output.truncate(len);
        }
        *pending_flag = flag;
        Ok(combined_bits & DOCUMENT_START != 0)
    }
}

impl TokenRange<'_> {
    pub(crate) fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// Splits ranges so that every thread has one, with a size limit that keeps each task short.
    pub(super) fn split_for_threads(token_ranges: &[Self], thread_count: usize) -> Vec<Self> {
        let token_count: u64 = token_ranges.iter().map(Self::len).sum();
        Self::split_by_size(token_ranges, token_count.div_ceil(thread_count as u64).clamp(1 << 18, 1 << 25))
    }

    /// Splits each range into equal chunks of at most `max_len` tokens.
    pub(crate) fn split_by_size(token_ranges: &[Self], max_len: u64) -> Vec<Self> {
        let mut chunks = Vec::new();
        for &Self { sampler, range: Range { start, end } } in token_ranges {
            let chunk_count = (end - start).div_ceil(max_len).max(1);
            let chunk_len = (end - start).div_ceil(chunk_count).max(1);
            for chunk_start in (start..end).step_by(chunk_len as usize) {
                chunks.push(Self { sampler, range: chunk_start..end.min(chunk_start + chunk_len) });
            }
        }
        chunks
    }

    pub(crate) fn get_corpus_positions(&self) -> Range<u64> {
        self.sampler.offset + self.range.start..self.sampler.offset + self.range.end
    }

    /// Calls `emit` with each retained word and each of its retained contexts, and returns the number of words.
    ///
    /// Each word in the stream must be followed by its contexts, and the sampler must keep gaps. The ids are
    /// those of the words, then those of the contexts, then one that represents a dropped context.
    pub(crate) fn for_each_listed_pair(
        &self,
        (word_count, context_count): (usize, usize),
        mut emit: impl FnMut(u32, u32),
    ) -> Result<u64> {
        let Self { sampler, range } = self;
        let first_context_id = word_count as u32;
        let dropped_context_id = (word_count + context_count) as u32;
        let mut current_word = None;
        let mut retained_count = 0;
        let mut page = Vec::new();
        let mut start = range.start;
        while start < sampler.tokens.len() {
            let is_in_margin = start >= range.end;
            let end = if is_in_margin {
                sampler.tokens.len().min(start + MARGIN_STEP)
            } else {
                range.end.min(start + PAGE_TOKENS)
            };
            page.clear();
            sampler.sample(start..end, &mut 0, &mut page)?;
            start = end;
            for id in page.iter().map(|token| token & !DOCUMENT_START) {
                if (first_context_id..=dropped_context_id).contains(&id) {
                    if id < dropped_context_id
                        && let Some(word) = current_word
                    {
                        emit(word, id - first_context_id);
                    }
                } else if is_in_margin {
                    return Ok(retained_count);
                } else {
                    current_word = (id < first_context_id).then_some(id);
                    retained_count += u64::from(current_word.is_some());
                }
            }
        }
        Ok(retained_count)
    }

    /// Returns the retained tokens, extended on each side by at least `margin` tokens or to a document boundary,
    /// and the position of this range among them. The tokens end with a `DOCUMENT_START` sentinel.
    pub(crate) fn sample_with_margins(&self, margin: usize) -> Result<(Vec<u32>, Range<usize>)> {
        let Self { sampler, range } = self;
        let mut start = range.start;
        let mut preceding_tokens = Vec::new();
        while start > 0 && preceding_tokens.len() < margin {
            let step = start.saturating_sub(MARGIN_STEP)..start;
            start = step.start;
            if sampler.sample(step, &mut 0, &mut preceding_tokens)? {
                break;
            }
        }
        let mut tokens = Vec::with_capacity((self.len() + 4 * MARGIN_STEP) as usize + 2 * margin);
        let mut pending_flag = DOCUMENT_START;
        sampler.sample(start..range.start, &mut pending_flag, &mut tokens)?;
        let local_start = tokens.len();
        sampler.sample(range.clone(), &mut pending_flag, &mut tokens)?;
        let local_end = tokens.len();
        let mut end = range.end;
        while end < sampler.tokens.len() && tokens.len() - local_end < margin {
            let step = end..sampler.tokens.len().min(end + MARGIN_STEP);
            end = step.end;
            if sampler.sample(step, &mut pending_flag, &mut tokens)? {
                break;
            }
        }
        tokens.push(DOCUMENT_START);
        Ok((tokens, local_start..local_end))
    }
}
