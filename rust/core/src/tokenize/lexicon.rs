//! The table of distinct words.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::string_arena::StringArena;
use crate::simd::prefetch;
use crate::{Executor, Result};

/// The id of a word that is absent from the target of an id mapping.
pub const UNMAPPED_ID: u32 = u32::MAX;
const PREFETCH_BATCH_SIZE: usize = 64;
const WORDS_PER_TASK: usize = 1 << 14;

/// An id with 32 bits of its word's hash, so that resizing the table reads no words.
struct Entry {
    id: u32,
    hash: u32,
}

type IdTable = HashTable<Entry>;

/// Distinct words with their counts. Ids follow the order of first occurrence.
#[derive(Default)]
pub struct Lexicon {
    words: StringArena,
    /// Built on the first lookup. A large list of contexts may never need it.
    table: OnceLock<IdTable>,
    hasher: RandomState,
    /// The count of each word, by id.
    pub counts: Vec<u64>,
    identity: Arc<()>,
    /// For a subset, the identity of the original lexicon and the ids of the words in it.
    origin: Option<(Arc<()>, Vec<u32>)>,
}

fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn insert_entry(table: &mut IdTable, id: u32, hash: u32) {
    table.insert_unique(widen_hash(hash), Entry { id, hash }, |entry| widen_hash(entry.hash));
}

impl Lexicon {
    /// Copies the words with the distinct `ids`, and their counts. Strips `prefix_len` bytes from each word.
    pub fn select_subset(&self, ids: impl Iterator<Item = u32>, prefix_len: usize) -> Self {
        let mut subset = Self::default();
        let mut ids: Vec<_> = ids.collect();
        for (index, &id) in ids.iter().enumerate() {
            self.words.prefetch(&ids[index..]);
            subset.words.push(&self.words.get(id as usize)[prefix_len..]);
        }
        subset.counts = ids.iter().map(|&id| self.counts[id as usize]).collect();
        subset.origin = Some(match &self.origin {
            Some((identity, original_ids)) if original_ids.len() == self.counts.len() => {
                for id in &mut ids {
                    *id = original_ids[*id as usize];
                }
                (identity.clone(), ids)
            }
            _ => (self.identity.clone(), ids),
        });
        subset
    }

    /// Returns the words, by id.
    pub fn words(&self) -> &StringArena {
        &self.words
    }

    /// Iterates over the words and their counts, by id.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.words.iter().zip(self.counts.iter().copied())
    }

    /// Estimates the memory usage, including the next resize of the hash table.
    pub fn estimate_bytes(&self) -> usize {
        self.words.text.len() + 16 * self.words.len() + 3 * self.table.get().map_or(0, IdTable::allocation_size)
    }

    #[inline]
    fn hash_word(&self, word: &str) -> u32 {
        self.hasher.hash_one(word) as u32
    }

    /// Returns the id of `word`, if it is present.
    #[inline]
    pub fn get_id(&self, word: &str) -> Option<u32> {
        self.find_id(word, self.hash_word(word))
    }

    #[inline]
    fn find_id(&self, word: &str, hash: u32) -> Option<u32> {
        let table = self.table.get_or_init(|| {
            let mut table = IdTable::with_capacity(self.words.len());
            for (word, id) in self.words.iter().zip(0..) {
                insert_entry(&mut table, id, self.hash_word(word));
            }
            table
        });
        let is_match = |entry: &Entry| entry.hash == hash && self.words.get(entry.id as usize) == word;
        table.find(widen_hash(hash), is_match).map(|entry| entry.id)
    }

    /// Returns the id of `word`. A new word is inserted with a count of zero.
    #[inline]
    pub fn intern(&mut self, word: &str) -> u32 {
        let hash = self.hash_word(word);
        self.find_id(word, hash).unwrap_or_else(|| {
            let id = self.words.len() as u32;
            self.words.push(word);
            self.counts.push(0);
            insert_entry(self.table.get_mut().expect("the lookup initializes the table"), id, hash);
            id
        })
    }

    /// Interns each of `words` and appends its id to `ids`.
    pub fn intern_all(&mut self, words: &StringArena, ids: &mut Vec<u32>) {
        for start in (0..words.len()).step_by(PREFETCH_BATCH_SIZE) {
            let batch = start..words.len().min(start + PREFETCH_BATCH_SIZE);
            // Comparing a word takes two more dependent loads. Prefetching for the batch overlaps their latencies.
            if let Some(table) = self.table.get() {
                let mut candidate_ids = [0; PREFETCH_BATCH_SIZE];
                for (id, index) in candidate_ids.iter_mut().zip(batch.clone()) {
                    let hash = self.hash_word(words.get(index));
                    let entry = table.find(widen_hash(hash), |entry| entry.hash == hash);
                    *id = entry.map_or(0, |entry| entry.id as usize);
                    prefetch(&self.words.ends, *id);
                }
                for end in candidate_ids.iter().filter_map(|&id| self.words.ends.get(id)) {
                    prefetch(self.words.text.as_bytes(), end.wrapping_sub(1));
                }
            }
            ids.extend(batch.map(|index| self.intern(words.get(index))));
        }
    }

    /// Adds `count` occurrences of `word`.
    pub fn add_count(&mut self, word: &str, count: u64) {
        let id = self.intern(word);
        self.counts[id as usize] += count;
    }

    /// Maps each id to the id of the same word in `target`, where words are stored without `prefix`.
    ///
    /// A word without the prefix maps to [`UNMAPPED_ID`]. Any other word that `target` lacks maps to `default_id`.
    ///
    /// # Errors
    ///
    /// Returns [`crate::Error::Interrupted`] if the call is canceled.
    pub fn map_ids(
        &self,
        executor: &Executor,
        target: &Self,
        prefix: Option<char>,
        default_id: u32,
    ) -> Result<Vec<u32>> {
        let has_prefix = |word: &str| prefix.is_none() || word.chars().next() == prefix;
        let mut id_map: Vec<_> =
            self.words.iter().map(|word| if has_prefix(word) { default_id } else { UNMAPPED_ID }).collect();
        if let Some((identity, original_ids)) = &target.origin
            && Arc::ptr_eq(identity, &self.identity)
            && original_ids.len() == target.counts.len()
        {
            for (&id, target_id) in original_ids.iter().zip(0..) {
                id_map[id as usize] = target_id;
            }
            return Ok(id_map);
        }
        let target_words = &target.words;
        let look_up_batch = |start: usize| {
            let mut prefixed_word = String::new();
            let look_up_word = |target_id| {
                prefixed_word.clear();
                prefixed_word.extend(prefix);
                prefixed_word.push_str(target_words.get(target_id));
                self.get_id(&prefixed_word)
            };
            let ids: Vec<_> = (start..target_words.len().min(start + WORDS_PER_TASK)).map(look_up_word).collect();
            Ok((start as u32, ids))
        };
        executor.map_to_sink((0..target_words.len()).step_by(WORDS_PER_TASK), look_up_batch, |(start, ids)| {
            for (id, target_id) in ids.into_iter().zip(start..) {
                if let Some(id) = id {
                    id_map[id as usize] = target_id;
                }
            }
            Ok(())
        })?;
        Ok(id_map)
    }

    /// Returns the ids of the words that occur at least `min_count` times, by descending count and then spelling.
    ///
    /// # Errors
    ///
    /// Returns [`crate::Error::Interrupted`] if the call is canceled.
    pub fn rank_by_count(&self, executor: &Executor, min_count: u64) -> Result<Vec<u32>> {
        // The key includes a 16-byte prefix of the word, which breaks most ties without reading the arena.
        let build_key = |id: u32| {
            let mut prefix = [0; 16];
            for (slot, byte) in prefix.iter_mut().zip(self.words.get(id as usize).bytes()) {
                *slot = byte;
            }
            let prefix = u128::from_be_bytes(prefix);
            let key = (u128::from(!self.counts[id as usize]) << 64 | prefix >> 64, prefix as u64);
            (key, id)
        };
        let frequent_ids = (0..self.counts.len() as u32).filter(|&id| self.counts[id as usize] >= min_count);
        let mut keys: Vec<_> = frequent_ids.map(build_key).collect();
        let compare = |(a_key, a_id): &(_, u32), (b_key, b_id): &(_, u32)| {
            Ord::cmp(a_key, b_key).then_with(|| self.words.get(*a_id as usize).cmp(self.words.get(*b_id as usize)))
        };
        // Partitioning at the median takes linear time, and gives each thread an independent slice to sort.
        let mut partitions = vec![&mut keys[..]];
        while partitions.len() < executor.thread_count() && partitions[0].len() > WORDS_PER_TASK {
            let halves = partitions.into_iter().flat_map(|partition| {
                let middle = partition.len() / 2;
                partition.select_nth_unstable_by(middle, compare);
                <[_; 2]>::from(partition.split_at_mut(middle))
            });
            partitions = halves.collect();
        }
        executor.for_each(partitions.into_iter(), |partition| {
            partition.sort_unstable_by(compare);
            Ok(())
        })?;
        Ok(keys.into_iter().map(|(_, id)| id).collect())
    }
}
