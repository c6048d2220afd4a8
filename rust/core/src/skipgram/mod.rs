//! Skip-gram with negative sampling (Mikolov et al. 2013), one epoch at a time.

mod alias_sampler;
mod step;
mod stratified;

use std::ops::{AddAssign, Range};

use alias_sampler::AliasSampler;
use pulp::{Simd, WithSimd};
use step::{GradientStep, MAX_INPUTS, OUTPUT_COUNT, SIGMOID_TABLE};
pub use step::{ROW_ALIGNMENT, SharedTable};

use crate::count::TokenRange;
use crate::simd::get_arch;
use crate::tokenize::DOCUMENT_START;
use crate::{Error, Executor, Result, random};

/// The number of tokens per task at `REFERENCE_COST`, which takes a few hundredths of a second.
const TOKENS_PER_TASK: u64 = 1 << 15;
/// The window size assumed when estimating the cost of listed contexts.
const REFERENCE_WINDOW: usize = 5;
/// The product of the window size, the number of negatives and the row stride at the default settings.
const REFERENCE_COST: usize = REFERENCE_WINDOW * 5 * 304;
const NEGATIVES_PER_STEP: usize = OUTPUT_COUNT - 1;

/// The parameters and the settings of one epoch.
pub struct Epoch<'a> {
    /// The word vectors.
    pub inputs: SharedTable<'a>,
    /// The context vectors.
    pub outputs: SharedTable<'a>,
    /// The unnormalized probability of drawing each context as a negative sample.
    pub noise_weights: &'a [f64],
    /// The number of negative samples per pair.
    pub negatives: usize,
    /// The maximum number of words on each side of a word. `None` if the stream lists each word's contexts.
    pub window: Option<usize>,
    /// The learning rate at the start and at the end of the epoch.
    pub learning_rates: (f32, f32),
    /// The seed for shuffling, window sizes and negative samples.
    pub seed: u64,
    /// Whether the result must be the same at any thread count.
    pub deterministic: bool,
}

/// The statistics of an epoch.
#[derive(Clone, Copy, Default)]
pub struct EpochTotals {
    /// The summed loss.
    pub loss: f64,
    /// The number of (word, context) pairs over which `loss` is summed.
    pub pair_count: u64,
    /// The number of tokens that remained after subsampling.
    pub token_count: u64,
}

impl AddAssign for EpochTotals {
    fn add_assign(&mut self, other: Self) {
        self.loss += other.loss;
        self.pair_count += other.pair_count;
        self.token_count += other.token_count;
    }
}

/// An output word, with the range of the input words that predict it.
struct Target {
    id: u32,
    input_range: Range<usize>,
}

#[derive(Default)]
struct Examples {
    inputs: Vec<u32>,
    targets: Vec<Target>,
    token_count: u64,
}

impl Examples {
    /// Assigns `inputs[start..]` to the output word `id`, in groups of at most `MAX_INPUTS`.
    fn push_target(&mut self, id: u32, start: usize) {
        let end = self.inputs.len();
        for group_start in (start..end).step_by(MAX_INPUTS) {
            self.targets.push(Target { id, input_range: group_start..end.min(group_start + MAX_INPUTS) });
        }
    }
}

#[inline(always)]
fn interpolate_rate((start_rate, end_rate): (f32, f32), step: usize, step_count: usize) -> f32 {
    start_rate + (end_rate - start_rate) * step as f32 / step_count as f32
}

impl Epoch<'_> {
    /// Trains on shuffled chunks of `token_ranges`. Progress is measured in tokens before subsampling.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if the shapes disagree, and another error if a token file is unreadable or corrupt.
    pub fn run(&self, executor: &Executor, token_ranges: &[TokenRange]) -> Result<EpochTotals> {
        if self.inputs.stride != self.outputs.stride || self.noise_weights.len() != self.outputs.row_count {
            return Err(Error::Usage("outputs must have the stride of inputs and one row per noise weight".into()));
        }
        if self.deterministic {
            self.run_stratified(executor, token_ranges)
        } else {
            self.run_lock_free(executor, token_ranges)
        }
    }

    fn run_lock_free(&self, executor: &Executor, token_ranges: &[TokenRange]) -> Result<EpochTotals> {
        let noise = AliasSampler::new(self.noise_weights);
        let chunks = self.shuffle_chunks(token_ranges, self.get_tokens_per_task());
        let get_rate = |index: usize| interpolate_rate(self.learning_rates, index, chunks.len());
        let train_chunk = |(index, chunk): (usize, &TokenRange)| {
            let key = self.derive_key(chunk);
            let examples = self.build_examples(chunk, key)?;
            let learning_rates = (get_rate(index), get_rate(index + 1));
            // In running text, only one word enters the window at each step.
            let chunk_totals = self.train_examples::<1>(&examples, |bits| noise.draw(bits), learning_rates, !key);
            executor.advance(chunk.len());
            Ok(chunk_totals)
        };
        let mut totals = EpochTotals::default();
        executor.map_to_sink(chunks.iter().enumerate(), train_chunk, |chunk_totals| {
            totals += chunk_totals;
            Ok(())
        })?;
        Ok(totals)
    }

    fn get_tokens_per_task(&self) -> u64 {
        let relative_cost =
            self.window.unwrap_or(REFERENCE_WINDOW) * self.negatives * self.inputs.stride / REFERENCE_COST;
        TOKENS_PER_TASK.div_ceil(relative_cost.max(1) as u64)
    }

    fn derive_key(&self, chunk: &TokenRange) -> u64 {
        random::generate_at(!self.seed, chunk.get_corpus_positions().start)
    }

    fn shuffle_chunks<'a>(&self, token_ranges: &[TokenRange<'a>], max_len: u64) -> Vec<TokenRange<'a>> {
        let mut chunks = TokenRange::split_by_size(token_ranges, max_len);
        chunks.sort_by_key(|chunk| self.derive_key(chunk));
        chunks
    }

    /// Takes a step for each target. `draw_negative` converts 64 random bits to a context.
    fn train_examples<const PREFETCHED_INPUTS: usize>(
        &self,
        examples: &Examples,
        draw_negative: impl Fn(u64) -> u32,
        learning_rates: (f32, f32),
        key: u64,
    ) -> EpochTotals {
        let kernel =
            TrainingKernel::<_, PREFETCHED_INPUTS> { epoch: self, examples, draw_negative, learning_rates, key };
        let loss = get_arch().dispatch(kernel);
        EpochTotals { loss, pair_count: examples.inputs.len() as u64, token_count: examples.token_count }
    }

    fn build_examples(&self, token_range: &TokenRange, key: u64) -> Result<Examples> {
        let mut examples = Examples::default();
        let Some(window) = self.window else {
            let shape = (self.inputs.row_count, self.outputs.row_count);
            examples.token_count = token_range.for_each_listed_pair(shape, |word, context| {
                examples.inputs.push(word);
                examples.push_target(context, examples.inputs.len() - 1);
            })?;
            return Ok(examples);
        };
        let (tokens, local_range) = token_range.sample_with_margins(window)?;
        examples.token_count = local_range.len() as u64;
        let continues_document = |token: &&u32| *token & DOCUMENT_START == 0;
        for position in local_range {
            // Drawing the radius uniformly from 1..=window gives nearer words more weight.
            let radius = 1 + (((random::generate_at(key, position as u64) >> 32) * window as u64) >> 32) as usize;
            let left_len = tokens[..=position].iter().rev().take(radius).take_while(continues_document).count();
            let left = &tokens[position - left_len..position];
            let right = tokens[position + 1..].iter().take(radius).take_while(continues_document);
            let start = examples.inputs.len();
            examples.inputs.extend(left.iter().chain(right).map(|token| token & !DOCUMENT_START));
            examples.push_target(tokens[position] & !DOCUMENT_START, start);
        }
        Ok(examples)
    }
}

struct TrainingKernel<'a, Draw, const PREFETCHED_INPUTS: usize> {
    epoch: &'a Epoch<'a>,
    examples: &'a Examples,
    draw_negative: Draw,
    learning_rates: (f32, f32),
    key: u64,
}

impl<Draw: Fn(u64) -> u32, const PREFETCHED_INPUTS: usize> WithSimd for TrainingKernel<'_, Draw, PREFETCHED_INPUTS> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let Self { epoch, examples, draw_negative, learning_rates, key } = self;
        let sigmoid_table = &*SIGMOID_TABLE;
        let mut draw_count = 0;
        let mut draw_negatives = || -> [u32; NEGATIVES_PER_STEP] {
            draw_count += NEGATIVES_PER_STEP as u64;
            std::array::from_fn(|index| draw_negative(random::generate_at(key, draw_count + index as u64)))
        };
        let mut next_negatives = draw_negatives();
        let mut inputs = Vec::with_capacity(MAX_INPUTS);
        let mut loss = 0.0;
        for (index, target) in examples.targets.iter().enumerate() {
            inputs.clear();
            inputs.extend(examples.inputs[target.input_range.clone()].iter().map(|&id| epoch.inputs.get_row(id)));
            // Prefetches the output row of the next target, and the last input rows of the one after it.
            let look_ahead = |distance: usize| &examples.targets[(index + distance).min(examples.targets.len() - 1)];
            let last_input = look_ahead(2).input_range.end - 1;
            let next_inputs: [_; PREFETCHED_INPUTS] =
                std::array::from_fn(|offset| epoch.inputs.get_row(examples.inputs[last_input.saturating_sub(offset)]));
            for first_negative in (0..epoch.negatives).step_by(NEGATIVES_PER_STEP) {
                let negatives = std::mem::replace(&mut next_negatives, draw_negatives());
                let mut outputs = [epoch.outputs.get_row(target.id); OUTPUT_COUNT];
                let mut labels = [0.0; OUTPUT_COUNT];
                // The positive sample is trained only in the first step.
                labels[0] = f32::from(first_negative == 0);
                let mut next_outputs = [epoch.outputs.get_row(look_ahead(1).id); OUTPUT_COUNT];
                for slot in 0..NEGATIVES_PER_STEP.min(epoch.negatives - first_negative) {
                    outputs[slot + 1] = epoch.outputs.get_row(negatives[slot]);
                    labels[slot + 1] = -f32::from(negatives[slot] != target.id);
                    next_outputs[slot] = epoch.outputs.get_row(next_negatives[slot]);
                }
                let learning_rate = interpolate_rate(learning_rates, index, examples.targets.len());
                let step = GradientStep { inputs: &inputs, outputs, labels, next_inputs, next_outputs, learning_rate };
                // SAFETY: `Epoch::run` has checked that both tables have this stride.
                loss += f64::from(unsafe { step.apply(simd, epoch.inputs.stride, sigmoid_table) });
            }
        }
        loss
    }
}
