//! The UART: the console's terminal, and the way out for a crash report. [`hotplate_protocol::serial`] has the format.
//!
//! Nothing touches it until one of the two needs it. The interrupt only wakes the reader, which empties the FIFO;
//! that lowers the line, so the next byte makes a new edge.

use crate::{clock::Instant, cpu::apic, interrupt::Vector, thread::scheduler};
use core::{
    fmt,
    sync::atomic::{AtomicBool, AtomicU32, Ordering::*},
    time::Duration,
};
use hotplate_platform::sync::{Mutex, NoPreemption, SpinLock};
use hotplate_protocol::serial::{CLOSE, OPEN};
use uart_16550::{
    BaudRate, Config, Uart16550,
    backend::PioBackend,
    spec::registers::{IER, LSR},
};

const COM1: u16 = 0x3f8;
const COM1_LINE: u8 = 4;
/// How long a writer sleeps when the host is not reading.
const BACK_OFF: Duration = Duration::from_micros(200);

type Uart = Uart16550<PioBackend>;

static TERMINAL: spin::Once<SpinLock<Uart>> = spin::Once::new();
static WRITING: Mutex<()> = Mutex::new(());
static INTERRUPTS: AtomicU32 = AtomicU32::new(0);
static HAS_MARKS: AtomicBool = AtomicBool::new(true);
static INPUT_HAS_ENDED: AtomicBool = AtomicBool::new(false);

/// For a line with a plain terminal at its other end, and no launcher.
pub fn leave_out_marks() {
    HAS_MARKS.store(false, Relaxed);
}

fn mark(mark: &'static [u8; 1]) -> &'static [u8] {
    if HAS_MARKS.load(Relaxed) { mark } else { &[] }
}

/// # Safety
/// Nothing else uses the UART from now on.
unsafe fn open(interrupts: IER) -> Option<Uart> {
    // SAFETY: both machine models have a 16550 at this port, and the caller has it to itself.
    let mut uart = unsafe { Uart16550::new_port(COM1) }.ok()?;
    uart.init(Config { interrupts, baud_rate: BaudRate::Baud115200, ..Config::default() }).ok()?;
    Some(uart)
}

fn terminal() -> &'static SpinLock<Uart> {
    let _pinned = NoPreemption::enter();
    TERMINAL.call_once(|| {
        apic::route(COM1_LINE, Vector::SERIAL);
        // SAFETY: only a crash report takes it away, and stops all else first.
        let mut uart = unsafe { open(IER::DATA_READY) }.expect("the machine has no UART");
        uart.send_bytes_exact(mark(&[OPEN]));
        SpinLock::new(uart)
    })
}

/// Returns whether to preempt the interrupted thread.
pub fn on_interrupt() -> bool {
    INTERRUPTS.fetch_add(1, Release);
    scheduler::wake(&INTERRUPTS, 1)
}

pub fn read(buffer: &mut [u8]) -> usize {
    while !INPUT_HAS_ENDED.load(Relaxed) {
        let seen = INTERRUPTS.load(Acquire);
        match terminal().with(|uart| uart.receive_bytes(buffer)) {
            0 => scheduler::wait(&INTERRUPTS, seen, Instant::NEVER),
            count => {
                let is_last = buffer[count - 1..count] == *mark(&[CLOSE]);
                INPUT_HAS_ENDED.store(is_last, Relaxed);
                return count - usize::from(is_last);
            }
        }
    }
    0
}

/// Returns once the last byte has left the UART.
pub fn write(text: &[u8]) {
    let back_off = || scheduler::wait(&AtomicU32::new(0), 0, Instant::after(BACK_OFF));
    let _whole = WRITING.lock();
    for mut bytes in [text, mark(&[OPEN])] {
        while !bytes.is_empty() {
            match terminal().with(|uart| uart.send_bytes(bytes)) {
                0 => back_off(),
                count => bytes = &bytes[count..],
            }
        }
    }
    while !terminal().with(|uart| uart.lsr().contains(LSR::TRANSMITTER_EMPTY)) {
        back_off();
    }
}

/// The UART as a crash report uses it: with no lock and no interrupt.
pub struct CrashLog(Uart);

impl CrashLog {
    /// # Safety
    /// No other CPU runs, and this one never goes back to what it was doing.
    pub unsafe fn open() -> Option<Self> {
        // SAFETY: the caller's promise.
        let mut uart = unsafe { open(IER::empty()) }?;
        if TERMINAL.is_completed() {
            uart.send_bytes_exact(mark(&[CLOSE]));
        }
        Some(Self(uart))
    }
}

impl fmt::Write for CrashLog {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.send_bytes_exact(text.as_bytes());
        Ok(())
    }
}
