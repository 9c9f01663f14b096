//! What each CPU has of its own. `gs` points to it, and a CPU's index is its APIC ID.
//!
//! A thread may move to another CPU at any time, so [`Cpu::current`] stays true only while preemption or interrupts
//! are off.

pub mod apic;
pub mod features;
pub mod preemption;
pub mod smp;
pub mod tables;

use crate::{
    interrupt,
    memory::{self, cpu_page::CpuPage, tables::Root, tcg_tlb::Canaries},
    thread::scheduler::{self, CpuState},
};
use core::{
    arch::asm,
    mem::offset_of,
    sync::atomic::{AtomicU8, AtomicU64, AtomicUsize, Ordering::*},
};
use hotplate_protocol::channel::MAX_CPUS;
use x86_64::{VirtAddr, registers::model_specific::GsBase};

const IDLE_STACK: usize = 16 << 10;

#[repr(C, align(128))]
pub struct Cpu {
    index: AtomicUsize,
    /// See [`preemption`].
    preemption: AtomicU64,
    /// What [`Cpu::prepare`] has made, for the CPU to start on. `smp.s` reads these two.
    root: AtomicU64,
    idle_stack_top: AtomicUsize,
    /// The shootdown requests that this CPU has not yet carried out.
    pub stale: AtomicU8,
    /// The bytes of this CPU's write window that are open.
    pub window_used: AtomicUsize,
    pub canaries: Canaries,
    pub page: CpuPage,
    pub scheduling: CpuState,
    pub tables: tables::Tables,
}

static CPUS: [Cpu; MAX_CPUS] = [const { Cpu::new() }; MAX_CPUS];
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// Every CPU that runs or is about to.
pub fn all() -> &'static [Cpu] {
    &CPUS[..COUNT.load(Acquire)]
}

impl Cpu {
    const fn new() -> Self {
        Self {
            index: AtomicUsize::new(0),
            preemption: AtomicU64::new(0),
            root: AtomicU64::new(0),
            idle_stack_top: AtomicUsize::new(0),
            stale: AtomicU8::new(0),
            window_used: AtomicUsize::new(0),
            canaries: Canaries::new(),
            page: CpuPage::new(),
            scheduling: CpuState::new(),
            tables: tables::Tables::new(),
        }
    }

    /// Whether this CPU has come far enough for [`Cpu::current`] and for interrupts.
    pub fn is_up() -> bool {
        !GsBase::read().is_null()
    }

    #[inline]
    pub fn current() -> &'static Self {
        let index: usize;
        // SAFETY: `gs` points to this CPU's element of `CPUS`.
        unsafe {
            asm!("mov {}, gs:[{}]", out(reg) index, const offset_of!(Cpu, index), options(nostack, preserves_flags))
        };
        &CPUS[index % MAX_CPUS]
    }

    pub fn index(&self) -> usize {
        self.index.load(Relaxed)
    }

    pub fn is_current(&self) -> bool {
        core::ptr::eq(self, Self::current())
    }

    pub fn root(&self) -> Root {
        Root::at(self.root.load(Relaxed))
    }

    /// Allocates the next CPU's page-table root and stacks.
    fn prepare() -> &'static Self {
        let index = all().len();
        let cpu = &CPUS[index];
        let mut memory = memory::lock();
        cpu.index.store(index, Relaxed);
        cpu.root.store(memory.new_root().address(), Relaxed);
        cpu.page.map(&mut memory, cpu.root());
        if features::is_tcg() {
            cpu.canaries.map(&mut memory, cpu.root());
        }
        let mut new_stack = |size| memory.new_stack(size, size).expect("no memory for a CPU's stacks").end;
        cpu.idle_stack_top.store(new_stack(IDLE_STACK), Relaxed);
        cpu.tables.prepare(new_stack);
        COUNT.store(index + 1, Release);
        cpu
    }

    /// Runs on the CPU itself, which has loaded its root.
    fn set_up(&'static self) {
        self.tables.load();
        interrupt::load_table();
        GsBase::write(VirtAddr::from_ptr(self));
        features::enable();
        apic::enable();
    }
}

/// Moves the boot CPU to the kernel's own tables and stacks. `add_work` gives it something to run.
pub fn start_first(add_work: impl FnOnce()) -> ! {
    let cpu = Cpu::prepare();
    // SAFETY: the root maps the kernel and the direct map where the loader has them.
    unsafe { cpu.root().load() };
    cpu.set_up();
    add_work();
    // SAFETY: the stack is mapped and unused, and nothing on the loader's stack is needed any more.
    unsafe {
        asm!("mov rsp, {}", "call {}", in(reg) cpu.idle_stack_top.load(Relaxed), sym scheduler::idle, options(noreturn))
    }
}
