//! Runtime selection of the instruction set. Each kernel is written once and compiled for every set.

use std::sync::OnceLock;

use pulp::Arch;

pub(crate) const F32_PER_CACHE_LINE: usize = 16;

/// Returns the widest instruction set of this CPU, unless `COMPSEM_SIMD` is `off` or `avx2`.
pub(crate) fn get_arch() -> Arch {
    static ARCH: OnceLock<Arch> = OnceLock::new();
    *ARCH.get_or_init(|| match std::env::var("COMPSEM_SIMD").as_deref() {
        Ok("off") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    })
}

/// Returns the name of the instruction set in use: `off`, `avx2`, `avx512` or `native`.
pub fn get_instruction_set() -> &'static str {
    match get_arch() {
        Arch::Scalar => "off",
        #[cfg(target_arch = "x86_64")]
        Arch::V3(_) => "avx2",
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => "avx512",
        _ => "native",
    }
}

/// Makes a closure `FnOnce` only. Any other closure is called through a shim that need not be inlined, and that is then
/// compiled for the baseline instruction set.
#[inline(always)]
pub(crate) fn force_call_once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// Compiles `$body` for each instruction set. The functions that it calls must be `#[inline(always)]`.
macro_rules! vectorized {
    ($body:expr) => {
        $crate::simd::get_arch().dispatch($crate::simd::force_call_once(
            #[inline(always)]
            || $body,
        ))
    };
}
pub(crate) use vectorized;

/// Prefetches the cache line at `address`. An invalid address is harmless.
#[inline(always)]
pub fn prefetch_address<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no observable effect and never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Prefetches `slice[index]`. The index may be out of range.
#[inline(always)]
pub fn prefetch<T>(slice: &[T], index: usize) {
    prefetch_address(slice.as_ptr().wrapping_add(index));
}

/// Sets bit `i` where `predicate(items[i])` is true. The predicate vectorizes, and `pack_flags` gathers its results.
#[inline(always)]
pub fn compute_mask<T: Copy>(items: &[T; 64], predicate: impl Fn(T) -> bool) -> u64 {
    let mut flags = [0u8; 64];
    for (flag, &item) in flags.iter_mut().zip(items) {
        *flag = if predicate(item) { u8::MAX } else { 0 };
    }
    pack_flags(&flags)
}

/// Sets bit `i` to the top bit of `flags[i]`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn pack_flags(flags: &[u8; 64]) -> u64 {
    use std::arch::x86_64::_mm_movemask_epi8;
    let mut bits = 0;
    for (i, &flag_bytes) in flags.as_chunks::<16>().0.iter().enumerate() {
        // SAFETY: every x86-64 processor has SSE2.
        bits |= (unsafe { _mm_movemask_epi8(bytemuck::cast(flag_bytes)) } as u64) << (16 * i);
    }
    bits
}

/// Sets bit `i` to the top bit of `flags[i]`. One multiplication packs 8 flags.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn pack_flags(flags: &[u8; 64]) -> u64 {
    let mut bits = 0;
    for (i, flag_bytes) in flags.as_chunks::<8>().0.iter().enumerate() {
        let ones = (u64::from_le_bytes(*flag_bytes) >> 7) & 0x0101_0101_0101_0101;
        bits |= (ones.wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * i);
    }
    bits
}

/// Iterates over the indices of the set bits, in ascending order.
#[inline(always)]
pub fn iter_set_bits(mut bits: u64) -> impl ExactSizeIterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let index = bits.trailing_zeros();
        bits &= bits.wrapping_sub(1);
        index as usize
    })
}
