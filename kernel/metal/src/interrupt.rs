//! The IDT, and the way from a vector to its handler.
//!
//! A thread's stack may be unmapped right below `rsp`, so every vector starts on one of its CPU's own stacks. What
//! may block, namely preemption and reading a mapped file, cannot stay there: the [`Frame`] moves to the interrupted
//! thread's stack, and the work goes on as if that thread had made a call that keeps every register.

use crate::{
    channel,
    cpu::{Cpu, apic, features::VectorState, tables::Stack},
    crash, fault,
    memory::tlb,
    serial,
    thread::scheduler,
};
use core::ptr::NonNull;
use x86_64::{
    VirtAddr,
    instructions::interrupts,
    registers::rflags::RFlags,
    structures::idt::{Entry, HandlerFunc, InterruptStackFrameValue},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Vector(pub u8);

impl Vector {
    pub const DIVIDE: Self = Self(0);
    /// An instruction has run with the trap flag set.
    pub const STEP: Self = Self(1);
    pub const PAGE_FAULT: Self = Self(14);
    /// A time-out is due, or a time slice is over.
    pub const TICK: Self = Self(32);
    /// Ends a halt, and makes the CPU look at its shootdown requests.
    pub const NUDGE: Self = Self(33);
    pub const CHANNEL: Self = Self(34);
    pub const PANIC: Self = Self(35);
    pub const SERIAL: Self = Self(36);
    /// The VM wants to see the thread that this CPU runs.
    pub const STOP: Self = Self(40);
    pub const SPURIOUS: Self = Self(47);
    const COUNT: usize = 48;

    fn stack(self) -> Stack {
        match self {
            Self::DIVIDE | Self::STEP | Self::PAGE_FAULT => Stack::Fault,
            Self::TICK | Self::NUDGE | Self::STOP | Self::CHANNEL | Self::SERIAL | Self::SPURIOUS => Stack::Interrupt,
            _ => Stack::Crash,
        }
    }
}

/// The interrupted state, as `interrupt.s` saves it.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Frame {
    padding: usize,
    /// What a page fault could not reach.
    pub address: usize,
    /// In the order of [`Frame::REGISTER_NAMES`].
    pub registers: [usize; 15],
    pub vector: Vector,
    pub error_code: u64,
    pub interrupted: InterruptStackFrameValue,
}

impl Frame {
    pub const REGISTER_NAMES: [&str; 15] =
        ["rax", "rcx", "rdx", "rbx", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"];
    pub const RAX: usize = 0;
    pub const RBP: usize = 4;
    pub const R15: usize = 14;

    pub fn pc(&self) -> usize {
        self.interrupted.instruction_pointer.as_u64() as usize
    }

    pub fn sp(&self) -> usize {
        self.interrupted.stack_pointer.as_u64() as usize
    }

    pub fn interrupts_were_on(&self) -> bool {
        self.interrupted.cpu_flags.contains(RFlags::INTERRUPT_FLAG)
    }

    /// Copies the frame to just below the interrupted stack pointer. That may fault, to grow the stack.
    pub fn move_to_thread(&self) -> NonNull<Self> {
        let place = (self.sp() - size_of::<Self>()) & !(align_of::<Self>() - 1);
        let place = NonNull::new(place as *mut Self).expect("the interrupted thread has no stack");
        // SAFETY: neither Rust nor generated code keeps anything below its stack pointer.
        unsafe { place.write(*self) };
        place
    }
}

const ENTRY_SIZE: usize = 16;

core::arch::global_asm!(
    include_str!("interrupt.s"),
    entry_size = const ENTRY_SIZE,
    vector_count = const Vector::COUNT,
    vectors_with_error_code = const 1 << 8 | 0x1f << 10 | 1 << 17 | 1 << 21 | 3 << 29,
    dispatch = sym dispatch,
    continue_on_thread = sym continue_on_thread,
    options(att_syntax),
);

unsafe extern "C" {
    safe static interrupt_entries: [[u8; ENTRY_SIZE]; Vector::COUNT];
}

static IDT: spin::Once<[Entry<HandlerFunc>; Vector::COUNT]> = spin::Once::new();

/// Makes this CPU use the IDT, which all share. Its GDT is loaded, because the entries name the code segment.
pub fn load_table() {
    let table = IDT.call_once(|| {
        core::array::from_fn(|index| {
            let mut entry = Entry::missing();
            let code = VirtAddr::from_ptr(&interrupt_entries[index]);
            // SAFETY: the code is this vector's entry, and every CPU's TSS has the stack.
            unsafe { entry.set_handler_addr(code).set_stack_index(Vector(index as u8).stack() as u16) };
            entry
        })
    });
    let limit = (size_of_val(table) - 1) as u16;
    let pointer = x86_64::structures::DescriptorTablePointer { limit, base: VirtAddr::from_ptr(table) };
    // SAFETY: the table is complete and lives for ever.
    unsafe { x86_64::instructions::tables::lidt(&pointer) };
}

/// Returns the frame's new place if [`continue_on_thread`] is to finish the job.
extern "C" fn dispatch(frame: &mut Frame) -> Option<NonNull<Frame>> {
    let should_switch = match frame.vector {
        Vector::DIVIDE | Vector::STEP | Vector::PAGE_FAULT => return fault::handle(frame),
        Vector::SPURIOUS => return None,
        Vector::TICK => scheduler::tick(frame),
        Vector::CHANNEL => channel::on_interrupt(),
        Vector::SERIAL => serial::on_interrupt(),
        Vector::NUDGE => {
            tlb::catch_up();
            false
        }
        Vector::STOP => {
            fault::deliver_interrupt(frame);
            false
        }
        _ => crash::unexpected(frame),
    };
    apic::end_of_interrupt();
    (should_switch && Cpu::current().request_preemption()).then(|| frame.move_to_thread())
}

extern "C" fn continue_on_thread(frame: &mut Frame) {
    VectorState::preserved(|| {
        if frame.vector == Vector::PAGE_FAULT {
            interrupts::enable();
            fault::read_mapped_file(frame);
        } else {
            scheduler::yield_now();
        }
    });
    // From here on, a `STOP` waits until the frame has been restored.
    interrupts::disable();
    fault::deliver_interrupt(frame);
}
