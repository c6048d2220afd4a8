//! The definition of a word.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, is_nfkc_quick};

use super::language::Language;
use super::normalization::{lowercase_word, normalize};
use super::segmentation::{iter_unicode_words, split_tokens};

/// Terminates each token of pretokenized text. This byte never occurs in UTF-8.
pub(crate) const TOKEN_SEPARATOR: u8 = 0xFF;

/// Starts a token that is a context of the preceding word. No CoNLL-U column contains a tab.
pub const CONTEXT_PREFIX: char = '\t';

/// Text without whitespace or CJK punctuation is split at other boundaries once it exceeds this length.
const MAX_UNBROKEN_BYTES: usize = 8 << 20;

/// How text is split into words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Split {
    /// Unicode word boundaries (UAX #29), without punctuation.
    #[default]
    Words,
    /// Unicode whitespace.
    Whitespace,
    /// Tokens provided by the user, which are neither normalized nor split.
    Pretokenized,
    /// Tokens from a parser, which are normalized but not split.
    Parsed,
}

/// A revision of the rules that no other setting controls. Saved files depend on each, so none may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    /// NFKC and Unicode word boundaries only, as in compsem 0.3.0.
    Version1,
    /// Adds dictionary segmentation, hashtags, mentions, emoji, links, character references and footnote marks.
    #[default]
    Version2,
}

/// The settings that define a word. The default splits running text and preserves its case.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tokenizer {
    /// How text is split.
    pub split: Split,
    /// Whether words are lowercased.
    pub lowercase: bool,
    /// Whether a hyphen between two words joins them.
    pub keeps_hyphens: bool,
    /// The rules of elision and casing.
    pub language: Language,
    /// The revision of the other rules.
    pub rules: Rules,
}

impl Tokenizer {
    /// Returns whether text must pass through `markup::remove_markup` before [`Self::for_each_word`].
    pub(super) fn removes_markup(&self) -> bool {
        self.split == Split::Words && self.rules != Rules::Version1
    }

    /// Returns whether the words of a text do not depend on the case of its ASCII letters.
    pub(super) fn ignores_ascii_case(&self) -> bool {
        self.lowercase && self.split != Split::Pretokenized && self.language != Language::Turkic
    }

    /// Calls `emit` with each word of `text`.
    pub(super) fn for_each_word(&self, text: &str, mut emit: impl FnMut(&str)) {
        if self.split == Split::Pretokenized {
            emit(text);
        } else if let Some(word) = self.match_simple_word(text, &mut [0; 64]) {
            emit(word);
        } else {
            self.for_each_word_general(text, emit);
        }
    }

    /// The fast path: returns `text` as one word if it is short and has only simple letters, as most spans do.
    fn match_simple_word<'a>(&self, text: &'a str, buffer: &'a mut [u8; 64]) -> Option<&'a str> {
        if self.language == Language::Turkic && text.contains('I') {
            return None;
        }
        let mut len = 0;
        for letter in text.chars() {
            if letter.is_ascii_alphanumeric() {
                *buffer.get_mut(len)? = letter as u8 | 0x20; // digits have this bit already
                len += 1;
                continue;
            }
            let is_literal = self.split != Split::Words
                && (letter.is_ascii_graphic() || self.split == Split::Parsed && letter.is_ascii());
            let lowercase = if is_literal { letter.to_ascii_lowercase() } else { lowercase_simple_letter(letter)? };
            len += lowercase.encode_utf8(buffer.get_mut(len..len + 4)?).len();
        }
        if len == 0 {
            return None;
        }
        // SAFETY: the bytes are ASCII or the results of `encode_utf8`.
        Some(if self.lowercase { unsafe { str::from_utf8_unchecked(&buffer[..len]) } } else { text })
    }

    fn for_each_word_general(&self, text: &str, mut emit: impl FnMut(&str)) {
        let mut emit_cased = |word: &str| match word {
            "" => {}
            _ if self.lowercase => emit(&lowercase_word(word, self)),
            _ => emit(word),
        };
        let normalized = normalize(text, self);
        match (self.split, self.rules) {
            (Split::Words, Rules::Version1) => iter_unicode_words(&normalized).for_each(emit_cased),
            (Split::Words, _) => split_tokens(&normalized, self, &mut emit_cased),
            (Split::Whitespace, _) => normalized.split_whitespace().for_each(emit_cased),
            _ => emit_cased(if normalized.is_empty() { text } else { &normalized }),
        }
    }

    /// Returns the last index at which `bytes` can be split without changing its words.
    ///
    /// If more than 8 MB have no such index, it returns one that may split a URL or a Chinese word.
    pub fn find_last_boundary(&self, bytes: &[u8]) -> Option<usize> {
        let find = |tokenizer: &Self| (1..bytes.len()).rfind(|&index| tokenizer.starts_at_boundary(&bytes[index..]));
        match find(self) {
            None if bytes.len() > MAX_UNBROKEN_BYTES => find(&Self { rules: Rules::Version1, ..*self }),
            boundary => boundary,
        }
    }

    /// Returns whether a word boundary precedes the first character of `bytes` in every context.
    pub(super) fn starts_at_boundary(&self, bytes: &[u8]) -> bool {
        let first = match *bytes {
            [a, ..] if a.is_ascii() => u32::from(a),
            [a @ 0xE0..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..] => {
                u32::from(a & 0x0F) << 12 | u32::from(b & 0x3F) << 6 | u32::from(c & 0x3F)
            }
            [0xC2, 0xA0, ..] => 0xA0,
            _ => return false,
        };
        let Some(first) = char::from_u32(first) else { return false };
        match self.split {
            Split::Pretokenized | Split::Parsed => false,
            Split::Whitespace => first.is_whitespace(),
            Split::Words if self.rules != Rules::Version1 => matches!(first, '、' | '。') || first.is_whitespace(),
            Split::Words => {
                first.is_whitespace()
                    || matches!(first,
                        '!' | '#'..='&' | '('..='+' | '-' | '/' | '?'
                        | '\u{0E01}'..='\u{0E2E}' // Thai consonants
                        | '\u{0F0B}' // the Tibetan syllable mark
                        | '\u{1000}'..='\u{1021}' // Myanmar consonants
                        | '\u{1780}'..='\u{17A2}' // Khmer consonants
                        | '、' | '。'
                        | '\u{3041}'..='\u{3096}' // hiragana
                        | '\u{4E00}'..='\u{9FFF}' // ideographs
                    )
            }
        }
    }
}

/// Lowercases a simple letter outside ASCII: one that joins adjacent letters and whose form does not depend on them.
/// The result of the general rules is cached for each letter.
#[inline]
fn lowercase_simple_letter(letter: char) -> Option<char> {
    const NOT_SIMPLE: u16 = 0xD800; // A surrogate, which `char::from_u32` rejects.
    static CACHE: [AtomicU16; 1 << 16] = [const { AtomicU16::new(0) }; 1 << 16];
    if letter.is_ascii() {
        return None;
    }
    let entry = CACHE.get(letter as usize)?;
    if entry.load(Relaxed) == 0 {
        let is_stable = |c| canonical_combining_class(c) == 0 && is_nfkc_quick([c].into_iter()) == IsNormalized::Yes;
        let lowercase = letter.to_lowercase().next().unwrap_or(letter);
        let joins_letters = |rules| {
            let mut words = Vec::new();
            let tokenizer = Tokenizer { lowercase: true, rules, ..Tokenizer::default() };
            tokenizer.for_each_word_general(&format!("{letter}a{letter}"), |word| words.push(word.to_owned()));
            words == [format!("{lowercase}a{lowercase}")]
        };
        let is_simple = letter.is_alphabetic()
            && is_stable(letter)
            && is_stable(lowercase)
            && joins_letters(Rules::Version1)
            && joins_letters(Rules::Version2);
        entry.store(u16::try_from(lowercase).ok().filter(|_| is_simple).unwrap_or(NOT_SIMPLE), Relaxed);
    }
    char::from_u32(entry.load(Relaxed).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn match_simple_word_agrees_with_general_rules() {
        let tokenizer = Tokenizer { lowercase: true, ..Tokenizer::default() };
        let mut match_count = 0;
        for c in '\0'..='\u{FFFF}' {
            for text in [format!("{c}"), format!("{c}{c}7"), format!("Ж{c}"), format!("가{c}E"), format!("א{c}क")]
            {
                if let Some(word) = tokenizer.match_simple_word(&text, &mut [0; 64]) {
                    let mut words = Vec::new();
                    tokenizer.for_each_word_general(&text, |word| words.push(word.to_owned()));
                    assert_eq!(words, [word], "{text:?}");
                    match_count += 1;
                }
            }
        }
        assert!(match_count > 50_000);
    }
}
