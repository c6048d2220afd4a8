//! Finds phrases in a token stream: either listed sequences of adjacent words, or the phrase markers of a parse.

use std::ops::Range;

use foldhash::HashMap;

use super::subsample::TokenRange;
use crate::read::Phrase;
use crate::tokenize::{CONTEXT_PREFIX, DOCUMENT_START, Lexicon, Trie};
use crate::{Executor, Result};

/// The number of tokens read beyond each end of a range. No window around a phrase extends further.
const MARGIN_TOKENS: u64 = 1 << 14;
/// Pads the key of a phrase of two words.
const ABSENT: u32 = u32::MAX;

/// A marked phrase: its kind, then the lexicon ids of its words, padded with `u32::MAX`.
pub type PhraseKey = [u32; 4];

/// Classifies each token of a lexicon as a word, a context or a phrase marker. The table of roles is small enough
/// to remain in cache, unlike the markers.
pub struct TokenRoles {
    /// For each lexicon id, `WORD`, `CONTEXT` or an index into `markers`.
    roles: Vec<u32>,
    markers: Vec<Phrase>,
}

impl TokenRoles {
    const WORD: u32 = u32::MAX;
    const CONTEXT: u32 = u32::MAX - 1;

    /// Classifies the tokens of `lexicon`.
    pub fn new(lexicon: &Lexicon) -> Self {
        let mut markers = Vec::new();
        let classify_token = |token: &str| match Phrase::from_marker(token) {
            Some(phrase) => {
                markers.push(phrase);
                markers.len() as u32 - 1
            }
            None if token.starts_with(CONTEXT_PREFIX) => Self::CONTEXT,
            None => Self::WORD,
        };
        let roles = lexicon.words().iter().map(classify_token).collect();
        Self { roles, markers }
    }

    #[inline(always)]
    fn get_role(&self, token: u32) -> u32 {
        self.roles[(token & !DOCUMENT_START) as usize]
    }

    pub(super) fn count_leading_contexts(&self, tokens: &[u32]) -> usize {
        tokens.iter().take_while(|&&token| self.get_role(token) == Self::CONTEXT).count()
    }

    /// Calls `visit` for each marker in `tokens[range]`, with its key, its position and the span of its words.
    pub(super) fn for_each_marker(
        &self,
        tokens: &[u32],
        range: Range<usize>,
        mut visit: impl FnMut(PhraseKey, usize, Range<usize>),
    ) {
        let mut word_positions = Vec::new();
        for (position, &token) in tokens[..range.end].iter().enumerate() {
            let role = self.get_role(token);
            if role == Self::WORD {
                word_positions.push(position);
            } else if let Some(marker) = self.markers.get(role as usize)
                && position >= range.start
                && marker.positions().iter().all(|distance| (1..=word_positions.len()).contains(distance))
            {
                let mut key = [marker.kind as u32, ABSENT, ABSENT, ABSENT];
                let mut first = position;
                let mut last = 0;
                for (id, distance) in key[1..].iter_mut().zip(marker.positions()) {
                    let word_position = word_positions[word_positions.len() - distance];
                    *id = tokens[word_position] & !DOCUMENT_START;
                    first = first.min(word_position);
                    last = last.max(word_position);
                }
                visit(key, position, first..last + 1);
            }
        }
    }
}

/// Splits ranges independently of the thread count, so that twice any local position fits in 23 bits.
pub(super) fn split_for_matching<'a>(token_ranges: &[TokenRange<'a>]) -> Vec<TokenRange<'a>> {
    let token_count: u64 = token_ranges.iter().map(TokenRange::len).sum();
    TokenRange::split_by_size(token_ranges, token_count.div_ceil(16).clamp(1 << 17, 1 << 21))
}

/// Returns `token_range` extended by margins, and the position of the original range within the extended one.
pub(super) fn add_margins(token_range: &TokenRange) -> (Range<u64>, Range<usize>) {
    let Range { start, end } = token_range.range;
    let extended = start.saturating_sub(MARGIN_TOKENS)..token_range.sampler.tokens.len().min(end + MARGIN_TOKENS);
    let local_range = (start - extended.start) as usize..(end - extended.start) as usize;
    (extended, local_range)
}

/// Returns the marked phrases that occur at least `min_count` times, with their counts, in arbitrary order.
///
/// # Errors
///
/// Returns [`crate::Error::Io`] if a token file is unreadable.
pub fn collect_phrases(
    executor: &Executor,
    token_ranges: &[TokenRange],
    roles: &TokenRoles,
    min_count: u64,
) -> Result<Vec<(PhraseKey, u64)>> {
    let find_keys = |token_range: TokenRange| {
        let (extended, local_range) = add_margins(&token_range);
        let tokens = token_range.sampler.tokens.read_range(extended)?;
        let mut keys = Vec::new();
        roles.for_each_marker(&tokens, local_range, |key, _, _| keys.push(key));
        Ok(keys)
    };
    let mut counts = HashMap::<PhraseKey, u64>::default();
    executor.map_to_sink(split_for_matching(token_ranges).into_iter(), find_keys, |keys| {
        for key in keys {
            *counts.entry(key).or_default() += 1;
        }
        Ok(())
    })?;
    Ok(counts.into_iter().filter(|&(_, count)| count >= min_count).collect())
}

/// The phrases to count, each of which has a row.
pub enum PhraseMatcher {
    /// Sequences of adjacent words.
    Adjacent(Trie),
    /// Phrases that are marked in a parse, with the row of each key.
    Marked(TokenRoles, HashMap<PhraseKey, u32>),
}

impl PhraseMatcher {
    /// Creates a matcher of marked phrases whose rows follow the order of `keys`.
    pub fn from_keys(roles: TokenRoles, keys: &[PhraseKey]) -> Self {
        Self::Marked(roles, keys.iter().copied().zip(0..).collect())
    }

    pub(super) fn is_word(&self, token: u32) -> bool {
        match self {
            Self::Adjacent(_) => true,
            Self::Marked(roles, _) => roles.get_role(token) == TokenRoles::WORD,
        }
    }
}
