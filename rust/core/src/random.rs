//! Counter-based random bits: a function of a seed and a position, independent of how work is partitioned.

/// The output at `position` of the SplitMix64 stream that starts from `key` (Steele et al. 2014).
#[inline(always)]
pub fn generate_at(key: u64, position: u64) -> u64 {
    let mut z = key.wrapping_add(position.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}
