//! The top-scoring words for a batch of queries. Ties go to the earlier, more frequent word.

use crate::simd::{compute_mask, iter_set_bits, vectorized};
use crate::{Error, Executor, Result};

/// The padding of a result that has fewer than `k` words.
pub const NO_WORD: i64 = -1;
const SCORES_PER_TASK: usize = 1 << 19;

/// Retains the `k` highest scores. NaN and -inf are ignored.
struct TopK {
    k: usize,
    entries: Vec<(f32, usize)>,
    threshold: f32,
}

impl TopK {
    fn new(k: usize) -> Self {
        Self { k, entries: Vec::new(), threshold: f32::NEG_INFINITY }
    }

    /// Adds the scores of 64 consecutive words. Few exceed the threshold, so the comparison dominates the cost.
    #[inline(always)]
    fn push_scores(&mut self, first_word: usize, scores: &[f32; 64], excluded: &[i64]) {
        let threshold = self.threshold;
        if !scores.iter().fold(false, |any, &score| any | (score > threshold)) {
            return;
        }
        for offset in iter_set_bits(compute_mask(scores, |score| score > threshold)) {
            if !excluded.contains(&((first_word + offset) as i64)) {
                self.entries.push((scores[offset], first_word + offset));
            }
        }
        if self.entries.len() >= 2 * self.k {
            self.prune();
        }
    }

    fn prune(&mut self) {
        self.entries.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        self.entries.truncate(self.k);
        if self.entries.len() == self.k {
            self.threshold = self.entries[self.k - 1].0;
        }
    }
}

/// The function that combines the cosines between a candidate and a query's words.
#[derive(Clone, Copy)]
pub enum Objective {
    /// The cosine with one word.
    Cosine,
    /// 3CosAdd for a : b :: c : ?, which is `b - a + c`.
    Add,
    /// 3CosMul (Levy and Goldberg 2014): `b * c / (a + 0.001)`, with cosines rescaled to [0, 1].
    Multiply,
}

/// A batch of top-k queries over precomputed cosines.
pub struct TopKSearch<'a> {
    /// Rows of `word_count` cosines each. NaN excludes a word from every result.
    pub cosines: &'a [f32],
    /// The number of columns of `cosines`.
    pub word_count: usize,
    /// For each query, its rows of `cosines`. [`Objective::Cosine`] uses only the first.
    pub queries: &'a [[i64; 3]],
    /// For each query, the words to exclude from its result, padded with [`NO_WORD`].
    pub excluded: &'a [[i64; 3]],
    /// The scoring function.
    pub objective: Objective,
    /// The number of results per query.
    pub k: usize,
}

impl TopKSearch<'_> {
    /// Returns the `k` best words of each query and their scores, in descending order of score.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if `k` is zero, a row index is out of range or `excluded` has the wrong length.
    pub fn run(&self, executor: &Executor) -> Result<(Vec<i64>, Vec<f32>)> {
        let row_count = self.cosines.len().checked_div(self.word_count).map_or(i64::MAX, |count| count as i64);
        let rows_are_valid = self.queries.as_flattened().iter().all(|row| (0..row_count).contains(row));
        if self.k == 0 || self.queries.len() != self.excluded.len() || !rows_are_valid {
            let message = format!("expected k > 0 and, per query, exclusions and row indices below {row_count}");
            return Err(Error::Usage(message));
        }
        let mut words = vec![NO_WORD; self.queries.len() * self.k];
        let mut scores = vec![f32::NAN; words.len()];
        let batch_size = SCORES_PER_TASK.div_ceil(self.word_count.max(1));
        let batches = words.chunks_mut(batch_size * self.k).zip(scores.chunks_mut(batch_size * self.k));
        executor.for_each(batches.enumerate(), |(task_index, (words, scores))| {
            let outputs = words.chunks_mut(self.k).zip(scores.chunks_mut(self.k));
            for (query, (words, scores)) in (task_index * batch_size..).zip(outputs) {
                let best = vectorized!(match self.objective {
                    Objective::Cosine => self.find_top_words(query, |a, _, _| a),
                    Objective::Add => self.find_top_words(query, |a, b, c| b - a + c),
                    Objective::Multiply =>
                        self.find_top_words(query, |a, b, c| (b + 1.0) * (c + 1.0) / (2.0 * a + 2.004)),
                });
                for (rank, (score, word)) in best.into_iter().enumerate() {
                    words[rank] = word as i64;
                    scores[rank] = score;
                }
            }
            Ok(())
        })?;
        Ok((words, scores))
    }

    #[inline(always)]
    fn find_top_words(&self, query: usize, score: impl Fn(f32, f32, f32) -> f32) -> Vec<(f32, usize)> {
        let split_row = |row: i64| self.cosines[row as usize * self.word_count..][..self.word_count].as_chunks::<64>();
        let [(a_chunks, a_tail), (b_chunks, b_tail), (c_chunks, c_tail)] = self.queries[query].map(split_row);
        let mut top = TopK::new(self.k);
        let mut scores = [f32::NAN; 64];
        for (chunk_index, ((a, b), c)) in a_chunks.iter().zip(b_chunks).zip(c_chunks).enumerate() {
            for i in 0..64 {
                scores[i] = score(a[i], b[i], c[i]);
            }
            top.push_scores(64 * chunk_index, &scores, &self.excluded[query]);
        }
        scores.fill(f32::NAN);
        for i in 0..a_tail.len() {
            scores[i] = score(a_tail[i], b_tail[i], c_tail[i]);
        }
        top.push_scores(64 * a_chunks.len(), &scores, &self.excluded[query]);
        top.prune();
        top.entries
    }
}
