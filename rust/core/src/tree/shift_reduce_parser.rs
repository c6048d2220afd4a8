//! A shift-reduce parser for unlabeled binary trees: an averaged perceptron with beam search.
//!
//! Training uses early update, at the first step where the gold sequence leaves the beam (Collins and Roark 2004).

use std::borrow::Cow;

use crate::{Error, Executor, Result, random};

const HASH_BITS: u32 = 19;
const BEAM_WIDTH: usize = 8;
const FEATURE_COUNT: usize = 38;
const MAX_SHORT_WORD_BYTES: usize = 4;
/// The index of the initial state, whose stack is empty.
const INITIAL_STATE: usize = 0;

/// The hashes of a lowercased word and of its class: the word itself if it is short, or else its shape and suffix.
#[derive(Clone, Copy, Default)]
struct WordHashes {
    word: u64,
    class: u64,
}

/// Saved weights depend on this hash function, so it must never change.
fn hash_values(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, |hash, value| (hash ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29))
}

fn hash_word(word: &str) -> WordHashes {
    let lowercase = word.to_lowercase();
    let is_short = lowercase.len() <= MAX_SHORT_WORD_BYTES;
    let shape = match word.chars().next() {
        Some(first) if !is_short => 1 + u64::from(first.is_uppercase()) + 2 * u64::from(first.is_numeric()),
        _ => 0,
    };
    let suffix_len = if is_short { MAX_SHORT_WORD_BYTES } else { 2 };
    let suffix = lowercase.chars().rev().take(suffix_len).map(u64::from);
    let class = hash_values(suffix.chain([shape, u64::from(lowercase.contains('-'))]));
    WordHashes { word: hash_values(lowercase.bytes().map(u64::from)), class }
}

fn hash_sentence(words: &[String]) -> Vec<WordHashes> {
    words.iter().map(|word| hash_word(word)).collect()
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Action {
    #[default]
    Shift,
    Reduce,
}

/// A parser configuration. Its stack is a linked list through earlier states, which the beam shares.
#[derive(Clone, Copy, Default)]
struct State {
    score: f32,
    /// The top node covers the words `start..end`, and its right child starts at `split`.
    start: usize,
    split: usize,
    end: usize,
    /// The state whose top node is the second node of this stack.
    below: usize,
    /// The state to which `action` was applied.
    previous: usize,
    action: Action,
}

impl State {
    /// Returns the length of the top node on an approximately logarithmic scale.
    fn get_size_bucket(&self) -> u64 {
        let len = self.end - self.start;
        u64::from(len.min(3) as u32 + (len + 1).ilog2())
    }
}

fn extract_features(states: &[State], state_index: usize, words: &[WordHashes]) -> [usize; FEATURE_COUNT] {
    let get_word = |index: usize| words.get(index).copied().unwrap_or_default();
    let top = states[state_index];
    let second = states[top.below];
    let top_first = get_word(top.start);
    let top_last = get_word(top.end.wrapping_sub(1));
    let top_split = get_word(top.split);
    let second_first = get_word(second.start);
    let second_last = get_word(second.end.wrapping_sub(1));
    let second_split = get_word(second.split);
    let third_first =
        if second.below == INITIAL_STATE { WordHashes::default() } else { get_word(states[second.below].start) };
    let before_second = get_word(second.start.wrapping_sub(1));
    let next = get_word(top.end);
    let after_next = get_word(top.end + 1);
    let top_size = top.get_size_bucket();
    let second_size = second.get_size_bucket();
    let sizes = hash_values([second_size, top_size]);
    let buffer_size = (words.len() - top.end).min(3) as u64;
    let starts_sentence = u64::from(second.start == 0);
    let templates: [[u64; 3]; FEATURE_COUNT] = [
        [sizes, buffer_size, starts_sentence],
        [second_first.word, second_size, 0],
        [second_last.word, second_size, 0],
        [top_first.word, top_size, 0],
        [top_last.word, top_size, 0],
        [next.word, sizes, 0],
        [after_next.word, 0, 0],
        [before_second.word, second_size, 0],
        [second_first.class, sizes, 0],
        [second_last.class, sizes, 0],
        [top_first.class, sizes, 0],
        [top_last.class, sizes, 0],
        [next.class, sizes, 0],
        [second_first.word, top_first.word, 0],
        [second_first.word, next.word, 0],
        [top_first.word, next.word, 0],
        [top_last.word, next.word, 0],
        [second_last.word, top_first.word, 0],
        [second_first.class, top_first.class, sizes],
        [second_first.class, next.class, second_size],
        [top_first.class, next.class, top_size],
        [top_last.class, next.class, top_size],
        [second_last.class, top_first.class, sizes],
        [second_first.class, top_last.class, sizes],
        [next.class, after_next.class, 0],
        [before_second.class, second_first.class, second_size],
        [third_first.class, second_first.class, second_size],
        [second_first.class, top_first.class, next.class],
        [top_last.class, next.class, after_next.class],
        [second_first.class, top_last.class, next.class],
        [top_split.class, top_first.class, top_size],
        [top_split.class, next.class, top_size],
        [second_split.class, second_first.class, second_size],
        [second_split.class, top_first.class, second_size],
        [next.class, starts_sentence, buffer_size],
        [second_first.word, top_first.class, sizes],
        [second_first.class, top_first.word, sizes],
        [top_last.word, next.class, 0],
    ];
    std::array::from_fn(|index| {
        let hash = hash_values([index as u64 + 1].into_iter().chain(templates[index]));
        (hash >> (64 - HASH_BITS)) as usize
    })
}
fn apply_action(states: &[State], previous: usize, action: Action, score: f32) -> State {
    let top = states[previous];
    match action {
        Action::Shift => {
            State { score, start: top.end, split: top.end, end: top.end + 1, below: previous, previous, action }
        }
        Action::Reduce => {
            let second = states[top.below];
            State { score, start: second.start, split: top.start, end: top.end, below: second.below, previous, action }
        }
    }
}

struct SearchResult {
    states: Vec<State>,
    /// The index of the highest-scoring state of the last step.
    best: usize,
    /// The index of the gold state of the last step, if a gold sequence was provided.
    gold: usize,
}

/// A linear model. A reduce adds the sum of its feature weights to the score, and a shift subtracts it.
pub struct ShiftReduceParser<'a> {
    weights: Cow<'a, [f32]>,
}

impl<'a> ShiftReduceParser<'a> {
    const WEIGHT_COUNT: usize = 1 << HASH_BITS;

    /// Restores a parser from the result of [`Self::into_weights`].
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if `weights` has the wrong length.
    pub fn from_weights(weights: &'a [f32]) -> Result<Self> {
        if weights.len() != Self::WEIGHT_COUNT {
            return Err(Error::Usage(format!("weights has length {}, expected {}", weights.len(), Self::WEIGHT_COUNT)));
        }
        Ok(Self { weights: Cow::Borrowed(weights) })
    }

    /// Returns the weight of each hashed feature.
    pub fn into_weights(self) -> Vec<f32> {
        self.weights.into_owned()
    }

    /// Runs beam search. With `gold_transitions`, it stops as soon as the gold state leaves the beam.
    fn search_beam(&self, words: &[WordHashes], gold_transitions: Option<&[u8]>) -> SearchResult {
        let mut states = vec![State::default()];
        let mut beam = 0..1;
        let mut gold = INITIAL_STATE;
        for step in 0..(2 * words.len()).saturating_sub(1) {
            let mut successors = Vec::with_capacity(2 * BEAM_WIDTH);
            for index in beam {
                let state = states[index];
                let features = extract_features(&states, index, words);
                let reduce_score: f32 = features.iter().map(|&feature| self.weights[feature]).sum();
                if state.end < words.len() {
                    successors.push(apply_action(&states, index, Action::Shift, state.score - reduce_score));
                }
                if state.below != INITIAL_STATE {
                    successors.push(apply_action(&states, index, Action::Reduce, state.score + reduce_score));
                }
            }
            successors.sort_by(|a, b| b.score.total_cmp(&a.score));
            beam = states.len()..states.len() + successors.len().min(BEAM_WIDTH);
            states.extend(&successors[..beam.len()]);
            let Some(gold_transitions) = gold_transitions else { continue };
            let action = if gold_transitions[step] == b'R' { Action::Reduce } else { Action::Shift };
            match beam.clone().find(|&index| states[index].previous == gold && states[index].action == action) {
                Some(index) => gold = index,
                None => {
                    states.push(apply_action(&states, gold, action, 0.0));
                    return SearchResult { states, best: beam.start, gold: beam.end };
                }
            }
        }
        SearchResult { states, best: beam.start, gold }
    }

    /// Returns the predicted transitions, as a string of `S` and `R`.
    pub fn predict_transitions(&self, words: &[String]) -> String {
        let SearchResult { states, best: mut index, .. } = self.search_beam(&hash_sentence(words), None);
        let mut reversed = Vec::new();
        while index != INITIAL_STATE {
            reversed.push(match states[index].action {
                Action::Shift => 'S',
                Action::Reduce => 'R',
            });
            index = states[index].previous;
        }
        reversed.into_iter().rev().collect()
    }

    /// Trains on sentences with their valid transition sequences. Progress is measured in epochs.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] unless each sentence of `n` words has `2n - 1` transitions.
    pub fn train(executor: &Executor, examples: &[(Vec<String>, String)], epochs: usize, seed: u64) -> Result<Self> {
        if let Some(index) = examples.iter().position(|(words, transitions)| transitions.len() + 1 != 2 * words.len()) {
            return Err(Error::Usage(format!("example {index} does not have 2n - 1 transitions for its n words")));
        }
        let examples: Vec<_> =
            examples.iter().map(|(words, transitions)| (hash_sentence(words), transitions.as_bytes())).collect();
        let mut parser = Self { weights: Cow::Owned(vec![0.0; Self::WEIGHT_COUNT]) };
        // The time-weighted sum of each weight's updates, from which the average weight is derived.
        let mut weighted_updates = vec![0f64; Self::WEIGHT_COUNT];
        let mut time = 1.0;
        for epoch in 0..epochs {
            let epoch_key = random::generate_at(seed, epoch as u64);
            let mut order: Vec<_> = (0..examples.len()).collect();
            order.sort_by_cached_key(|&index| random::generate_at(epoch_key, index as u64));
            for (words, transitions) in order.into_iter().map(|index| &examples[index]) {
                let SearchResult { states, mut best, mut gold } = parser.search_beam(words, Some(transitions));
                while best != gold {
                    for (index, sign) in [(gold, 1.0), (best, -1.0)] {
                        let update = if states[index].action == Action::Reduce { sign } else { -sign };
                        for feature in extract_features(&states, states[index].previous, words) {
                            parser.weights.to_mut()[feature] += update;
                            weighted_updates[feature] += time * f64::from(update);
                        }
                    }
                    best = states[best].previous;
                    gold = states[gold].previous;
                }
                time += 1.0;
                executor.check_interrupt()?;
            }
            executor.advance(1);
        }
        for (weight, weighted_update) in parser.weights.to_mut().iter_mut().zip(weighted_updates) {
            *weight -= (weighted_update / time) as f32;
        }
        Ok(parser)
    }
}
