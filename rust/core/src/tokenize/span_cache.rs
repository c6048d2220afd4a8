//! A per-thread cache from spans of text to the ids of their words.

use std::ops::Range;

use super::inline_hash_map::{InlineHashMap, Key};
use super::markup::{LinkCounts, find_markup_chunk, remove_markup};
use super::spans::SpanScanner;
use super::string_arena::StringArena;
use super::tokenizer::{Split, Tokenizer};
use crate::simd::vectorized;

/// The number of spans that are hashed and prefetched before they are looked up.
const BATCH_SIZE: usize = 128;
/// Fits nearly every English word.
const SHORT_KEY_BYTES: usize = 16;
/// Fits nearly every word in a script with multibyte letters. Longer spans are not cached.
const LONG_KEY_BYTES: usize = 48;
const MAX_CACHE_BYTES: usize = 27 << 20;
/// The encoder stores a shared id and a count for each id.
const BYTES_PER_ID: usize = size_of::<u32>() + size_of::<u64>();

/// The words of one span, which have consecutive ids.
#[derive(Clone, Copy, Default)]
struct IdRange {
    first: u32,
    len: u32,
}

/// Tokenizes spans that are not cached, and assigns ids to their words.
struct IdAssigner {
    tokenizer: Tokenizer,
    next_id: u32,
    new_words: StringArena,
}

impl IdAssigner {
    #[cold]
    fn assign_ids(&mut self, span: &[u8]) -> IdRange {
        let previous_len = self.new_words.len();
        let text = str::from_utf8(span).expect("spans of valid UTF-8 end between characters");
        self.tokenizer.for_each_word(text, |word| self.new_words.push(word));
        let id_range = IdRange { first: self.next_id, len: (self.new_words.len() - previous_len) as u32 };
        self.next_id += id_range.len;
        id_range
    }

    #[inline(always)]
    fn get_or_assign_ids<const N: usize>(
        &mut self,
        map: &mut InlineHashMap<N, IdRange>,
        key: &Key<N>,
        buffer: &[u8],
        span: Range<usize>,
    ) -> IdRange {
        match map.get(key) {
            Ok(id_range) => id_range,
            Err(slot_index) => {
                let id_range = self.assign_ids(&buffer[span]);
                map.insert(slot_index, key, id_range);
                id_range
            }
        }
    }
}

impl IdRange {
    #[inline(always)]
    fn append_to(self, ids: &mut Vec<u32>) {
        if self.len == 1 {
            ids.push(self.first);
        } else {
            ids.extend(self.first..self.first + self.len);
        }
    }
}

/// Encodes text as indices into the words that [`Self::take_new_words`] returns. A word has one id for each
/// distinct span that contains it.
pub struct SpanCache {
    assigner: IdAssigner,
    short_spans: InlineHashMap<SHORT_KEY_BYTES, IdRange>,
    long_spans: InlineHashMap<LONG_KEY_BYTES, IdRange>,
    boundaries: Vec<usize>,
    keys: Vec<Key<SHORT_KEY_BYTES>>,
    link_counts: LinkCounts,
}

impl SpanCache {
    /// Creates an empty cache.
    pub fn new(tokenizer: Tokenizer) -> Self {
        let ignore_case = tokenizer.ignores_ascii_case();
        Self {
            assigner: IdAssigner { tokenizer, next_id: 0, new_words: StringArena::default() },
            short_spans: InlineHashMap::new(ignore_case),
            long_spans: InlineHashMap::new(ignore_case),
            boundaries: Vec::new(),
            keys: Vec::new(),
            link_counts: LinkCounts::default(),
        }
    }

    /// Clears the cache if it exceeds its size limit, and returns whether it did. Ids then restart from zero.
    pub fn clear_if_full(&mut self) -> bool {
        let map_bytes = self.short_spans.estimate_bytes() + self.long_spans.estimate_bytes();
        let is_full = map_bytes + BYTES_PER_ID * self.assigner.next_id as usize > MAX_CACHE_BYTES;
        if is_full {
            *self = Self::new(self.assigner.tokenizer);
        }
        is_full
    }

    /// Returns the words that were assigned an id since the last call, in id order.
    pub fn take_new_words(&mut self) -> StringArena {
        std::mem::take(&mut self.assigner.new_words)
    }

    /// Returns the numbers of links that were removed since the last call.
    pub fn take_link_counts(&mut self) -> LinkCounts {
        std::mem::take(&mut self.link_counts)
    }

    /// Appends the ids of the words in `buffer[range]`, which must be valid UTF-8.
    pub fn encode_text(&mut self, buffer: &[u8], mut range: Range<usize>, ids: &mut Vec<u32>) {
        if range.is_empty() {
            return;
        }
        while self.assigner.tokenizer.removes_markup()
            && let Some(chunk) = find_markup_chunk(buffer, range.clone())
        {
            self.encode_spans(buffer, range.start..chunk.start, ids);
            range.start = chunk.end;
            let chunk = str::from_utf8(&buffer[chunk]).expect("chunks of valid UTF-8 end between characters");
            let plain_text = remove_markup(chunk, &mut self.link_counts);
            self.encode_spans(plain_text.as_bytes(), 0..plain_text.len(), ids);
        }
        self.encode_spans(buffer, range, ids);
    }

    fn encode_spans(&mut self, buffer: &[u8], range: Range<usize>, ids: &mut Vec<u32>) {
        let mut spans = SpanScanner::new(buffer, range, &self.assigner.tokenizer);
        let mut boundaries = std::mem::take(&mut self.boundaries);
        let mut keys = std::mem::take(&mut self.keys);
        vectorized!(loop {
            let has_more = spans.scan_boundaries(&mut boundaries, 2 * BATCH_SIZE);
            let (batch, _) = boundaries.as_chunks::<2>();
            if keys.len() < batch.len() {
                keys.resize(batch.len(), Key::EMPTY);
            }
            let key_builder = self.short_spans.get_key_builder();
            for (&[start, end], key) in batch.iter().zip(&mut keys) {
                *key = key_builder.build_key(buffer, start..end);
                if end - start > SHORT_KEY_BYTES {
                    // Called only for its prefetch.
                    self.long_spans.get_key_builder().build_key(buffer, start..end);
                }
            }
            for (&[start, end], key) in batch.iter().zip(&keys) {
                if end - start <= SHORT_KEY_BYTES {
                    self.assigner.get_or_assign_ids(&mut self.short_spans, key, buffer, start..end).append_to(ids);
                } else {
                    self.encode_long_span(buffer, start..end, ids);
                }
            }
            // The start of an unterminated span remains for the next batch.
            boundaries.drain(..boundaries.len() & !1);
            if !has_more {
                break;
            }
        });
        self.boundaries = boundaries;
        self.keys = keys;
    }

    /// Splits a long span further. In scripts without spaces, spans are unique but their segments repeat.
    #[inline(always)]
    fn encode_long_span(&mut self, buffer: &[u8], span: Range<usize>, ids: &mut Vec<u32>) {
        let Self { assigner, short_spans, long_spans, .. } = self;
        let mut start = span.start;
        while start < span.end {
            let mut end = if assigner.tokenizer.split == Split::Words { start + 1 } else { span.end };
            while end < span.end && (buffer[end] < 0xE0 || !assigner.tokenizer.starts_at_boundary(&buffer[end..])) {
                end += 1;
            }
            let id_range = match end - start {
                ..=SHORT_KEY_BYTES => assigner.get_or_assign_ids(
                    short_spans,
                    &short_spans.get_key_builder().build_key(buffer, start..end),
                    buffer,
                    start..end,
                ),
                len if len <= LONG_KEY_BYTES => assigner.get_or_assign_ids(
                    long_spans,
                    &long_spans.get_key_builder().build_key(buffer, start..end),
                    buffer,
                    start..end,
                ),
                _ => assigner.assign_ids(&buffer[start..end]),
            };
            id_range.append_to(ids);
            start = end;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::tokenize::{Language, Rules};

    /// Every class of the word-boundary rules, and characters that normalization changes.
    const EDGE_CASE_TEXT: &str = "([abAZ019_'.,;:\" \t\n!=<-]|[אב״٣،’‘´ʼ™½ﬁΣİǰéかゕカｶﾞ字。กำᄀ각काि།་]\
        |[\u{301}\u{338}\u{30C}\u{3099}\u{AD}\u{200B}-\u{200F}\u{202F}\u{A0}\u{FE0F}\u{1F1E6}😀]\
        |[#@&/＃＠`Il²ำ、，🏽‐]|www\\.|://|\\.com|&amp;|&#39;|&nbsp;|服务|[a-z]{5,20}|\\PC){0,120}";

    fn tokenize_uncached(tokenizer: Tokenizer, text: &str) -> Vec<String> {
        let mut words = Vec::new();
        let text = if tokenizer.removes_markup() { &remove_markup(text, &mut LinkCounts::default()) } else { text };
        tokenizer.for_each_word(text, |word| words.push(word.to_owned()));
        words
    }

    fn any_tokenizer() -> impl Strategy<Value = Tokenizer> {
        let split = prop_oneof![3 => Just(Split::Words), 1 => Just(Split::Whitespace)];
        let language = prop_oneof![Just(Language::Other), Just(Language::French), Just(Language::Turkic)];
        let current = (split.clone(), any::<bool>(), any::<bool>(), language).prop_map(
            |(split, lowercase, keeps_hyphens, language)| Tokenizer {
                split,
                lowercase,
                keeps_hyphens,
                language,
                rules: Rules::Version2,
            },
        );
        let legacy = (split, any::<bool>()).prop_map(|(split, lowercase)| Tokenizer {
            split,
            lowercase,
            rules: Rules::Version1,
            ..Tokenizer::default()
        });
        prop_oneof![3 => current, 1 => legacy]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn encode_text_matches_uncached_tokenizer(
            tokenizer in any_tokenizer(),
            text in EDGE_CASE_TEXT,
            suffix in "[a.]{0,70}",
        ) {
            let mut cache = SpanCache::new(tokenizer);
            let mut ids = Vec::new();
            cache.encode_text(format!("x{text}{suffix}").as_bytes(), 1..1 + text.len(), &mut ids);
            let words = cache.take_new_words();
            let cached_words: Vec<_> = ids.iter().map(|&id| words.get(id as usize)).collect();
            prop_assert_eq!(cached_words, tokenize_uncached(tokenizer, &text));
        }

        #[test]
        fn splitting_at_boundary_preserves_words(tokenizer in any_tokenizer(), text in EDGE_CASE_TEXT) {
            let (left, right) = text.split_at(tokenizer.find_last_boundary(text.as_bytes()).unwrap_or(0));
            let halves = [tokenize_uncached(tokenizer, left), tokenize_uncached(tokenizer, right)].concat();
            prop_assert_eq!(halves, tokenize_uncached(tokenizer, &text));
        }
    }
}
