//! A counting sort of values by row.

use std::ops::Range;

use crate::simd::prefetch;

/// Values grouped by row, in their original order within each row.
pub struct Buckets {
    starts: Vec<u32>,
    pub values: Vec<u32>,
}

impl Buckets {
    /// Sorts `get_value(i)` by `keys[i] & key_mask`, omitting keys equal to `row_count`. `get_value` is called
    /// for each `i` in ascending order.
    pub fn new(row_count: usize, keys: &[u32], key_mask: u32, mut get_value: impl FnMut(usize) -> u32) -> Self {
        let get_row = |key: u32| (key & key_mask) as usize;
        let mut starts = vec![0u32; row_count + 3];
        for &key in keys {
            starts[get_row(key) + 2] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut values = vec![0; keys.len()];
        for (position, &key) in keys.iter().enumerate() {
            if let Some(&upcoming) = keys.get(position + 32) {
                prefetch(&values, starts[get_row(upcoming) + 1] as usize);
            }
            let cursor = &mut starts[get_row(key) + 1];
            values[*cursor as usize] = get_value(position);
            *cursor += 1;
        }
        Self { starts, values }
    }

    /// Returns the range of `values` that belongs to `row`.
    #[inline(always)]
    pub fn get_range(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }
}
