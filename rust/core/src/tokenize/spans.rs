//! Splits text into spans, 64 bytes at a time. No word crosses a span boundary, but a span may contain
//! any number of words: ambiguous bytes, including all non-ASCII bytes, do not end a span.

use std::ops::Range;

use super::tokenizer::{Split, TOKEN_SEPARATOR, Tokenizer};
use crate::simd::{compute_mask, iter_set_bits};

/// Besides letters and digits, one comparison accepts `@` and the backtick, and another `#` and the apostrophe.
#[inline(always)]
fn is_wordlike(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'`') < 27)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte == b'_')
        | ((byte | 4) == b'\'')
        | (byte >= 0x80)
}

/// Punctuation that UAX #29 can keep between two letters or two digits.
#[inline(always)]
fn can_join(byte: u8) -> bool {
    ((byte | 2) == b'.') | ((byte | 1) == b';') | (byte == b'"')
}

/// Finds the starts and ends of the spans in a range of a buffer.
pub struct SpanScanner<'a> {
    buffer: &'a [u8],
    remaining: Range<usize>,
    split: Split,
    /// A hyphen if it joins words, and otherwise a byte that `can_join` accepts anyway.
    extra_joiner: u8,
    /// 1 if the last scanned byte is inside a span, and otherwise 0.
    carry: u64,
}

impl<'a> SpanScanner<'a> {
    pub fn new(buffer: &'a [u8], range: Range<usize>, tokenizer: &Tokenizer) -> Self {
        let extra_joiner = if tokenizer.keeps_hyphens { b'-' } else { b'.' };
        Self { buffer, remaining: range, split: tokenizer.split, extra_joiner, carry: 0 }
    }

    /// Appends alternating starts and ends until there are `min_len`. Returns false at the end of the text.
    #[inline(always)]
    pub fn scan_boundaries(&mut self, boundaries: &mut Vec<usize>, min_len: usize) -> bool {
        let Range { mut start, end } = self.remaining;
        let extra_joiner = self.extra_joiner;
        // One extra iteration after a full final chunk ends the last span.
        while start <= end && boundaries.len() < min_len {
            let mut padded = [0; 64];
            let chunk = self.buffer[start..].first_chunk().unwrap_or_else(|| {
                padded[..end - start].copy_from_slice(&self.buffer[start..end]);
                &padded
            });
            let valid_bits = if end - start < 64 { (1 << (end - start)) - 1 } else { u64::MAX };
            let span_bits = valid_bits
                & match self.split {
                    Split::Words => {
                        let wordlike = compute_mask(chunk, is_wordlike) & valid_bits;
                        let next_is_wordlike = start + 64 < end && is_wordlike(self.buffer[start + 64]);
                        let flanked =
                            (wordlike << 1 | self.carry) & (wordlike >> 1 | u64::from(next_is_wordlike) << 63);
                        wordlike | (compute_mask(chunk, |byte| can_join(byte) | (byte == extra_joiner)) & flanked)
                    }
                    Split::Whitespace => !compute_mask(chunk, |byte| (byte == b' ') | (byte.wrapping_sub(9) < 5)),
                    Split::Pretokenized | Split::Parsed => !compute_mask(chunk, |byte| byte == TOKEN_SEPARATOR),
                };
            boundaries.extend(iter_set_bits(span_bits ^ (span_bits << 1 | self.carry)).map(|bit| start + bit));
            self.carry = span_bits >> 63;
            start += 64;
        }
        self.remaining.start = start;
        start <= end
    }
}
