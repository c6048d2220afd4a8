//! The character n-grams of words.
//!
//! A word is lower-cased and enclosed in spaces, which mark its ends. The underscores of a phrase become spaces too.

use std::ops::RangeInclusive;

use crate::linalg::CsrMatrix;
use crate::tokenize::{Lexicon, StringArena};
use crate::{Executor, Result};

const WORDS_PER_TASK: usize = 2048;

/// Buffers that are reused for each word.
#[derive(Default)]
struct NgramSplitter {
    text: String,
    boundaries: Vec<usize>,
    ids: Vec<u32>,
}

impl NgramSplitter {
    /// Returns the distinct ids that `get_id` gives to the n-grams of `word`, in ascending order.
    ///
    /// An n-gram without an id ends the search at its position: every extension of it occurs in no more words.
    fn find_ids(
        &mut self,
        word: &str,
        lengths: &RangeInclusive<usize>,
        mut get_id: impl FnMut(&str) -> Option<u32>,
    ) -> &[u32] {
        self.text.clear();
        self.text.push(' ');
        self.text.extend(word.chars().flat_map(char::to_lowercase).map(|c| if c == '_' { ' ' } else { c }));
        self.text.push(' ');
        self.boundaries.clear();
        self.boundaries.extend(self.text.char_indices().map(|(offset, _)| offset));
        self.boundaries.push(self.text.len());
        self.ids.clear();
        for (index, &start) in self.boundaries.iter().enumerate() {
            let ends = self.boundaries[index..].iter().take(lengths.end().saturating_add(1)).skip(*lengths.start());
            self.ids.extend(ends.map_while(|&end| get_id(&self.text[start..end])));
        }
        self.ids.sort_unstable();
        self.ids.dedup();
        &self.ids
    }
}

/// Returns the n-grams whose numbers of characters are in `lengths`, each with the number of `words` that contain it.
///
/// # Errors
///
/// Returns [`crate::Error::Interrupted`] if the call is canceled.
pub fn count_ngrams(executor: &Executor, words: &StringArena, lengths: RangeInclusive<usize>) -> Result<Lexicon> {
    let mut ngrams = Lexicon::default();
    let mut splitter = NgramSplitter::default();
    for (index, word) in words.iter().enumerate() {
        if index % WORDS_PER_TASK == 0 {
            executor.check_interrupt()?;
        }
        for &id in splitter.find_ids(word, &lengths, |ngram| Some(ngrams.intern(ngram))) {
            ngrams.counts[id as usize] += 1;
        }
    }
    Ok(ngrams)
}

/// Builds the binary matrix of `words` by `ngrams`, which must be the most frequent results of [`count_ngrams`].
///
/// # Errors
///
/// Returns [`crate::Error::Interrupted`] if the call is canceled.
pub fn encode_ngrams(
    executor: &Executor,
    words: &StringArena,
    ngrams: &Lexicon,
    lengths: RangeInclusive<usize>,
) -> Result<CsrMatrix<f32>> {
    let column_count = ngrams.counts.len();
    let encode_batch = |start: usize| {
        let mut batch = CsrMatrix::with_capacity(column_count, 0);
        let mut splitter = NgramSplitter::default();
        for index in start..words.len().min(start + WORDS_PER_TASK) {
            batch.indices.extend(splitter.find_ids(words.get(index), &lengths, |ngram| ngrams.get_id(ngram)));
            batch.end_row();
        }
        batch.values.resize(batch.indices.len(), 1.0);
        Ok(batch)
    };
    let mut matrix = CsrMatrix::with_capacity(column_count, 0);
    executor.map_to_sink((0..words.len()).step_by(WORDS_PER_TASK), encode_batch, |batch| {
        matrix.append(&batch);
        Ok(())
    })?;
    Ok(matrix)
}
