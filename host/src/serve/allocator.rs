//! Has glibc give freed memory back to the system.
//!
//! By default it raises its threshold for large blocks to the largest so far, and keeps small ones
//! for the thread that had them. Each thread that once parsed a large value would then keep tens of
//! MiB for good.

#![expect(unsafe_code, reason = "no library has these calls to glibc")]

use nix::libc::{M_MMAP_THRESHOLD, M_MXFAST, c_int, malloc_trim, mallopt};
use xivmcp_actors::large_work::RELEASE_MEMORY;

const LARGE_BLOCK_BYTES: c_int = 256 * 1024;

pub fn return_freed_memory() {
    // SAFETY: it takes no pointer, and glibc holds its own lock while it sets a number.
    unsafe {
        mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
        // Blocks in the "fast bins" are not merged when freed, so a thread's heap could not shrink.
        mallopt(M_MXFAST, 0);
    }
    RELEASE_MEMORY.get_or_init(|| release_free_pages);
}

fn release_free_pages() {
    // SAFETY: it takes no pointer, and glibc holds each arena's lock while it trims that.
    unsafe { malloc_trim(0) };
}
