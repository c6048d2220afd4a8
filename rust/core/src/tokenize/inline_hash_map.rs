//! An open-addressing hash map that stores short keys inline, so that a lookup reads one memory location.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;

use crate::simd::prefetch;

/// 64 bytes of ones followed by 64 zeros. A mask of any length is a slice of it.
const LENGTH_MASKS: &[u8] = [[0xFF; 64], [0; 64]].as_flattened();

/// Up to `N` bytes of text, inverted and padded with zeros. No text inverts to a zero byte, so the
/// key of all zeros can mark an empty slot.
#[derive(Clone, Copy)]
pub struct Key<const N: usize> {
    bytes: [u8; N],
    hash: u64,
}

impl<const N: usize> Key<N> {
    pub const EMPTY: Self = Self { bytes: [0; N], hash: 0 };
}

/// A copy of the fields that hashing reads, which can stay in registers during a loop.
pub struct KeyBuilder<'a, const N: usize, V> {
    slots: &'a [([u8; N], V)],
    hasher: RandomState,
    case_bits: u64,
}

impl<const N: usize, V> KeyBuilder<'_, N, V> {
    /// Builds the key of at most the first `N` bytes of `buffer[span]`, and prefetches its slot.
    #[inline(always)]
    pub fn build_key(&self, buffer: &[u8], span: Range<usize>) -> Key<N> {
        const BYTE_ONES: u64 = u64::MAX / 255;
        let tail = &buffer[span.start..];
        let len = (span.end - span.start).min(N);
        let mut bytes: [u8; N] = tail.first_chunk().copied().unwrap_or_else(|| pad_with_zeros(tail));
        let length_mask = LENGTH_MASKS[64 - len..][..N].as_chunks().0;
        for (word_bytes, length_mask) in bytes.as_chunks_mut().0.iter_mut().zip(length_mask) {
            // The top bit of each byte of `uppercase_bits` is set where the byte is in A-Z.
            let text = u64::from_le_bytes(*word_bytes);
            let low_bits = text & (0x7F * BYTE_ONES);
            let uppercase_bits = (low_bits + 0x3F * BYTE_ONES) & !(low_bits + 0x25 * BYTE_ONES) & !text;
            *word_bytes =
                (!(text | (uppercase_bits >> 2 & self.case_bits)) & u64::from_le_bytes(*length_mask)).to_le_bytes();
        }
        let hash = self.hash_key(&bytes);
        prefetch(self.slots, hash as usize & (self.slots.len() - 1));
        prefetch(self.slots, (hash as usize & (self.slots.len() - 1)) + 1);
        Key { bytes, hash }
    }

    #[inline(always)]
    fn hash_key(&self, bytes: &[u8; N]) -> u64 {
        let (chunks, _) = bytes.as_chunks();
        chunks.iter().fold(0, |hash, &chunk| self.hasher.hash_one(u128::from_le_bytes(chunk) ^ u128::from(hash)))
    }
}

pub struct InlineHashMap<const N: usize, V> {
    slots: Vec<([u8; N], V)>,
    len: usize,
    hasher: RandomState,
    /// The ASCII lowercase bit in each byte if keys are case-insensitive, and otherwise zero.
    case_bits: u64,
}

impl<const N: usize, V: Copy + Default> InlineHashMap<N, V> {
    pub fn new(ignore_case: bool) -> Self {
        let slots = vec![([0; N], V::default()); 64];
        Self {
            slots,
            len: 0,
            hasher: RandomState::default(),
            case_bits: if ignore_case { u64::from_le_bytes([0x20; 8]) } else { 0 },
        }
    }

    pub fn estimate_bytes(&self) -> usize {
        2 * self.len * size_of::<([u8; N], V)>()
    }

    #[inline(always)]
    pub fn get_key_builder(&self) -> KeyBuilder<'_, N, V> {
        KeyBuilder { slots: &self.slots, hasher: self.hasher.clone(), case_bits: self.case_bits }
    }

    /// Returns the value of `key`, or the index of the vacant slot to pass to `insert`.
    ///
    /// The entry moves to the first slot of its probe sequence, so a frequent key rarely needs a second probe.
    #[inline(always)]
    pub fn get(&mut self, key: &Key<N>) -> Result<V, usize> {
        let home_index = key.hash as usize & (self.slots.len() - 1);
        let mut index = home_index;
        loop {
            index &= self.slots.len() - 1;
            let (bytes, value) = &self.slots[index];
            let pairs = bytes.as_chunks().0.iter().zip(key.bytes.as_chunks().0);
            if pairs.fold(0, |difference, (a, b)| difference | (u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b))) == 0 {
                let value = *value;
                if index != home_index {
                    self.slots.swap(index, home_index);
                }
                return Ok(value);
            } else if bytes[0] == 0 {
                return Err(index);
            }
            index += 1;
        }
    }

    pub fn insert(&mut self, index: usize, key: &Key<N>, value: V) {
        self.slots[index] = (key.bytes, value);
        self.len += 1;
        if 2 * self.len > self.slots.len() {
            let resized = vec![([0; N], V::default()); 2 * self.slots.len()];
            for (bytes, value) in std::mem::replace(&mut self.slots, resized) {
                if bytes[0] != 0
                    && let Err(index) = self.get(&Key { bytes, hash: self.get_key_builder().hash_key(&bytes) })
                {
                    self.slots[index] = (bytes, value);
                }
            }
        }
    }
}

#[cold]
fn pad_with_zeros<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut padded = [0; N];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}
