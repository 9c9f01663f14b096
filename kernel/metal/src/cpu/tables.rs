//! A CPU's GDT and TSS, and the stacks that the TSS names.

use core::cell::UnsafeCell;
use x86_64::{
    VirtAddr,
    instructions::{
        segmentation::{CS, Segment},
        tables::load_tss,
    },
    structures::{
        gdt::{Descriptor, GlobalDescriptorTable},
        tss::TaskStateSegment,
    },
};

/// An index into the TSS's interrupt stack table.
#[derive(Clone, Copy)]
pub enum Stack {
    Interrupt,
    Fault,
    Crash,
}

/// What one handler may use of a stack.
const HANDLER_ROOM: usize = 16 << 10;
/// A fault's handler may touch a page that is not there yet, and that fault's handler may crash.
const FAULT_DEPTH: usize = 3;

pub struct Tables {
    tss: UnsafeCell<TaskStateSegment>,
    gdt: spin::Once<GlobalDescriptorTable>,
}

// SAFETY: the boot CPU writes the TSS before its owner starts; from then on only the owner does, with interrupts off.
unsafe impl Sync for Tables {}

impl Tables {
    pub const fn new() -> Self {
        Self { tss: UnsafeCell::new(TaskStateSegment::new()), gdt: spin::Once::new() }
    }

    /// `new_stack` takes a size and returns the top.
    pub(super) fn prepare(&self, mut new_stack: impl FnMut(usize) -> usize) {
        for (stack, depth) in [(Stack::Interrupt, 1), (Stack::Fault, FAULT_DEPTH), (Stack::Crash, 1)] {
            self.set_top(stack, VirtAddr::new(new_stack(depth * HANDLER_ROOM) as u64));
        }
    }

    pub(super) fn load(&'static self) {
        let mut gdt = GlobalDescriptorTable::new();
        let code = gdt.append(Descriptor::kernel_code_segment());
        // SAFETY: the TSS lives for ever.
        let tss = gdt.append(unsafe { Descriptor::tss_segment_unchecked(self.tss.get()) });
        self.gdt.call_once(|| gdt).load();
        // SAFETY: both selectors are from the table just loaded.
        unsafe {
            CS::set_reg(code);
            load_tss(tss);
        }
    }

    /// Runs a fault's handler. Another fault in the meantime starts further down the stack, not on top of this one.
    pub fn allow_nested_fault<R>(&self, handler: impl FnOnce() -> R) -> R {
        // SAFETY: see `Sync`.
        let top = unsafe { (*self.tss.get()).interrupt_stack_table[Stack::Fault as usize] };
        self.set_top(Stack::Fault, top - HANDLER_ROOM as u64);
        let result = handler();
        self.set_top(Stack::Fault, top);
        result
    }

    fn set_top(&self, stack: Stack, top: VirtAddr) {
        use core::sync::atomic::{Ordering::SeqCst, compiler_fence};
        // The reader is the CPU, which the compiler knows nothing of.
        compiler_fence(SeqCst);
        // SAFETY: see `Sync`.
        unsafe { (*self.tss.get()).interrupt_stack_table[stack as usize] = top };
        compiler_fence(SeqCst);
    }
}
