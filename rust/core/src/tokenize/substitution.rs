//! Joins listed phrases into single tokens, and masks numbers.

use std::sync::Arc;

use super::lexicon::{Lexicon, UNMAPPED_ID};
use super::string_arena::StringArena;
use super::trie::Trie;
use crate::Result;

/// Replaces every number. It is a number itself, so masked text tokenizes to the same tokens.
pub const NUMBER_TOKEN: &str = "0";
/// The filter then has 2% of false positives.
const FILTER_BITS_PER_PHRASE: usize = 64;

/// Returns whether `word` has a digit and no letter. A joined phrase, such as `9_11`, is not a number.
fn is_number(word: &str) -> bool {
    let form = word.strip_suffix("/num").or_else(|| word.strip_suffix("/NUM")).unwrap_or(word);
    !form.contains(|c: char| c.is_alphabetic() || matches!(c, '_' | ' ')) && form.contains(char::is_numeric)
}

/// The substitutions that apply to a sequence of words. Phrases are matched first, leftmost and longest.
pub struct SubstitutionTable {
    /// The words of the phrases, and their joined tokens. An id in it is called a symbol.
    symbols: Lexicon,
    trie: Trie,
    /// For each phrase, the symbol of its joined token.
    joined_symbols: Vec<u32>,
    /// A bit set of the hashes of the first two symbols of each phrase. It rejects most positions with a
    /// predictable branch, whereas about half of all tokens are the first word of some phrase.
    pair_filter: Vec<u64>,
    max_phrase_len: usize,
    masks_numbers: bool,
}

impl SubstitutionTable {
    /// Creates a table from each phrase's words, separated by spaces, and its token. A later duplicate prevails.
    ///
    /// # Errors
    ///
    /// Returns [`crate::Error::Usage`] if a phrase has more than 100 words.
    pub fn new<'a>(phrases: impl Iterator<Item = (&'a str, &'a str)>, masks_numbers: bool) -> Result<Self> {
        let mut symbols = Lexicon::default();
        let mut sequences = Vec::new();
        let mut joined_symbols = Vec::new();
        for (words, token) in phrases.filter(|(words, _)| words.contains(' ')) {
            sequences.push(words.split(' ').map(|word| symbols.intern(word)).collect::<Vec<_>>());
            joined_symbols.push(symbols.intern(token));
        }
        let mut table = Self {
            trie: Trie::new(sequences.iter().map(Vec::as_slice), symbols.counts.len())?,
            symbols,
            joined_symbols,
            pair_filter: vec![0; (sequences.len() * FILTER_BITS_PER_PHRASE / 64).max(64).next_power_of_two()],
            max_phrase_len: sequences.iter().map(Vec::len).max().unwrap_or(1),
            masks_numbers,
        };
        for sequence in sequences {
            let (index, bit) = table.locate_pair(sequence[0], sequence[1]);
            table.pair_filter[index] |= bit;
        }
        Ok(table)
    }

    fn symbol_count(&self) -> u32 {
        self.symbols.counts.len() as u32
    }

    #[inline(always)]
    fn locate_pair(&self, first: u32, second: u32) -> (usize, u64) {
        let hash = (u64::from(first) << 29 ^ u64::from(second)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((hash >> 36) as usize & (self.pair_filter.len() - 1), 1 << (hash >> 58))
    }

    /// Returns the id and the word count of the token at the start of `ids`. Ids above the symbols match nothing.
    #[inline(always)]
    fn match_token(&self, ids: &[u32]) -> (u32, usize) {
        let mut longest = (ids[0], 1);
        if let [first, second, ..] = *ids {
            let (index, bit) = self.locate_pair(first, second);
            if self.pair_filter[index] & bit != 0 && first < self.symbol_count() {
                self.trie
                    .for_each_match(ids, 0..1, |row, span| longest = (self.joined_symbols[row as usize], span.end));
            }
        }
        longest
    }

    fn mask_number<'a>(&self, word: &'a str) -> &'a str {
        if self.masks_numbers && is_number(word) { NUMBER_TOKEN } else { word }
    }

    /// Substitutes the words of one document. Returns each token with the index of its first word.
    pub fn apply<'a>(&'a self, words: &[&'a str]) -> Vec<(&'a str, usize)> {
        let ids: Vec<_> = words.iter().map(|word| self.symbols.get_id(word).unwrap_or(UNMAPPED_ID)).collect();
        let mut tokens = Vec::with_capacity(words.len());
        let mut start = 0;
        while start < words.len() {
            let (id, word_count) = self.match_token(&ids[start..]);
            let token = if word_count == 1 { words[start] } else { self.symbols.words().get(id as usize) };
            tokens.push((self.mask_number(token), start));
            start += word_count;
        }
        tokens
    }
}

/// Applies a table to a stream that arrives in blocks.
///
/// It works on provisional ids: a symbol, or else the number of symbols plus a lexicon id. A symbol enters the lexicon
/// when it is first emitted, so the lexicon has no word that occurs only inside phrases.
pub(crate) struct Substituter {
    table: Arc<SubstitutionTable>,
    /// The lexicon id of each symbol, or `UNMAPPED_ID`. A final zero stands for all other provisional ids.
    lexicon_ids: Vec<u32>,
    /// The last words of the previous block, which may start a phrase that the next block completes.
    pending_ids: Vec<u32>,
}

impl Substituter {
    pub fn new(table: Arc<SubstitutionTable>) -> Self {
        let mut lexicon_ids = vec![UNMAPPED_ID; table.symbol_count() as usize];
        lexicon_ids.push(0);
        Self { table, lexicon_ids, pending_ids: Vec::new() }
    }

    /// Appends the provisional id of each of `words` to `ids`.
    pub fn intern_all(&self, words: &StringArena, lexicon: &mut Lexicon, ids: &mut Vec<u32>) {
        let mut other_words = StringArena::default();
        let mut other_indices = Vec::new();
        for word in words.iter() {
            let symbol = self.table.symbols.get_id(word);
            if symbol.is_none() {
                other_words.push(self.table.mask_number(word));
                other_indices.push(ids.len());
            }
            ids.push(symbol.unwrap_or(UNMAPPED_ID));
        }
        let mut lexicon_ids = Vec::new();
        lexicon.intern_all(&other_words, &mut lexicon_ids);
        for (index, lexicon_id) in other_indices.into_iter().zip(lexicon_ids) {
            ids[index] = self.table.symbol_count() + lexicon_id;
        }
    }

    /// Converts the provisional `ids` of a block to the lexicon ids of its tokens, and adjusts `document_ends`.
    pub fn substitute_block<'a>(
        &mut self,
        ids: &mut Vec<u32>,
        document_ends: impl Iterator<Item = &'a mut usize>,
        lexicon: &mut Lexicon,
    ) {
        let offset = self.pending_ids.len();
        ids.splice(..0, self.pending_ids.drain(..));
        let mut read_index = 0;
        let mut write_index = 0;
        let mut join_phrases = |ids: &mut [u32], margin: usize| {
            while read_index + margin < ids.len() {
                let (id, word_count) = self.table.match_token(&ids[read_index..]);
                ids[write_index] = id;
                write_index += 1;
                read_index += word_count;
            }
            write_index
        };
        for end in document_ends {
            *end = join_phrases(&mut ids[..offset + *end], 0);
        }
        let token_count = join_phrases(ids, self.table.max_phrase_len - 1);
        self.pending_ids.extend_from_slice(&ids[read_index..]);
        ids.truncate(token_count);
        self.resolve_ids(ids, lexicon);
    }

    fn resolve_ids(&mut self, ids: &mut [u32], lexicon: &mut Lexicon) {
        let symbol_count = self.table.symbol_count();
        for id in ids {
            // A branch on whether the id is a symbol would be unpredictable.
            let index = symbol_count.min(*id);
            let base_id = &mut self.lexicon_ids[index as usize];
            if *base_id == UNMAPPED_ID {
                *base_id = lexicon.intern(self.table.mask_number(self.table.symbols.words().get(index as usize)));
            }
            *id = *base_id + (*id - index);
        }
    }
}
