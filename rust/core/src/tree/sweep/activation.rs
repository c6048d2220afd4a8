//! Elementwise functions that vectorize.

use crate::simd::{F32_PER_CACHE_LINE, vectorized};

type Line = [f32; F32_PER_CACHE_LINE];

/// tanh(x) ≈ x P(x²) / Q(x²), with the highest power first. The coefficients minimize the relative error on [0, 9].
const NUMERATOR: [f32; 5] = [1.341_981_1e-8, 2.066_125_5e-5, 3.498_995_4e-3, 0.133_839_8, 1.0];
const DENOMINATOR: [f32; 5] = [7.804_725e-7, 3.291_037_6e-4, 2.589_020_5e-2, 0.467_173, 1.0];
/// The approximation exceeds 1 here, so that saturated values are exact after clamping.
const SATURATION: f32 = 11.0;

#[inline(always)]
fn evaluate_polynomial(coefficients: [f32; 5], x: f32) -> f32 {
    let [c4, c3, c2, c1, c0] = coefficients;
    (((c4 * x + c3) * x + c2) * x + c1) * x + c0
}

#[inline(always)]
pub fn compute_tanh(x: f32) -> f32 {
    let x = x.clamp(-SATURATION, SATURATION);
    let square = x * x;
    (x * evaluate_polynomial(NUMERATOR, square) / evaluate_polynomial(DENOMINATOR, square)).clamp(-1.0, 1.0)
}

#[inline(always)]
fn load_line(values: &[f32], start: usize) -> Line {
    *values[start..].first_chunk().expect("an operand is as long as the values")
}

/// Loops by index, because `zip` and `array::map` are not always inlined, which prevents vectorization.
#[inline(always)]
fn compute_line<const N: usize>(
    values: &[f32],
    operands: &[&[f32]; N],
    start: usize,
    function: &impl Fn(f32, [f32; N]) -> f32,
) -> Line {
    let mut line = load_line(values, start);
    let mut operand_lines = [line; N];
    for operand in 0..N {
        operand_lines[operand] = load_line(operands[operand], start);
    }
    for lane in 0..line.len() {
        let mut elements = [0.0; N];
        for operand in 0..N {
            elements[operand] = operand_lines[operand][lane];
        }
        line[lane] = function(line[lane], elements);
    }
    line
}

/// The last line overlaps its predecessor, since a scalar loop over the remainder would take a third of the time.
#[inline(always)]
fn update_lines<const N: usize>(values: &mut [f32], operands: [&[f32]; N], function: impl Fn(f32, [f32; N]) -> f32) {
    let Some(last_start) = values.len().checked_sub(F32_PER_CACHE_LINE) else {
        for (index, value) in values.iter_mut().enumerate() {
            *value = function(*value, std::array::from_fn(|operand| operands[operand][index]));
        }
        return;
    };
    let last_line = compute_line(values, &operands, last_start, &function);
    let mut start = 0;
    while start < last_start {
        let line = compute_line(values, &operands, start, &function);
        values[start..start + F32_PER_CACHE_LINE].copy_from_slice(&line);
        start += F32_PER_CACHE_LINE;
    }
    values[last_start..].copy_from_slice(&last_line);
}

/// Replaces each of `values` by `function` of it and of the corresponding element of each operand.
#[inline(always)]
pub fn update_values<const N: usize>(
    values: &mut [f32],
    operands: [&[f32]; N],
    function: impl Fn(f32, [f32; N]) -> f32,
) {
    vectorized!(update_lines(values, operands, function));
}

pub fn apply_tanh(values: &mut [f32]) {
    update_values(
        values,
        [],
        #[inline(always)]
        |x, []| compute_tanh(x),
    );
}

pub fn apply_sigmoid(values: &mut [f32]) {
    update_values(
        values,
        [],
        #[inline(always)]
        |x, []| 0.5 + 0.5 * compute_tanh(0.5 * x),
    );
}

pub fn add_values(sums: &mut [f32], terms: &[f32]) {
    update_values(sums, [terms], |sum, [term]| sum + term);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apply_tanh_is_within_rounding_error() {
        let inputs: Vec<f32> = (-200_001..200_000).map(|index| index as f32 * 1e-4).collect();
        let mut outputs = inputs.clone();
        apply_tanh(&mut outputs);
        for (input, output) in inputs.into_iter().zip(outputs) {
            let expected = f64::from(input).tanh();
            assert!((f64::from(output) - expected).abs() <= 5e-7 * expected.abs(), "tanh({input}) is {output}");
        }
    }

    #[test]
    fn apply_sigmoid_saturates_and_propagates_nan() {
        let mut values = [f32::NEG_INFINITY, -30.0, 0.0, f32::INFINITY, f32::NAN];
        apply_sigmoid(&mut values);
        assert_eq!(values[..4], [0.0, 0.0, 0.5, 1.0]);
        assert!(values[4].is_nan());
    }
}
