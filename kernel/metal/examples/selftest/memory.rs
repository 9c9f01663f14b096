//! Committing and uncommitting.

use crate::{host, in_parallel};
use core::{ops::Range, slice};
use hotplate_platform::{
    Exhausted,
    layout::{JAVA_HEAP, PAGE},
    platform,
};

/// Checks that each page is new, and makes it otherwise.
fn use_pages(range: Range<usize>) {
    for page in range.step_by(PAGE) {
        for word in [page, page + PAGE - 8] {
            // SAFETY: the caller has committed the range.
            assert_eq!(unsafe { (word as *mut usize).replace(page) }, 0);
        }
    }
}

/// Needs a machine of more than 4 GB, so that some of its memory lies above the hole for devices.
pub fn demand_zero() {
    platform().commit(JAVA_HEAP).unwrap();
    let start = JAVA_HEAP.end - (16 << 20);
    in_parallel(4, move |thread| {
        (start..JAVA_HEAP.end).step_by(4 * PAGE).for_each(|at| use_pages(at + thread * PAGE..at + (thread + 1) * PAGE));
    });

    let middle = start + 3 * PAGE..start + (5 << 20);
    // SAFETY: nothing uses the pages.
    unsafe { platform().uncommit(middle.clone()) };
    platform().commit(JAVA_HEAP).unwrap();
    use_pages(middle.clone());
    for neighbour in [middle.start - PAGE, middle.end] {
        // SAFETY: the page is committed.
        assert_eq!(unsafe { *(neighbour as *const usize) }, neighbour);
    }

    // SAFETY: the pages are committed, and not yet touched.
    let untouched = unsafe { slice::from_raw_parts_mut(JAVA_HEAP.start as *mut u8, 1 << 20) };
    assert_eq!(host::read(host::PATTERN, 0, untouched), Ok(1 << 20));
    assert_eq!(untouched[777_777], host::pattern(777_777));
}

/// On a machine of 32 MB, all that `commit` grants can be used, and all of it comes back.
pub fn accounted() {
    assert_eq!(platform().commit(JAVA_HEAP), Err(Exhausted));
    let granted = [2 << 20, 3 * PAGE, PAGE, 2 << 20, 3 * PAGE, PAGE].map(|step| {
        let mut end = JAVA_HEAP.start;
        while platform().commit(end..end + step).is_ok() {
            end += step;
        }
        use_pages(JAVA_HEAP.start..if step == PAGE { JAVA_HEAP.start + PAGE } else { end });
        // SAFETY: nothing uses the pages.
        unsafe { platform().uncommit(JAVA_HEAP) };
        end - JAVA_HEAP.start
    });
    assert!(granted.iter().all(|&size| size >= 24 << 20), "{granted:?}");
    assert_eq!(granted[2], granted[5]);
}

fn go_round(size: usize) {
    platform().commit(JAVA_HEAP.start..JAVA_HEAP.start + size).unwrap();
    for page in (JAVA_HEAP.start..JAVA_HEAP.start + size).step_by(PAGE).cycle().take(10_000_000) {
        // SAFETY: the page is committed.
        unsafe { (page as *mut u8).write_volatile(1) };
    }
}

pub fn small_working_set() {
    go_round(16 * PAGE);
}

pub fn large_working_set() {
    go_round(4096 * PAGE);
}
