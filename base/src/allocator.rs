//! An allocator that counts, for each thread, what that thread has allocated and not freed.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

/// What the system's allocator adds to each block.
const BLOCK_OVERHEAD: isize = 16;

thread_local! {
    // The initializer is constant and has no destructor, so access neither allocates nor fails while a thread ends.
    static COUNT: Cell<isize> = const { Cell::new(0) };
}

/// Wraps another allocator. A server's memory limits work only if this is the program's `#[global_allocator]`.
pub struct CountingAllocator<A>(pub A);

/// Returns the thread's count in bytes. It is negative on a thread that has freed more than it allocated.
#[inline]
pub(crate) fn count() -> isize {
    COUNT.get()
}

#[inline]
fn add(bytes: isize) {
    COUNT.set(COUNT.get().wrapping_add(bytes));
}

/// Adds `bytes` unless the allocation has failed.
#[inline]
fn counted(block: *mut u8, bytes: isize) -> *mut u8 {
    if !block.is_null() {
        add(bytes);
    }
    block
}

#[inline]
fn cost(layout: Layout) -> isize {
    (layout.size() as isize).wrapping_add(BLOCK_OVERHEAD)
}

// SAFETY: Each method passes its arguments to the wrapped allocator, whose contract is the same, and returns its
// result. Counting neither allocates nor panics.
#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(unsafe { self.0.alloc(layout) }, cost(layout))
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(unsafe { self.0.alloc_zeroed(layout) }, cost(layout))
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        counted(unsafe { self.0.realloc(block, layout, new_size) }, new_size as isize - layout.size() as isize)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        add(-cost(layout));
        unsafe { self.0.dealloc(block, layout) }
    }
}
