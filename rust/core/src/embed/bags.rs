//! The distinct words of each text.

use crate::linalg::CsrMatrix;
use crate::tokenize::UNMAPPED_ID;
use crate::{Error, Result};

/// Builds a binary matrix with a row for each text. `tokens` holds the column indices of consecutive texts with
/// the token counts `lengths`, and [`UNMAPPED_ID`] for a token to skip.
///
/// A row lists its columns in order of first occurrence, not in ascending order, so that a sum over the row does
/// not depend on how the words are numbered.
///
/// # Errors
///
/// Returns [`Error::Usage`] if `lengths` exceeds `tokens`, or a token is not below `column_count`.
pub fn build_bags(mut tokens: &[u32], lengths: &[i64], column_count: usize) -> Result<CsrMatrix<f32>> {
    let make_error = || Error::Usage(format!("expected tokens below {column_count} for each of lengths"));
    let mut bags = CsrMatrix::with_capacity(column_count, tokens.len());
    let mut is_present = vec![false; column_count];
    for &length in lengths {
        let first_cell = bags.indices.len();
        let text = tokens.split_off(..length as usize).ok_or_else(make_error)?;
        for &token in text.iter().filter(|&&token| token != UNMAPPED_ID) {
            if !std::mem::replace(is_present.get_mut(token as usize).ok_or_else(make_error)?, true) {
                bags.indices.push(token);
            }
        }
        for &token in &bags.indices[first_cell..] {
            is_present[token as usize] = false;
        }
        bags.end_row();
    }
    bags.values.resize(bags.indices.len(), 1.0);
    Ok(bags)
}
