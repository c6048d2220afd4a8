//! Samples the occurrences of some words, with their contexts, in one pass over a token stream.

use crate::random::generate_at;
use crate::tokenize::{DOCUMENT_START, TokenStream};
use crate::{Error, Executor, Result};

const TOKENS_PER_TASK: u64 = 1 << 16;

/// The sampled occurrences of one slot, in stream order.
#[derive(Default)]
pub struct Occurrences {
    /// The document of each occurrence.
    pub documents: Vec<u32>,
    /// `2 * window` context rows for each occurrence.
    pub contexts: Vec<u32>,
}

/// One pass over a token stream. A slot collects the occurrences of one or more lexicon ids.
pub struct OccurrenceScan<'a> {
    /// The tokens of all groups.
    pub tokens: &'a TokenStream,
    /// The position of each document's first token, followed by the number of tokens.
    pub document_offsets: &'a [i64],
    /// The group of each document.
    pub document_groups: &'a [i64],
    /// The context row of each lexicon id.
    pub context_rows: &'a [u32],
    /// The context row of a position outside the document.
    pub padding_row: u32,
    /// The number of context words on each side.
    pub window: usize,
    /// The slot of each lexicon id. An id whose slot is out of range is ignored.
    pub slots: &'a [u32],
    /// For each slot, the probability of sampling an occurrence in each group.
    pub keep_probabilities: &'a [f64],
    /// The number of groups.
    pub group_count: usize,
    /// The seed of the sampling, which otherwise depends only on the position.
    pub seed: u64,
}

impl OccurrenceScan<'_> {
    /// Returns the occurrences of each slot. `capacities` holds the number of them to allocate for.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if the arrays disagree, and otherwise any error from reading the stream.
    pub fn run(&self, executor: &Executor, capacities: &[usize]) -> Result<Vec<Occurrences>> {
        let is_consistent = self.document_offsets.len() == self.document_groups.len() + 1
            && self.document_offsets.first() == Some(&0)
            && self.document_offsets.last() == Some(&(self.tokens.len() as i64))
            && self.document_offsets.is_sorted()
            && self.document_groups.iter().all(|&group| (group as usize) < self.group_count)
            && self.slots.len() == self.context_rows.len()
            && self.keep_probabilities.len() == capacities.len() * self.group_count;
        if !is_consistent {
            return Err(Error::Usage("the documents, slots and keep_probabilities of a scan disagree".into()));
        }
        let width = 2 * self.window;
        let allocate = |&capacity: &usize| Occurrences {
            documents: Vec::with_capacity(capacity),
            contexts: Vec::with_capacity(capacity * width),
        };
        let mut occurrences: Vec<_> = capacities.iter().map(allocate).collect();
        executor.map_to_sink(
            (0..self.tokens.len()).step_by(TOKENS_PER_TASK as usize),
            |start| self.scan_range(start, capacities.len()),
            |records| {
                for record in records.chunks_exact(2 + width) {
                    let slot = &mut occurrences[record[0] as usize];
                    slot.documents.push(record[1]);
                    slot.contexts.extend_from_slice(&record[2..]);
                }
                Ok(())
            },
        )?;
        Ok(occurrences)
    }

    /// Returns the slot, the document and the context rows of each occurrence in the task that begins at `start`.
    fn scan_range(&self, start: u64, slot_count: usize) -> Result<Vec<u32>> {
        let stop = (start + TOKENS_PER_TASK).min(self.tokens.len());
        let window = self.window as u64;
        let padded_start = start.saturating_sub(window);
        let tokens = self.tokens.read_range(padded_start..(stop + window).min(self.tokens.len()))?;
        let get_id = |position: u64| (tokens[(position - padded_start) as usize] & !DOCUMENT_START) as usize;

        // Selecting without a branch avoids a misprediction for each match.
        let mut positions = vec![0; (stop - start) as usize];
        let mut match_count = 0;
        for position in start..stop {
            let slot = *self.slots.get(get_id(position)).ok_or_else(Error::corrupt_work_file)?;
            positions[match_count] = position;
            match_count += usize::from((slot as usize) < slot_count);
        }

        let mut records = Vec::new();
        let mut document = self.document_offsets.partition_point(|&offset| offset as u64 <= start) - 1;
        for &position in &positions[..match_count] {
            while self.document_offsets[document + 1] as u64 <= position {
                document += 1;
            }
            let slot = self.slots[get_id(position)];
            let group = self.document_groups[document] as usize;
            let draw = (generate_at(self.seed, position) >> 11) as f64 / (1u64 << 53) as f64;
            if draw >= self.keep_probabilities[slot as usize * self.group_count + group] {
                continue;
            }
            let extent = self.document_offsets[document] as u64..self.document_offsets[document + 1] as u64;
            let get_context_row = |context: u64| match extent.contains(&context) {
                true => self.context_rows.get(get_id(context)).copied().unwrap_or(self.padding_row),
                false => self.padding_row,
            };
            records.extend([slot, document as u32]);
            records.extend((0..window).map(|index| get_context_row(position.wrapping_sub(window - index))));
            records.extend((0..window).map(|index| get_context_row(position + 1 + index)));
        }
        Ok(records)
    }
}
