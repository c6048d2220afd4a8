//! One step of gradient descent: a few input rows against one positive and five negative output rows.
//!
//! Sharing the negatives among a window's words makes the step a small dense product, in which each
//! row is loaded once (Ji et al. 2016).

use std::marker::PhantomData;
use std::sync::LazyLock;

use pulp::Simd;

use crate::simd::{F32_PER_CACHE_LINE, prefetch_address};

/// Rows are padded to a multiple of this many values: one cache line, and an integer number of SIMD vectors.
pub const ROW_ALIGNMENT: usize = F32_PER_CACHE_LINE;
pub const OUTPUT_COUNT: usize = 6;
pub const MAX_INPUTS: usize = 10;

/// A table of vectors that all threads update without locks (Recht et al. 2011).
///
/// Two threads may race on a row, and one update is then lost. The method tolerates this.
/// No index or branch on which memory safety depends is derived from these values.
#[derive(Clone, Copy)]
pub struct SharedTable<'a> {
    values: *mut f32,
    pub(super) row_count: usize,
    pub(super) stride: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: the table is borrowed exclusively, and accessed only through raw reads and writes of floats.
unsafe impl Sync for SharedTable<'_> {}

impl<'a> SharedTable<'a> {
    /// Borrows a row-major matrix. Panics unless `stride` is a positive multiple of [`ROW_ALIGNMENT`].
    pub fn new(values: &'a mut [f32], stride: usize) -> Self {
        assert!(stride > 0 && stride.is_multiple_of(ROW_ALIGNMENT));
        Self { values: values.as_mut_ptr(), row_count: values.len() / stride, stride, borrow: PhantomData }
    }

    #[inline(always)]
    pub(super) fn get_row(&self, row: u32) -> Row<'a> {
        assert!((row as usize) < self.row_count);
        Row(self.values.wrapping_add(row as usize * self.stride), PhantomData)
    }
}

/// A pointer to the start of a row that is within its table.
#[derive(Clone, Copy)]
pub struct Row<'a>(*mut f32, PhantomData<&'a ()>);

impl Row<'_> {
    /// # Safety
    /// The row must contain more than `index` SIMD vectors.
    #[inline(always)]
    unsafe fn load<S: Simd>(self, index: usize) -> S::f32s {
        // SAFETY: the caller guarantees that `index` is in range.
        unsafe { self.0.cast::<S::f32s>().add(index).read_unaligned() }
    }

    /// # Safety
    /// As for `load`.
    #[inline(always)]
    unsafe fn store<S: Simd>(self, index: usize, vector: S::f32s) {
        // SAFETY: the caller guarantees that `index` is in range.
        unsafe { self.0.cast::<S::f32s>().add(index).write_unaligned(vector) }
    }

    #[inline(always)]
    fn prefetch(self, value: usize) {
        prefetch_address(self.0.wrapping_add(value));
    }
}

const MAX_MARGIN: f32 = 8.0;
const TABLE_SIZE: usize = 2048;

/// The error probability `sigmoid(-x)` and the loss `-ln sigmoid(x)`, tabulated for `|x| <= MAX_MARGIN`.
pub struct SigmoidTable([(f32, f32); TABLE_SIZE]);

pub static SIGMOID_TABLE: LazyLock<SigmoidTable> = LazyLock::new(|| {
    SigmoidTable(std::array::from_fn(|point| {
        let odds = (MAX_MARGIN - (point as f32 + 0.5) * 2.0 * MAX_MARGIN / TABLE_SIZE as f32).exp();
        (odds / (1.0 + odds), odds.ln_1p())
    }))
});

impl SigmoidTable {
    #[inline(always)]
    fn look_up(&self, margin: f32) -> (f32, f32) {
        let (error_probability, loss) =
            self.0[(((margin + MAX_MARGIN) * (TABLE_SIZE as f32 / 2.0 / MAX_MARGIN)) as usize).min(TABLE_SIZE - 1)];
        (error_probability, loss + (-MAX_MARGIN - margin).max(0.0))
    }
}

pub struct GradientStep<'a, 'b, const PREFETCHED_INPUTS: usize> {
    pub inputs: &'b [Row<'a>],
    pub outputs: [Row<'a>; OUTPUT_COUNT],
    /// 1 for the positive output, -1 for a negative output, and 0 for an output to ignore.
    pub labels: [f32; OUTPUT_COUNT],
    /// The input rows that later steps need, which are prefetched during this step.
    pub next_inputs: [Row<'a>; PREFETCHED_INPUTS],
    /// Likewise the output rows.
    pub next_outputs: [Row<'a>; OUTPUT_COUNT],
    pub learning_rate: f32,
}

impl<const PREFETCHED_INPUTS: usize> GradientStep<'_, '_, PREFETCHED_INPUTS> {
    /// Updates the rows, and returns the loss before the update.
    ///
    /// # Safety
    /// The rows must come from tables of this `stride`.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "without LTO, `zip` is not inlined, and the step is 6 times slower")]
    pub unsafe fn apply<S: Simd>(&self, simd: S, stride: usize, sigmoid_table: &SigmoidTable) -> f32 {
        let vector_count = stride / S::F32_LANES;
        let zero = simd.splat_f32s(0.0);
        let mut gradients = [[0.0; OUTPUT_COUNT]; MAX_INPUTS];
        let mut loss = 0.0;
        // SAFETY: every `index` is below `vector_count`.
        unsafe {
            for input_index in 0..self.inputs.len() {
                let mut sums = [zero; OUTPUT_COUNT];
                for index in 0..vector_count {
                    let x = self.inputs[input_index].load::<S>(index);
                    for slot in 0..OUTPUT_COUNT {
                        sums[slot] = simd.mul_add_e_f32s(x, self.outputs[slot].load::<S>(index), sums[slot]);
                    }
                }
                for slot in 0..OUTPUT_COUNT {
                    let label = self.labels[slot];
                    let (error_probability, pair_loss) =
                        sigmoid_table.look_up(label * simd.reduce_sum_f32s(sums[slot]));
                    gradients[input_index][slot] = label * self.learning_rate * error_probability;
                    loss += label.abs() * pair_loss;
                }
            }
            let gradients = &gradients[..self.inputs.len()];
            for index in 0..vector_count {
                if (index * S::F32_LANES).is_multiple_of(ROW_ALIGNMENT) {
                    for slot in 0..OUTPUT_COUNT {
                        self.next_outputs[slot].prefetch(index * S::F32_LANES);
                    }
                    for input_index in 0..PREFETCHED_INPUTS {
                        self.next_inputs[input_index].prefetch(index * S::F32_LANES);
                    }
                }
                let mut outputs = [zero; OUTPUT_COUNT];
                let mut output_deltas = [zero; OUTPUT_COUNT];
                for slot in 0..OUTPUT_COUNT {
                    outputs[slot] = self.outputs[slot].load::<S>(index);
                }
                for input_index in 0..self.inputs.len() {
                    let input = self.inputs[input_index];
                    let x = input.load::<S>(index);
                    let mut updated = x;
                    for slot in 0..OUTPUT_COUNT {
                        let gradient = simd.splat_f32s(gradients[input_index][slot]);
                        updated = simd.mul_add_e_f32s(gradient, outputs[slot], updated);
                        output_deltas[slot] = simd.mul_add_e_f32s(gradient, x, output_deltas[slot]);
                    }
                    input.store::<S>(index, updated);
                }
                // Reloads each output, because the same row can be drawn twice.
                for slot in 0..OUTPUT_COUNT {
                    let output = self.outputs[slot];
                    output.store::<S>(index, simd.add_f32s(output.load::<S>(index), output_deltas[slot]));
                }
            }
        }
        loss
    }
}

#[cfg(test)]
mod tests {
    use pulp::WithSimd;

    use super::*;

    struct StepKernel<'a>(GradientStep<'a, 'a, 0>);

    impl WithSimd for StepKernel<'_> {
        type Output = f32;

        fn with_simd<S: Simd>(self, simd: S) -> f32 {
            // SAFETY: both tables have this stride.
            unsafe { self.0.apply(simd, 2 * ROW_ALIGNMENT, &SIGMOID_TABLE) }
        }
    }

    #[test]
    fn apply_matches_scalar_gradient_step() {
        let noise = |seed| {
            (0..8 * 32).map(move |n| crate::random::generate_at(seed, n) as i32 as f32 / 4e9).collect::<Vec<_>>()
        };
        let input_ids = [0, 3, 4];
        let output_ids = [1, 2, 5, 5, 7, 1];
        let labels = [1.0, -1.0, -1.0, -1.0, -1.0, 0.0];
        let x = noise(1);
        let y = noise(2);
        let mut expected_x = x.clone();
        let mut expected_y = y.clone();
        let mut loss = 0.0;
        for i in input_ids {
            for (o, label) in output_ids.into_iter().zip(labels).filter(|&(_, label)| label != 0.0) {
                let margin: f32 = label * (0..32).map(|d| x[32 * i + d] * y[32 * o + d]).sum::<f32>();
                loss += (-margin).exp().ln_1p();
                for d in 0..32 {
                    expected_x[32 * i + d] += 0.1 * label / (1.0 + margin.exp()) * y[32 * o + d];
                    expected_y[32 * o + d] += 0.1 * label / (1.0 + margin.exp()) * x[32 * i + d];
                }
            }
        }
        for arch in [pulp::Arch::Scalar, pulp::Arch::new()] {
            let mut x = x.clone();
            let mut y = y.clone();
            let inputs = SharedTable::new(&mut x, 32);
            let outputs = SharedTable::new(&mut y, 32);
            let actual_loss = arch.dispatch(StepKernel(GradientStep {
                inputs: &input_ids.map(|id| inputs.get_row(id as u32)),
                outputs: output_ids.map(|id| outputs.get_row(id as u32)),
                labels,
                next_inputs: [],
                next_outputs: [outputs.get_row(0); OUTPUT_COUNT],
                learning_rate: 0.1,
            }));
            assert!((actual_loss - loss).abs() < 0.02, "loss is {actual_loss}, expected {loss}");
            assert!(x.iter().zip(&expected_x).all(|(actual, expected)| (actual - expected).abs() < 3e-4));
            assert!(y.iter().zip(&expected_y).all(|(actual, expected)| (actual - expected).abs() < 3e-4));
        }
    }
}
