//! The result type and the header syntax that the readers share.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::tokenize::Lexicon;

pub const MAX_DIM: usize = 1 << 20;
pub const INVALID_WORD_MESSAGE: &str =
    "the word is not valid in its encoding (UTF-8 by default). Specify the encoding.";
/// The first lowercase letter outside ASCII in Latin-1.
const LATIN1_LOWERCASE_START: u8 = 0xDF;

/// The word of an entry.
pub enum Word<'a> {
    /// Valid text, which may be blank.
    Text(Cow<'a, str>),
    /// UTF-8 that ends inside a character. word2vec cuts long words at a fixed number of bytes.
    Truncated {
        /// Whether the bytes are also a plausible word in Latin-1, such as `caf\xE9`.
        is_ambiguous: bool,
    },
    /// Any other bytes.
    Invalid,
}

impl<'a> Word<'a> {
    pub fn decode(bytes: &'a [u8], encoding: &'static Encoding) -> Self {
        if let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(bytes) {
            return Self::Text(text);
        }
        if encoding != UTF_8 || str::from_utf8(bytes).is_err_and(|error| error.error_len().is_some()) {
            return Self::Invalid;
        }
        let is_ambiguous = matches!(bytes, [prefix @ .., LATIN1_LOWERCASE_START..=u8::MAX] if prefix.is_ascii());
        Self::Truncated { is_ambiguous }
    }

    /// Copies the word, or returns the error message if it is invalid.
    pub fn into_valid(self) -> Result<Word<'static>, String> {
        match self {
            Self::Text(text) => Ok(Word::Text(text.into_owned().into())),
            Self::Truncated { is_ambiguous } => Ok(Word::Truncated { is_ambiguous }),
            Self::Invalid => Err(INVALID_WORD_MESSAGE.into()),
        }
    }

    /// Returns the text, unless it is blank or malformed.
    pub fn get_usable_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) if !text.trim_ascii().is_empty() => Some(text),
            _ => None,
        }
    }

    /// Returns whether the word may indicate that the file has another encoding.
    pub fn suggests_other_encoding(&self) -> bool {
        matches!(self, Self::Truncated { is_ambiguous: true } | Self::Invalid)
    }
}

/// An entry that was ignored because its word is blank or malformed.
pub struct SkippedEntry {
    /// The line, or in a binary file the number of the vector.
    pub position: u64,
    pub(super) suggests_other_encoding: bool,
}

/// The content of a vector file.
pub struct WordVectors {
    /// The distinct words, in file order, with their counts if the file has any.
    pub words: Lexicon,
    /// The number of values per word.
    pub dim: usize,
    /// The row-major matrix of vectors.
    pub values: Vec<f32>,
    /// The word and position of each entry that was ignored because its word occurred earlier.
    pub duplicates: Vec<(String, u64)>,
    /// The entries without a usable word.
    pub skipped: Vec<SkippedEntry>,
    /// What a position counts: `"line"` or `"vector"`.
    pub position_unit: &'static str,
    pub(super) entry_count: usize,
}

impl WordVectors {
    pub(super) fn new(dim: usize, position_unit: &'static str) -> Self {
        Self {
            words: Lexicon::default(),
            dim,
            values: Vec::new(),
            duplicates: Vec::new(),
            skipped: Vec::new(),
            position_unit,
            entry_count: 0,
        }
    }

    /// Adds an entry, and returns whether its word is new and therefore has the next row.
    pub(super) fn push_entry(&mut self, word: &Word, values: &[f32], position: u64) -> bool {
        self.entry_count += 1;
        let Some(text) = word.get_usable_text() else {
            self.skipped.push(SkippedEntry { position, suggests_other_encoding: word.suggests_other_encoding() });
            return false;
        };
        let is_new = self.words.intern(text) as usize * self.dim == self.values.len();
        if is_new {
            self.values.extend_from_slice(values);
        } else {
            self.duplicates.push((text.to_owned(), position));
        }
        is_new
    }

    /// Returns the position of a word that seems to be in another encoding, unless a valid word disproves that.
    pub(super) fn find_encoding_mismatch(&self) -> Option<u64> {
        let entry = self.skipped.iter().find(|entry| entry.suggests_other_encoding)?;
        self.words.words().iter().all(str::is_ascii).then_some(entry.position)
    }
}

/// Replaces `values` by the little-endian floats in `bytes`.
pub fn decode_floats(bytes: &[u8], values: &mut Vec<f32>) {
    values.clear();
    values.extend(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
}

/// Checks every value without an early exit, so that the loop vectorizes.
pub fn are_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |finite, value| finite & value.is_finite())
}

/// Parses a word2vec header line as the row count and the dimension.
pub fn parse_header(line: &[u8]) -> Option<(usize, usize)> {
    let mut fields = str::from_utf8(line).ok()?.split_ascii_whitespace().map(|field| field.parse().ok());
    let row_count = fields.next()??;
    let dim = fields.next()??;
    (fields.next().is_none() && (1..=MAX_DIM).contains(&dim)).then_some((row_count, dim))
}
