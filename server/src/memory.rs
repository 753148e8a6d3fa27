//! The allocator's defaults suit neither a command that ends in a moment nor a server that runs all day.

use std::ffi::{c_int, c_long};

/// `mi_option_purge_delay`, which the `mimalloc` crate does not name. It is the same in versions 2 and 3.
const PURGE_DELAY: c_int = 15;

unsafe extern "C" {
    safe fn mi_option_set(option: c_int, value: c_long);
    safe fn mi_collect(force: bool);
}

/// For the server. Call it before any other thread starts.
pub fn keep_small() {
    // A delayed return of freed memory waits for the next allocation, which an idle server never makes.
    mi_option_set(PURGE_DELAY, 0);
}

/// Every thread would otherwise clear and hold huge pages that it barely uses, which can take longer than its work.
pub fn refuse_huge_pages() {
    #[cfg(target_os = "linux")]
    // SAFETY: this request takes only integers.
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 1 as c_long, 0 as c_long, 0 as c_long, 0 as c_long);
    }
}

/// Returns to the system what indexing's threads left behind when they ended.
pub fn release() {
    mi_collect(true);
}
