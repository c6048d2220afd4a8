//! A wrapper of the system allocator that avoids most page faults, which otherwise take about as long as counting.
//!
//! Large blocks request huge pages, as NumPy's do. Medium blocks, the buffers of single tasks, are cached for
//! reuse: under the malloc settings of Dask workers, glibc would create a new mapping for each.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::AcqRel};

const PAGE_BYTES: usize = 4096;
const MIN_CACHED_BYTES: usize = 64 << 10;
const MAX_CACHED_BYTES: usize = 4 << 20;
const CLASS_COUNT: usize = (MAX_CACHED_BYTES / MIN_CACHED_BYTES).ilog2() as usize;

/// The free blocks of each power-of-two size class, at most 32 MB. The cache is lock-free, so a fork cannot deadlock.
static FREE_BLOCKS: [[AtomicPtr<u8>; 4]; CLASS_COUNT] =
    [const { [const { AtomicPtr::new(null_mut()) }; 4] }; CLASS_COUNT];

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn get_size_class(layout: Layout) -> Option<usize> {
    let is_cached = (MIN_CACHED_BYTES + 1..=MAX_CACHED_BYTES).contains(&layout.size()) && layout.align() <= 16;
    is_cached.then(|| ((layout.size() - 1) / MIN_CACHED_BYTES).ilog2() as usize)
}

fn get_class_layout(class: usize) -> Layout {
    Layout::from_size_align((2 * MIN_CACHED_BYTES) << class, 16).expect("a valid layout")
}

fn advise_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    if size > MAX_CACHED_BYTES && !block.is_null() {
        // The advice includes the first page. Otherwise the mapping would split, and could not grow in place.
        let page_offset = block.addr() % PAGE_BYTES;
        // SAFETY: the pages overlap this block, and the advice does not change their content.
        unsafe { libc::madvise(block.wrapping_sub(page_offset).cast(), size + page_offset, libc::MADV_HUGEPAGE) };
    }
    block
}

/// Returns free memory to the operating system, because it counts toward the memory limit.
pub fn release_memory() {
    for (class, slots) in FREE_BLOCKS.iter().enumerate() {
        for block in slots.iter().map(|slot| slot.swap(null_mut(), AcqRel)).filter(|block| !block.is_null()) {
            // SAFETY: the swap made this thread the sole owner of the block, which has the layout of its class.
            unsafe { System.dealloc(block, get_class_layout(class)) };
        }
    }
    #[cfg(target_env = "gnu")]
    // SAFETY: the call has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

// SAFETY: every block comes from `System`, with the layout of its size class if it has one, and otherwise with the
// caller's layout. A free block is in at most one slot, and an atomic swap removes it.
#[allow(unsafe_op_in_unsafe_fn)]
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = get_size_class(layout) else { return advise_huge_pages(System.alloc(layout), layout.size()) };
        let free_block =
            FREE_BLOCKS[class].iter().map(|slot| slot.swap(null_mut(), AcqRel)).find(|block| !block.is_null());
        free_block.unwrap_or_else(|| System.alloc(get_class_layout(class)))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if get_size_class(layout).is_none() {
            return advise_huge_pages(System.alloc_zeroed(layout), layout.size());
        }
        let block = self.alloc(layout);
        if !block.is_null() {
            block.write_bytes(0, layout.size());
        }
        block
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let new_layout = Layout::from_size_align_unchecked(size, layout.align());
        match (get_size_class(layout), get_size_class(new_layout)) {
            (None, None) => advise_huge_pages(System.realloc(block, layout, size), size),
            (old, new) if old == new => block,
            _ => {
                let new_block = self.alloc(new_layout);
                if !new_block.is_null() {
                    new_block.copy_from_nonoverlapping(block, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                new_block
            }
        }
    }

    unsafe fn dealloc(&self, mut block: *mut u8, layout: Layout) {
        let Some(class) = get_size_class(layout) else { return System.dealloc(block, layout) };
        for slot in &FREE_BLOCKS[class] {
            block = slot.swap(block, AcqRel);
            if block.is_null() {
                return;
            }
        }
        System.dealloc(block, get_class_layout(class));
    }
}
