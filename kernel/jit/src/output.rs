//! What a compilation gives the VM: code, and for each place where it can stop, how to read its frame.

use crate::{Assumption, ClassId, MethodId, ObjectId, Origins, TrapReason};
use alloc::{boxed::Box, vec::Vec};
use hotplate_classfile::{Bci, JavaType};
use hotplate_code::CodeBuffer;
pub use hotplate_platform::CpuFeatures as Features;

#[derive(Clone, Copy, Debug)]
pub struct Task {
    pub method: MethodId,
    /// The loop header to enter at, for on-stack replacement.
    pub osr: Option<Bci>,
    pub inline: bool,
    pub features: Features,
}

/// Why a method stays interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bailout(pub &'static str);

pub struct Compiled {
    /// Entered at offset 0. It has an oop map for each site, and a relocation for each instruction that may fault.
    pub buffer: CodeBuffer,
    pub debug: DebugInfo,
    pub assumptions: Vec<Assumption>,
    /// Bytes of bytecode read, inlined methods included.
    pub bytecode_size: u32,
}

#[derive(Debug, Default)]
pub struct DebugInfo {
    /// Ascending by offset.
    pub sites: Vec<Site>,
    pub scopes: Vec<Scope>,
    pub objects: Vec<EliminatedObject>,
    pub origins: Origins,
    /// For zapping: by the offset of each site, the spill slots that hold no live number. Those that the oop map does
    /// not name either are dead.
    pub unneeded_slots: Vec<(u32, Vec<i32>)>,
    /// The methods that were inlined or replaced by intrinsics, whether or not a site is left of them.
    pub built_in: Vec<MethodId>,
}

impl DebugInfo {
    /// Innermost first.
    pub fn scopes_at(&self, site: &Site) -> impl Iterator<Item = &Scope> + use<'_> {
        let scope = |index: u32| &self.scopes[index as usize];
        core::iter::successors(Some(scope(site.scope)), move |inner| inner.caller.map(scope))
    }
}

/// A return address, or a poll instruction in a loop.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub offset: u32,
    /// The innermost scope, as an index into [`DebugInfo::scopes`].
    pub scope: u32,
    /// The first and the end of its [`DebugInfo::objects`].
    pub objects: [u32; 2],
    pub resume: Resume,
    pub on_exception: OnException,
    /// For a call of [`Stub::UncommonTrap`](crate::Stub::UncommonTrap).
    pub trap: Option<Trap>,
}

/// How the innermost frame goes on in the interpreter. The outer ones always wait for their callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// Run the bytecode at `bci`; the operand stack holds its operands.
    Reexecute,
    /// The invoke at `bci` has returned its result in `rax`; its arguments are off the operand stack.
    AfterCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnException {
    /// No scope has a handler here. The VM releases the scopes' monitors and drops the frame.
    Unwind,
    /// Go on at this offset with the exception in `eax`. Only `rbp`, `rsp` and `r15` are valid.
    Land(u32),
    /// A handler covers the site but was not compiled: deoptimize with the exception pending. The VM records
    /// [`TrapReason::UnseenException`] at the innermost scope's bytecode.
    Deoptimize,
}

/// Which speculation failed: what [`Vm::has_trapped`](crate::Vm::has_trapped) will be asked next time.
#[derive(Clone, Copy, Debug)]
pub struct Trap {
    pub reason: TrapReason,
    pub method: MethodId,
    pub bci: Bci,
}

/// One interpreter frame. A long or double takes two slots: `Dead`, then the value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub method: MethodId,
    pub bci: Bci,
    pub caller: Option<u32>,
    pub locals: Box<[Location]>,
    /// Bottom first. A caller's stack does not hold the arguments of its call.
    pub stack: Box<[Location]>,
    /// Outermost first; a synchronized method's own monitor leads.
    pub monitors: Box<[Location]>,
}

/// Where a slot's 64 bits are. A reference is zero-extended; the upper half of an int or a float means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Dead,
    /// By its number in the instruction encoding.
    Register(u8),
    Xmm(u8),
    /// At this offset from `rbp`.
    Frame(i32),
    Bits(u64),
    Object(ObjectId),
    /// The site's [`EliminatedObject`] with this number. As a monitor it is not locked.
    Eliminated(u32),
}

/// An object that the code has not allocated, as it is at one site.
#[derive(Clone, Debug)]
pub struct EliminatedObject {
    pub number: u32,
    pub recipe: Recipe,
    /// Those that are not zero, by their offsets.
    pub fields: Box<[(i32, JavaType, Location)]>,
}

#[derive(Clone, Copy, Debug)]
pub enum Recipe {
    Instance(ClassId),
    /// With its length.
    Array(ClassId, u32),
    Box(Boxing),
}

impl Recipe {
    pub fn class(self) -> ClassId {
        let (Self::Instance(class) | Self::Array(class, _) | Self::Box(Boxing { class, .. })) = self;
        class
    }
}

/// How `valueOf` makes a box, whose one field follows the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Boxing {
    pub class: ClassId,
    pub ty: JavaType,
    /// An array with the boxes of `cached` values, from `low` on.
    pub cache: ObjectId,
    pub low: i8,
    pub cached: u16,
}

impl Boxing {
    pub(crate) const SIZE: u32 = hotplate_heap::HEADER_SIZE + 8;
}
