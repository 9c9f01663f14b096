//! The interrupt controllers: each CPU's local APIC, with its timer, and the I/O APIC.

use super::features;
use crate::{clock::Instant, interrupt::Vector, memory};
use core::{
    ops::Range,
    ptr::NonNull,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};
use volatile::VolatilePtr;
use x86_64::{
    PhysAddr,
    instructions::{interrupts::without_interrupts, port::Port},
};

const IO_APIC: u64 = 0xfec0_0000;
const LOCAL_APIC: u64 = 0xfee0_0000;
/// The pages that [`memory::init`] maps for this module.
pub const REGISTERS: [Range<u64>; 2] = [IO_APIC..IO_APIC + 0x1000, LOCAL_APIC..LOCAL_APIC + 0x1000];

const TASK_PRIORITY: u64 = LOCAL_APIC + 0x80;
const END_OF_INTERRUPT: u64 = LOCAL_APIC + 0xb0;
const SPURIOUS: u64 = LOCAL_APIC + 0xf0;
const COMMAND: u64 = LOCAL_APIC + 0x300;
const DESTINATION: u64 = LOCAL_APIC + 0x310;
const TIMER: u64 = LOCAL_APIC + 0x320;
const LEGACY_PIN: u64 = LOCAL_APIC + 0x350;
const TIMER_COUNT: u64 = LOCAL_APIC + 0x380;
const TIMER_CURRENT: u64 = LOCAL_APIC + 0x390;
const TIMER_DIVISOR: u64 = LOCAL_APIC + 0x3e0;
const IO_SELECT: u64 = IO_APIC;
const IO_DATA: u64 = IO_APIC + 0x10;
/// The mask ports of the two 8259s.
const LEGACY_MASKS: [u16; 2] = [0x21, 0xa1];

const ENABLED: u32 = 1 << 8;
const MASKED: u32 = 1 << 16;
const DIVIDE_BY_ONE: u32 = 0b1011;
const FIRST_ROUTE: u32 = 0x10;

/// Under both TCG and KVM the timer counts nanoseconds.
static TIMER_KILOHERTZ: AtomicU64 = AtomicU64::new(1_000_000);

bitflags::bitflags! {
    struct Command: u32 {
        const NMI = 4 << 8;
        const INIT = 5 << 8;
        const STARTUP = 6 << 8;
        const IS_PENDING = 1 << 12;
        const ASSERT = 1 << 14;
        const TO_OTHERS = 3 << 18;
    }
}

fn register(address: u64) -> VolatilePtr<'static, u32> {
    let pointer: NonNull<u32> = memory::direct(PhysAddr::new(address)).cast();
    // SAFETY: each caller names one of the registers above, which are mapped.
    unsafe { VolatilePtr::new(pointer) }
}

fn write(address: u64, value: u32) {
    register(address).write(value);
}

/// Silicon must have sent one command before it gets the next. TCG sends it within the store.
fn command(command: Command, vector: u8) {
    write(COMMAND, (command | Command::ASSERT).bits() | u32::from(vector));
    while !features::is_tcg() && register(COMMAND).read() & Command::IS_PENDING.bits() != 0 {}
}

pub(super) fn enable() {
    // The firmware's timer may have ticked. With only the pin masked, QEMU would deliver that tick with no vector.
    for port in LEGACY_MASKS {
        // SAFETY: the old controllers, if there are any, belong to this module.
        unsafe { Port::new(port).write(u8::MAX) };
    }
    write(SPURIOUS, ENABLED | u32::from(Vector::SPURIOUS.0));
    write(TASK_PRIORITY, 0);
    write(LEGACY_PIN, MASKED);
    write(TIMER_DIVISOR, DIVIDE_BY_ONE);
    write(TIMER, Vector::TICK.0.into());
}

pub fn end_of_interrupt() {
    write(END_OF_INTERRUPT, 0);
}

/// Asks for one tick, which comes early if the delay is more than the timer can count.
pub fn set_timer(nanoseconds: u64) {
    let count = nanoseconds.saturating_mul(TIMER_KILOHERTZ.load(Relaxed)) / 1_000_000;
    write(TIMER_COUNT, count.clamp(1, u32::MAX.into()) as u32);
}

/// It counts down.
pub fn timer_count() -> u32 {
    register(TIMER_CURRENT).read()
}

pub fn set_timer_rate(per_second: u64) {
    TIMER_KILOHERTZ.store(per_second / 1000, Relaxed);
}

pub fn send(cpu: usize, vector: Vector) {
    without_interrupts(|| {
        write(DESTINATION, (cpu as u32) << 24);
        command(Command::empty(), vector.0);
    });
}

/// Starts the other CPUs in real mode at a page of the first megabyte. Only real ones need the manual's delays.
pub(super) fn start_others(page: u8) {
    for (step, vector, microseconds) in
        [(Command::INIT, 0, 10_000), (Command::STARTUP, page, 200), (Command::STARTUP, page, 0)]
    {
        without_interrupts(|| command(Command::TO_OTHERS | step, vector));
        let end = Instant::after(Duration::from_micros(microseconds));
        while !features::get().is_virtual && !end.has_passed() {}
    }
}

/// Leaves out the CPUs that are still starting: an NMI before the IDT is loaded would be a triple fault.
pub fn stop_others() {
    for cpu in super::all().iter().filter(|cpu| !cpu.is_current() && cpu.scheduling.is_online()) {
        write(DESTINATION, (cpu.index() as u32) << 24);
        command(Command::NMI, 0);
    }
}

/// Sends each rising edge of a device's line to the boot CPU.
pub fn route(line: u8, vector: Vector) {
    // The destination is undefined after a reset, and the second store unmasks the line.
    for (half, value) in [(1, 0), (0, vector.0.into())] {
        write(IO_SELECT, FIRST_ROUTE + 2 * u32::from(line) + half);
        write(IO_DATA, value);
    }
}
