//! A compiled frame's contents off the stack, and the interpreter frames that are made of them.
//!
//! ```text
//! before                    after
//! return address            return address
//! caller's rbp     <- rbp   caller's rbp         all that is left of the compiled frame
//! original PC               outermost frame      returns to a `leave; ret`, which gives the caller its rsp
//! spill slots               ...
//! outgoing arguments        innermost frame      <- rbp, rsp
//! ```

use super::{Cause, eliminated::Rebuilt};
use crate::{
    compiled::{method::Unit, method_of},
    prelude::*,
    stack::{CompiledFrame, InterpretedFrame, Link},
};
use core::fmt;
use hotplate_code::CodeAddr;
use hotplate_jit::{Location, Scope, TrapReason};

pub struct VframeArray {
    pub unit: Unit,
    /// These three are copies, for the console: the code may be freed before it looks.
    pub pc: CodeAddr,
    pub trap: Option<TrapReason>,
    pub frame_size: u32,
    cause: Cause,
    /// The compiled frame's `rbp`, where its link to the caller stays.
    pub original: usize,
    /// One for each inlined method, outermost first.
    pub elements: Vec<VframeArrayElement>,
    pub unroll: UnrollBlock,
}

pub struct VframeArrayElement {
    pub method: MethodRef,
    pub bci: Bci,
    pub locals: Vec<u64>,
    pub stack: Vec<u64>,
    pub monitors: Vec<u64>,
    /// Where the compiled frame kept them.
    pub scope: Scope,
}

/// Where the new frames go.
pub struct UnrollBlock {
    /// Outermost first.
    pub frame_pointers: Vec<usize>,
    /// The top of the innermost operand stack.
    pub stack_pointer: usize,
}

/// The bytes of an interpreter's frame from its first local down to `rbp`.
fn above_frame_pointer(method: MethodRef) -> usize {
    8 * (method.max_locals() + method.monitor_slots()) + size_of::<Link>()
}

/// The bytes of an interpreter's frame with this many operands.
pub fn interpreted_size(method: MethodRef, operands: usize) -> usize {
    above_frame_pointer(method) + InterpretedFrame::STACK_BASE.unsigned_abs() as usize + 8 * operands
}

impl UnrollBlock {
    fn new(original: usize, elements: &[VframeArrayElement]) -> Self {
        let mut stack_pointer = original;
        let place = |element: &VframeArrayElement| {
            let frame_pointer = stack_pointer - above_frame_pointer(element.method);
            stack_pointer -= interpreted_size(element.method, element.stack.len());
            frame_pointer
        };
        Self { frame_pointers: elements.iter().map(place).collect(), stack_pointer }
    }
}

impl VframeArrayElement {
    fn capture(t: &Thread, frame: CompiledFrame, scope: &Scope, rebuilt: &Rebuilt) -> Self {
        let read =
            |locations: &[Location]| locations.iter().map(|&location| rebuilt.read(t, frame, location)).collect();
        let method = method_of(scope.method);
        // An inlined method may never have run in the interpreter.
        method.prepare();
        Self {
            method,
            bci: scope.bci,
            locals: read(&scope.locals),
            stack: read(&scope.stack),
            monitors: read(&scope.monitors),
            scope: scope.clone(),
        }
    }
}

impl VframeArray {
    pub fn methods(&self) -> impl Iterator<Item = MethodRef> {
        self.elements.iter().map(|element| element.method)
    }

    /// The scopes come innermost first.
    pub(super) fn capture(
        t: &Thread,
        frame: CompiledFrame,
        scopes: &[&Scope],
        rebuilt: &Rebuilt,
        cause: Cause,
    ) -> Self {
        let elements: Vec<_> =
            scopes.iter().rev().map(|scope| VframeArrayElement::capture(t, frame, scope, rebuilt)).collect();
        let site = frame.site();
        Self {
            unit: frame.code.unit,
            pc: frame.code.blob().code_begin() + site.offset,
            trap: site.trap.map(|trap| trap.reason),
            frame_size: frame.code.blob().frame_size(),
            cause,
            original: frame.fp(),
            unroll: UnrollBlock::new(frame.fp(), &elements),
            elements,
        }
    }

    pub fn cause(&self) -> &'static str {
        match self.cause {
            Cause::Trap => "trap",
            Cause::Reexecute | Cause::Returned(_) => "lazy",
            Cause::Exception => "exception",
        }
    }

    /// Builds the frames, and tells the blob how to go on. Returns what goes in `rax`.
    ///
    /// # Safety
    /// Nothing else uses the stack between the unroll block's stack pointer and the original frame's link.
    pub(super) unsafe fn unpack(&self, t: &Thread) -> u64 {
        let interpreter = &vm().interpreter;
        let (mut fp, mut pc) = (self.original, vm().compiler.stubs().deoptimization.leave);
        for (index, (element, &own_fp)) in self.elements.iter().zip(&self.unroll.frame_pointers).enumerate() {
            let VframeArrayElement { method, bci, locals, stack, monitors, .. } = element;
            let caller = Link { fp, pc: pc.as_usize() };
            // SAFETY: the unroll block has sized this frame, in the room that the caller promises.
            unsafe { InterpretedFrame::build(own_fp, caller, method, locals, monitors, stack) }.set_bci(*bci);
            let is_calling = index + 1 < self.elements.len() || matches!(self.cause, Cause::Returned(_));
            (fp, pc) = (own_fp, if is_calling { interpreter.return_point(method, *bci) } else { interpreter.resume });
        }
        let sp = self.unroll.stack_pointer;
        match self.cause {
            Cause::Exception => t.resume_at(interpreter.throw_pending, fp, sp),
            _ => t.resume_at(pc, fp, sp),
        }
        if let Cause::Returned(result) = self.cause { result } else { 0 }
    }
}

impl fmt::Display for VframeArray {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cause = self.cause();
        let monitors: usize = self.elements.iter().map(|element| element.monitors.len()).sum();
        write!(f, "{}: {cause}, {} frames, {monitors} monitors", self.unit.method, self.elements.len())
    }
}
