//! Parallel training whose result does not depend on the thread count: stratified SGD (Gemulla et al. 2011).
//!
//! The words and the contexts are each divided into classes, so the training pairs fall into a square grid of blocks.
//! Blocks that share neither a grid row nor a grid column update disjoint vectors, provided that each draws its
//! negatives from its own context class (Zhu et al. 2019). Each round trains one diagonal of the grid in parallel.

use super::{AliasSampler, Epoch, EpochTotals, Examples, MAX_INPUTS, REFERENCE_WINDOW, interpolate_rate};
use crate::count::TokenRange;
use crate::{Executor, Result, random};

/// Also the maximum number of busy threads. More classes would leave fewer pairs to share each step's negatives.
const MAX_CLASS_COUNT: usize = 16;
/// A smaller class would offer too few distinct negatives.
const MIN_CLASS_SIZE: usize = 64;
/// The mean number of pairs in a block if no token is subsampled. A full grid then takes 64 MB.
const PAIRS_PER_BLOCK: usize = 1 << 15;

#[derive(Clone, Copy)]
struct Pair {
    input: u32,
    target: u32,
}

/// A random division of the ids into classes.
struct Partition {
    class_count: usize,
    classes: Vec<u8>,
}

impl Partition {
    /// Gives each class one of every `class_count` consecutive ids. Ids follow frequency, so the classes are balanced.
    fn new(id_count: usize, class_count: usize, key: u64) -> Self {
        let assign_class = |id: usize| {
            let rotation = random::generate_at(key, (id / class_count) as u64) >> 32;
            ((id + rotation as usize) % class_count) as u8
        };
        Self { class_count, classes: (0..id_count).map(assign_class).collect() }
    }

    fn get_block(&self, input_class: usize, target_class: usize) -> usize {
        input_class * self.class_count + target_class
    }

    /// Returns the pairs of `examples` in each block.
    fn split_into_blocks(&self, examples: &Examples) -> Vec<Vec<Pair>> {
        let get_class = |id: u32| usize::from(self.classes[id as usize]);
        let mut blocks = vec![Vec::new(); self.class_count * self.class_count];
        for target in &examples.targets {
            for &input in &examples.inputs[target.input_range.clone()] {
                blocks[self.get_block(get_class(input), get_class(target.id))].push(Pair { input, target: target.id });
            }
        }
        blocks.iter_mut().for_each(Vec::shrink_to_fit);
        blocks
    }
}

/// The noise distribution, conditioned on a class.
struct ClassNoise {
    ids: Vec<u32>,
    sampler: AliasSampler,
}

impl ClassNoise {
    fn new(weights: &[f64], partition: &Partition, class: usize) -> Self {
        let is_member = |&id: &u32| usize::from(partition.classes[id as usize]) == class;
        let ids: Vec<_> = (0..weights.len() as u32).filter(is_member).collect();
        let class_weights: Vec<_> = ids.iter().map(|&id| weights[id as usize]).collect();
        Self { sampler: AliasSampler::new(&class_weights), ids }
    }
}

/// Groups the pairs of a block by target, so that a step can share its negatives, and shuffles the groups.
fn group_by_target(mut pairs: Vec<Pair>, key: u64) -> Examples {
    pairs.sort_by_key(|pair| pair.target);
    let mut groups: Vec<_> =
        pairs.chunk_by(|left, right| left.target == right.target).flat_map(|run| run.chunks(MAX_INPUTS)).collect();
    for index in 1..groups.len() {
        groups.swap(index, (random::generate_at(key, index as u64) % (index as u64 + 1)) as usize);
    }
    let mut examples = Examples::default();
    for group in groups {
        let start = examples.inputs.len();
        examples.inputs.extend(group.iter().map(|pair| pair.input));
        examples.push_target(group[0].target, start);
    }
    examples
}

impl Epoch<'_> {
    pub(super) fn run_stratified(&self, executor: &Executor, token_ranges: &[TokenRange]) -> Result<EpochTotals> {
        let class_count =
            (self.inputs.row_count.min(self.outputs.row_count) / MIN_CLASS_SIZE).clamp(1, MAX_CLASS_COUNT);
        let pairs_per_token = self.window.unwrap_or(REFERENCE_WINDOW) + 1;
        // A grid holds as many chunks as it has blocks, so a block takes at most as long as a task of `run_lock_free`.
        let chunk_len = self.get_tokens_per_task().min(PAIRS_PER_BLOCK.div_ceil(pairs_per_token) as u64);
        let chunks = self.shuffle_chunks(token_ranges, chunk_len);
        let grid_count = chunks.len().div_ceil(class_count * class_count);
        let mut totals = EpochTotals::default();
        for grid in 0..grid_count {
            let grid_chunks = &chunks[grid * chunks.len() / grid_count..(grid + 1) * chunks.len() / grid_count];
            let get_rate = |index: usize| interpolate_rate(self.learning_rates, index, grid_count);
            totals += self.train_grid(executor, grid_chunks, class_count, (get_rate(grid), get_rate(grid + 1)))?;
        }
        Ok(totals)
    }

    fn train_grid(
        &self,
        executor: &Executor,
        chunks: &[TokenRange],
        class_count: usize,
        learning_rates: (f32, f32),
    ) -> Result<EpochTotals> {
        let grid_key = random::generate_at(self.derive_key(&chunks[0]), u64::MAX);
        let partition = Partition::new(self.inputs.row_count.max(self.outputs.row_count), class_count, grid_key);
        let noise_by_class =
            executor.map(0..class_count, |class| Ok(ClassNoise::new(self.noise_weights, &partition, class)))?;
        let split_chunks = executor.map(chunks.iter(), |chunk| {
            let examples = self.build_examples(chunk, self.derive_key(chunk))?;
            Ok((partition.split_into_blocks(&examples), examples.token_count))
        })?;
        let token_count = split_chunks.iter().map(|(_, token_count)| token_count).sum();
        let mut totals = EpochTotals { token_count, ..EpochTotals::default() };
        let get_rate = |round: usize| interpolate_rate(learning_rates, round, class_count);
        for round in 0..class_count {
            let train_block = |input_class: usize| {
                let target_class = (input_class + round) % class_count;
                let block = partition.get_block(input_class, target_class);
                let block_key = random::generate_at(!grid_key, block as u64);
                let pairs = split_chunks.iter().flat_map(|(blocks, _)| &blocks[block]).copied().collect();
                let noise = &noise_by_class[target_class];
                Ok(self.train_examples::<MAX_INPUTS>(
                    &group_by_target(pairs, block_key),
                    |bits| noise.ids[noise.sampler.draw(bits) as usize],
                    (get_rate(round), get_rate(round + 1)),
                    !block_key,
                ))
            };
            for block_totals in executor.map(0..class_count, train_block)? {
                totals += block_totals;
            }
        }
        executor.advance(chunks.iter().map(TokenRange::len).sum());
        Ok(totals)
    }
}
