//! Inverted dropout whose mask is a function of a seed, so that a backward pass recomputes it.

use crate::random::generate_at;
use crate::simd::vectorized;

const BLOCK_LENGTH: usize = 256;
/// Each 64-bit random number gives four 16-bit draws.
const WORDS_PER_BLOCK: usize = BLOCK_LENGTH / 4;

/// Multiplies each of `values` by 0 with `probability`, rounded to a multiple of 2^-16, and otherwise by
/// `1 / (1 - probability)`.
pub fn apply_dropout(values: &[f32], probability: f32, seed: u64, output: &mut [f32]) {
    let threshold = (probability * 65536.0).round() as u16;
    let scale = 1.0 / (1.0 - probability);
    let mut words = [0u64; WORDS_PER_BLOCK];
    let blocks = values.chunks(BLOCK_LENGTH).zip(output.chunks_mut(BLOCK_LENGTH));
    for (block_index, (values, output)) in blocks.enumerate() {
        for (index, word) in words.iter_mut().enumerate() {
            *word = generate_at(seed, (block_index * WORDS_PER_BLOCK + index) as u64);
        }
        vectorized!(apply_mask(values, bytemuck::cast_slice(&words), threshold, scale, output));
    }
}

#[inline(always)]
fn apply_mask(values: &[f32], draws: &[u16], threshold: u16, scale: f32, output: &mut [f32]) {
    for index in 0..values.len().min(output.len()).min(draws.len()) {
        output[index] = values[index] * (f32::from(draws[index] >= threshold) * scale);
    }
}
