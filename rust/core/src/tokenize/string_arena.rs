//! Compact storage for a list of strings.

use crate::simd::prefetch;
use crate::{Error, Result};

/// A list of strings in one contiguous buffer.
#[derive(Clone, Debug, Default)]
pub struct StringArena {
    pub(super) text: String,
    pub(super) ends: Vec<usize>,
}

impl StringArena {
    /// Restores an arena from the result of [`Self::to_arrays`].
    ///
    /// # Errors
    ///
    /// Returns [`Error::Data`] unless `bytes` is UTF-8 and `ends` are ascending character boundaries.
    pub fn from_arrays(bytes: &[u8], ends: &[i64]) -> Result<Self> {
        let Ok(text) = str::from_utf8(bytes) else {
            return Err(Error::Data("the word list is not valid UTF-8".into()));
        };
        let ends: Vec<_> = ends.iter().map(|&end| end as usize).collect();
        if !ends.is_sorted() || !ends.iter().all(|&end| text.is_char_boundary(end)) {
            return Err(Error::Data("the word offsets are not ascending character boundaries".into()));
        }
        Ok(Self { text: text.to_owned(), ends })
    }

    /// Returns the concatenated bytes and the end offset of each string.
    pub fn to_arrays(&self) -> (Vec<u8>, Vec<i64>) {
        (self.text.clone().into_bytes(), self.ends.iter().map(|&end| end as i64).collect())
    }

    /// Returns the number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Returns whether the arena has no strings.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Appends a string.
    pub fn push(&mut self, word: &str) {
        self.text.push_str(word);
        self.ends.push(self.text.len());
    }

    /// Returns the string at `index`. Panics if it is out of range.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start..self.ends[index]]
    }

    /// Prefetches for a traversal of `ids`, in two stages: the offset of a string, then its text.
    #[inline]
    pub(super) fn prefetch(&self, ids: &[u32]) {
        if ids.len() > 16 {
            prefetch(&self.ends, ids[16] as usize);
            prefetch(self.text.as_bytes(), self.ends[ids[8] as usize].wrapping_sub(1));
        }
    }

    /// Iterates over the strings in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }
}
