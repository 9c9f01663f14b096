//! [`CompiledMethod`]: the owner of a compiled blob, with all that is needed to read its frames.

use crate::{prelude::*, safepoint::Safepoint, vm::at_address};
use core::{fmt, sync::atomic::AtomicBool};
use hotplate_code::{BlobKind, CodeAddr, CodeBlob};
use hotplate_jit::{DebugInfo, EliminatedObject, MethodId, Origin, Scope, Site};
use spin::Once;

/// A method, and for on-stack replacement the loop header at which its code is entered.
#[derive(Clone, Copy, PartialEq)]
pub struct Unit {
    pub method: MethodRef,
    pub osr: Option<Bci>,
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.method)?;
        self.osr.map_or(Ok(()), |bci| write!(f, " osr@{bci}"))
    }
}

/// Its domain keeps it, with the cells that its code and its debug information name.
pub struct CompiledMethod {
    pub(super) unit: Unit,
    pub(super) blob: Once<CodeBlob>,
    debug: DebugInfo,
    /// An assumption has broken, so none of its frames may go on.
    pub(super) is_broken: AtomicBool,
    traps: core::sync::atomic::AtomicUsize,
    pub domain: crate::class::DomainRef,
    /// The last epoch in which it was compiled or had a frame.
    pub(super) last_seen: core::sync::atomic::AtomicU32,
}

pub fn method_of(id: MethodId) -> MethodRef {
    // SAFETY: the compiler only hands back the ids that it was given.
    unsafe { at_address(id.0) }
}

impl CompiledMethod {
    pub(super) fn new(unit: Unit, debug: DebugInfo, domain: crate::class::DomainRef, epoch: u32) -> Self {
        Self {
            unit,
            blob: Once::new(),
            debug,
            is_broken: AtomicBool::new(false),
            traps: 0.into(),
            domain,
            last_seen: epoch.into(),
        }
    }

    pub fn containing(pc: CodeAddr) -> Option<&'static Self> {
        let blob = vm().code.cache.find(pc).filter(|blob| blob.kind() == BlobKind::Compiled)?;
        // SAFETY: the broker installs each compiled blob with its owner, which outlives it.
        Some(unsafe { at_address(blob.owner() as u32) })
    }

    /// Ascending by address.
    pub fn all(_: &Safepoint) -> impl Iterator<Item = &'static Self> {
        vm().code.cache.blobs().filter_map(|blob| Self::containing(blob.code_begin()))
    }

    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// Whether it is the method's code, or can stop in an inlined copy of it.
    pub fn holds(&self, method: MethodRef) -> bool {
        self.unit.method == method || self.debug.scopes.iter().any(|scope| method_of(scope.method) == method)
    }

    /// Whether calls, or its loop, still lead into it.
    pub fn is_entrant(&self) -> bool {
        vm().compiler.state.lock().is_entrant(self)
    }

    /// Returns whether it is time for new code. A large method takes long to compile and has many paths yet to find,
    /// so it goes on until its traps have cost about as much.
    pub(super) fn count_trap(&self) -> bool {
        const LARGE_METHOD_SIZE: usize = 1000;
        const BYTES_PER_TRAP: usize = 16;
        let size = self.unit.method.code().map_or(0, |code| code.bytes.len());
        self.traps.fetch_add(1, Relaxed) >= size.saturating_sub(LARGE_METHOD_SIZE) / BYTES_PER_TRAP
    }

    pub fn is_invalidated(&self) -> bool {
        self.is_broken.load(Relaxed)
    }

    pub fn state(&self) -> &'static str {
        match () {
            () if self.is_invalidated() => "invalidated",
            () if self.is_entrant() => "entrant",
            () => "not entrant",
        }
    }

    pub fn sites(&self) -> &[Site] {
        &self.debug.sites
    }

    /// Only with `-XX:+ZapDeadLocals`.
    pub fn unneeded_slots(&self, site: &Site) -> &[i32] {
        let all = &self.debug.unneeded_slots;
        &all[all.binary_search_by_key(&site.offset, |&(offset, _)| offset).expect("each site has them")].1
    }

    pub fn eliminated_objects(&self, site: &Site) -> &[EliminatedObject] {
        &self.debug.objects[site.objects[0] as usize..site.objects[1] as usize]
    }

    pub fn blob(&self) -> CodeBlob {
        *self.blob.get().expect("the code is installed")
    }

    pub fn site_at(&self, pc: CodeAddr) -> &Site {
        let offset = pc - self.blob().code_begin();
        match self.debug.sites.binary_search_by_key(&offset, |site| site.offset) {
            Ok(index) => &self.debug.sites[index],
            Err(_) => panic!("{} stopped at offset {offset:#x}, where it has no site", self.unit),
        }
    }

    pub fn method(&self) -> MethodRef {
        self.unit.method
    }

    fn origin_at(&self, pc: CodeAddr) -> Origin {
        self.blob.get().map_or(Origin::Method, |blob| self.debug.origins.at(pc - blob.code_begin()))
    }

    /// Whether the instruction comes after a `leave`.
    pub fn has_left_frame_at(&self, pc: CodeAddr) -> bool {
        self.origin_at(pc) == Origin::Epilogue
    }

    /// The inlined methods that any instruction, site or not, was compiled from. Innermost first.
    pub fn inlined_at(&self, pc: CodeAddr) -> impl Iterator<Item = MethodId> {
        self.debug.origins.inlined(self.origin_at(pc))
    }

    /// Whether a method that it has inlined has been redefined since.
    pub(super) fn is_out_of_date(&self) -> bool {
        self.debug.built_in.iter().any(|&method| method_of(method).is_obsolete())
    }

    /// Innermost first.
    pub fn scopes(&self, site: &Site) -> impl Iterator<Item = &Scope> + use<'_> {
        self.debug.scopes_at(site)
    }
}
