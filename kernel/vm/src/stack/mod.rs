//! Walking a thread's stack.
//!
//! Every frame begins with a [`Link`] to its caller. A thread that is in Rust has an [`Anchor`]: the link of the
//! stub that it came through. Where Rust has called Java again, an entry frame holds the anchor from before.

mod compiled;
mod interpreted;

pub use compiled::CompiledFrame;
pub use interpreted::InterpretedFrame;

use crate::prelude::*;
use core::iter;
use hotplate_code::CodeAddr;

/// What `call` and `push rbp` leave on the stack.
#[repr(C)]
pub struct Link {
    pub fp: usize,
    pub pc: usize,
}

/// What a stub that keeps all registers stores just below its link, by register number.
#[repr(C)]
pub struct SavedRegisters {
    pub general: [u64; 16],
    pub xmm: [u64; 16],
}

/// The address of a [`Link`], plus one if [`SavedRegisters`] lie below it. Zero if there are no Java frames.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Anchor(usize);

impl Anchor {
    pub const HAS_REGISTERS: i32 = 1;
    /// In an entry frame.
    pub const SAVED_AT: i32 = -48;

    pub fn link(self) -> *mut Link {
        (self.0 & !1) as *mut Link
    }

    fn registers(self) -> *mut SavedRegisters {
        assert!(self.0 & 1 != 0, "no register outlives a Java call");
        self.link().cast::<SavedRegisters>().wrapping_sub(1)
    }

    /// Where the stub has saved the general register with this number.
    pub fn register(self, number: u8) -> *mut u64 {
        // SAFETY: the registers are on the stack while the anchor is valid.
        unsafe { &raw mut (*self.registers()).general[usize::from(number)] }
    }

    pub fn xmm(self, number: u8) -> *mut u64 {
        // SAFETY: as for `register`.
        unsafe { &raw mut (*self.registers()).xmm[usize::from(number)] }
    }
}

/// Slots, in frames and in saved registers, that hold references.
pub type ReferenceSlots = Vec<*mut u64>;

/// A physical frame of a thread that is in Rust. It is valid until the thread returns to it.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The callee's link, which holds this frame's `rbp` and PC.
    pub callee: Anchor,
}

pub enum FrameKind {
    /// A native method has such a frame too.
    Interpreted(InterpretedFrame),
    Compiled(CompiledFrame),
    /// Where Rust called Java.
    Entry,
    /// An adapter's or a stub's, with no references of its own.
    Stub,
}

/// One activation of a method, which may be inlined in a physical frame.
#[derive(Clone, Copy)]
pub struct JavaFrame {
    pub method: MethodRef,
    pub bci: Bci,
}

impl Frame {
    fn at(callee: Anchor) -> Option<Self> {
        (callee.0 != 0).then_some(Self { callee })
    }

    pub fn fp(self) -> usize {
        // SAFETY: the link is on the stack while the frame is valid.
        unsafe { (*self.callee.link()).fp }
    }

    pub fn pc(self) -> CodeAddr {
        // SAFETY: as for `fp`.
        CodeAddr::new(unsafe { (*self.callee.link()).pc } as u32)
    }

    /// The word at this offset from `rbp`.
    pub fn slot(self, offset: i32) -> *mut u64 {
        self.fp().wrapping_add_signed(offset as isize) as *mut u64
    }

    pub fn kind(self) -> FrameKind {
        match self.pc() {
            pc if vm().interpreter.contains(pc) => FrameKind::Interpreted(InterpretedFrame::at(self.fp())),
            pc if pc == vm().stubs.call_stub_return => FrameKind::Entry,
            _ => CompiledFrame::at(self).map_or(FrameKind::Stub, FrameKind::Compiled),
        }
    }

    /// The anchor that the thread has once this frame is gone.
    pub fn caller_anchor(self) -> Anchor {
        Anchor(if self.pc() == vm().stubs.call_stub_return {
            // SAFETY: the call stub saved the anchor there.
            unsafe { *self.slot(Anchor::SAVED_AT) as usize }
        } else {
            self.fp()
        })
    }

    pub fn find_references(self, slots: &mut ReferenceSlots) {
        match self.kind() {
            FrameKind::Interpreted(frame) => frame.find_references(slots),
            FrameKind::Compiled(frame) => frame.find_references(slots),
            FrameKind::Entry | FrameKind::Stub => {}
        }
    }

    /// Innermost first.
    pub fn java_frames(self) -> impl Iterator<Item = JavaFrame> {
        let (interpreted, inlined) = match self.kind() {
            FrameKind::Interpreted(frame) => (Some(JavaFrame { method: frame.method(), bci: frame.bci() }), None),
            FrameKind::Compiled(frame) => (None, Some(frame.java_frames())),
            FrameKind::Entry | FrameKind::Stub => (None, None),
        };
        interpreted.into_iter().chain(inlined.into_iter().flatten())
    }
}

impl Thread {
    /// Innermost first.
    pub fn frames(&self) -> impl Iterator<Item = Frame> + use<> {
        iter::successors(Frame::at(self.anchor.get()), |frame| Frame::at(frame.caller_anchor()))
    }

    /// The objects that its frames have locked, innermost first, each with the depth of its activation.
    pub fn locked_objects(&self, t: &Self) -> Vec<(Obj, usize)> {
        let by_activation = self.frames().flat_map(|frame| match frame.kind() {
            FrameKind::Interpreted(frame) => {
                alloc::vec![(0..frame.lock_count()).map(|index| frame.locked_object(index).oop(t)).collect::<Vec<_>>()]
            }
            FrameKind::Compiled(frame) => {
                let read = |&location| hotplate_heap::Oop(frame.read(location) as u32);
                frame.scopes().map(|scope| scope.monitors.iter().map(read).collect()).collect()
            }
            FrameKind::Entry | FrameKind::Stub => Vec::new(),
        });
        let at_depth = |(depth, oops): (usize, Vec<_>)| {
            oops.into_iter().rev().filter_map(move |oop| Some((t.handle(oop)?, depth)))
        };
        by_activation.enumerate().flat_map(at_depth).collect()
    }

    /// Innermost first. A native method that asks sees itself first.
    pub fn java_frames(&self) -> impl Iterator<Item = JavaFrame> + use<> {
        self.frames().flat_map(Frame::java_frames)
    }

    /// The frame that called the stub through which the thread entered Rust.
    pub fn top_frame(&self) -> Frame {
        self.frames().next().expect("generated code has called the VM")
    }

    /// The top frame, for a call that only the interpreter makes.
    pub fn interpreted_caller(&self) -> InterpretedFrame {
        let FrameKind::Interpreted(frame) = self.top_frame().kind() else { unreachable!("the caller is interpreted") };
        frame
    }

    /// Tells the blob that has called Rust in which frame to go on.
    pub fn resume_at(&self, pc: CodeAddr, fp: usize, sp: usize) {
        for (word, value) in self.stub_arguments.iter().zip([pc.as_usize(), fp, sp]) {
            word.set(value as u64);
        }
    }
}
