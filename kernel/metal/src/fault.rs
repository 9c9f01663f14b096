//! Page faults, failed divisions and single steps: the kernel's own to satisfy, the VM's to redirect, or fatal.
//!
//! The safepoint path takes no lock: a fault on the polling page or the null guard goes straight to the VM.

use crate::{
    cpu::Cpu,
    crash,
    interrupt::{Frame, Vector},
    memory::{self, files},
    thread::stopping,
};
use core::ptr::NonNull;
use hotplate_platform::{Fault, FaultHandler, FaultKind};
use x86_64::{VirtAddr, registers::rflags::RFlags, structures::idt::PageFaultErrorCode};

pub static HANDLER: spin::Once<FaultHandler> = spin::Once::new();

/// Returns the frame's new place if the thread has to go on in [`read_mapped_file`].
pub fn handle(frame: &mut Frame) -> Option<NonNull<Frame>> {
    Cpu::current().tables.allow_nested_fault(|| {
        let is_absent = frame.vector == Vector::PAGE_FAULT
            && !PageFaultErrorCode::from_bits_retain(frame.error_code)
                .contains(PageFaultErrorCode::PROTECTION_VIOLATION);
        if is_absent && memory::FILES.contains(&frame.address) && frame.interrupts_were_on() {
            return Some(frame.move_to_thread());
        }
        if !(is_absent && memory::is_on_demand(frame.address) && memory::lock().populate(frame.address)) {
            redirect(frame);
        }
        None
    })
}

/// Runs on the stack of the thread that faulted, and may block.
pub fn read_mapped_file(frame: &mut Frame) {
    match files::read_around(frame.address) {
        Ok(true) => {}
        Ok(false) => redirect(frame),
        Err(errno) => {
            crash::report(format_args!("cannot read the file mapped at {:#x}: {errno:?}", frame.address), frame)
        }
    }
}

/// Shows the VM the thread's registers, if it has asked for that.
pub fn deliver_interrupt(frame: &mut Frame) {
    if stopping::take_interrupt() {
        ask_vm(frame, FaultKind::Interrupt);
    }
}

fn redirect(frame: &mut Frame) {
    let kind = match frame.vector {
        Vector::DIVIDE => FaultKind::Divide,
        Vector::STEP => FaultKind::Step,
        _ => FaultKind::Access(frame.address),
    };
    if !ask_vm(frame, kind) {
        crash::unexpected(frame);
    }
}

/// Returns whether the VM expected it.
fn ask_vm(frame: &mut Frame, kind: FaultKind) -> bool {
    let flags = frame.interrupted.cpu_flags.bits();
    let mut fault = Fault::new(kind, [frame.pc(), frame.sp(), frame.registers[Frame::R15]], frame.error_code, flags);
    let is_expected = HANDLER.get().is_some_and(|handler| (handler.redirect)(&mut fault));
    if is_expected {
        frame.interrupted.instruction_pointer = VirtAddr::new(fault.pc as u64);
        frame.interrupted.cpu_flags = RFlags::from_bits_retain(fault.flags(flags));
    }
    is_expected
}
