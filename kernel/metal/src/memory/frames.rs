//! The frames that nothing uses: those never handed out, and a list through those given back.

use super::direct;
use core::ops::Range;
use hotplate_platform::layout::PAGE;
use x86_64::{PhysAddr, structures::paging::PhysFrame};

/// The mailbox splits one.
const MAX_REGIONS: usize = hotplate_loader::MAX_REGIONS + 1;

pub struct Frames {
    fresh: [Range<usize>; MAX_REGIONS],
    fresh_are_zero: bool,
    /// Each frame starts with the link to the next.
    returned: Option<PhysFrame>,
    count: usize,
    total: usize,
}

impl Frames {
    pub(super) const fn new() -> Self {
        Self { fresh: [const { 0..0 }; MAX_REGIONS], fresh_are_zero: false, returned: None, count: 0, total: 0 }
    }

    pub(super) fn add(&mut self, region: Range<usize>) {
        if let Some(slot) = self.fresh.iter_mut().find(|slot| Range::is_empty(slot)) {
            self.count += region.len() / PAGE;
            self.total += region.len() / PAGE;
            *slot = region;
        }
    }

    /// Keeps back frames that have not been handed out.
    pub fn withhold(&mut self, range: Range<usize>) {
        let region = self.fresh.iter_mut().find(|region| region.contains(&range.start) && range.end <= region.end);
        let region = region.expect("the frames are in use");
        let rest = range.end..core::mem::replace(&mut region.end, range.start);
        self.count -= (rest.end - range.start) / PAGE;
        self.total -= (rest.end - range.start) / PAGE;
        self.add(rest);
    }

    /// From now on fresh frames are not cleared, so the host backs only those that the guest really touches.
    pub fn trust_fresh_frames(&mut self) {
        self.fresh_are_zero = true;
    }

    /// Used or not.
    pub fn total(&self) -> usize {
        self.total
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn take_zeroed(&mut self) -> Option<PhysFrame> {
        let Some(frame) = self.returned else { return self.take_fresh(1) };
        // SAFETY: the frame is free, and `give_back` has written the link.
        self.returned = unsafe { direct(frame.start_address()).cast().read() };
        self.count -= 1;
        clear(frame, 1);
        Some(frame)
    }

    /// Takes frames that are zero and contiguous.
    pub fn take_fresh(&mut self, count: usize) -> Option<PhysFrame> {
        let region = self.fresh.iter_mut().find(|region| region.len() >= count * PAGE)?;
        let first = PhysFrame::containing_address(PhysAddr::new(region.start as u64));
        region.start += count * PAGE;
        self.count -= count;
        if !self.fresh_are_zero {
            clear(first, count);
        }
        Some(first)
    }

    /// # Safety
    /// The frame came from here, and only the direct map reaches it.
    pub unsafe fn give_back(&mut self, frame: PhysFrame) {
        // SAFETY: by the caller's promise.
        unsafe { direct(frame.start_address()).cast().write(self.returned) };
        self.returned = Some(frame);
        self.count += 1;
    }
}

fn clear(first: PhysFrame, count: usize) {
    // SAFETY: both callers have just taken the frames.
    unsafe { direct(first.start_address()).write_bytes(0, count * PAGE) };
}
