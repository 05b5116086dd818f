//! Has glibc give large blocks back to the system when they are freed.
//!
//! By default it raises its threshold to the largest block so far. Each thread that once parsed a
//! large value would then keep tens of MiB for good.

#![expect(unsafe_code, reason = "no library has this call to glibc")]

use nix::libc::{M_MMAP_THRESHOLD, c_int, mallopt};

const LARGE_BLOCK_BYTES: c_int = 256 * 1024;

pub fn return_large_blocks() {
    // SAFETY: it takes no pointer, and glibc holds its own lock while it sets the number.
    unsafe { mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES) };
}
