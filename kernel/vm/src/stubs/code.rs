//! The VM's code cache, on the platform's W^X region.

use super::{RuntimeCall, runtime_calls, symbols};
use crate::{compiled::routines, log::fail, prelude::*, safepoint::Mechanism, vm::address_of};
use core::ops::Range;
use hotplate_asm::Assembler;
use hotplate_code::{BlobKind, BufferBlob, CodeAddr, CodeBlob, CodeBuffer, CodeCache, CodeMemory, Full};
use hotplate_jit::Routine;
use hotplate_platform::{
    layout::{CODE, PAGE},
    sync::NoPreemption,
};
use hotplate_protocol::SafepointPoll;

#[derive(Clone, Copy)]
pub struct Memory;

// SAFETY: the platform never takes committed code away, and lets it change only in a window.
unsafe impl CodeMemory for Memory {
    type NoPreemption = NoPreemption;

    fn no_preemption(self) -> NoPreemption {
        NoPreemption::enter()
    }

    fn commit(self, range: Range<usize>) -> core::result::Result<(), Full> {
        platform().commit_code(range).map_err(|_| Full)
    }

    unsafe fn write(self, range: Range<usize>, write: &mut dyn FnMut(&mut [u8])) {
        // SAFETY: the caller makes the same promise.
        unsafe { platform().write_code(range, write) }
    }
}

pub struct Code {
    pub cache: CodeCache<Memory>,
    /// By [`RuntimeCall`].
    runtime_calls: Box<[usize]>,
    /// By [`Routine`].
    routines: Box<[usize]>,
    poll: SafepointPoll,
}

impl Code {
    pub fn new(size: usize, poll: SafepointPoll) -> Self {
        let range = CODE.start..CODE.start + size.next_multiple_of(PAGE).min(CODE.len());
        // SAFETY: there is one VM, and the region is its own.
        let cache = unsafe { CodeCache::new(Memory, range) };
        Self { cache, runtime_calls: runtime_calls::table(), routines: routines::table().into(), poll }
    }

    /// What all this code polls with. The first of it is generated before there is a VM to ask.
    pub fn mechanism(&self) -> &'static dyn Mechanism {
        <dyn Mechanism>::named(self.poll)
    }

    /// Rust's functions may lie elsewhere than in the run that saved a boot image.
    pub fn bind_runtime_calls(&mut self) {
        self.runtime_calls.copy_from_slice(&runtime_calls::table());
        self.routines.copy_from_slice(&routines::table());
    }

    /// The address of the word that holds the function's address.
    pub fn runtime_call(&self, call: RuntimeCall) -> u32 {
        address_of(&self.runtime_calls[call as usize])
    }

    /// The same for a routine.
    pub fn routine(&self, routine: Routine) -> u32 {
        address_of(&self.routines[routine as usize])
    }

    /// Installs code that the VM cannot run without. Returns the address of its offset 0.
    pub fn install(&self, kind: BlobKind, name: &str, assembler: Assembler) -> CodeAddr {
        self.publish(kind, name, &assembler.finish(), 0).unwrap_or_else(|Full| no_room(name)).code_begin()
    }

    /// The one place where a blob becomes executable.
    pub fn publish(
        &self,
        kind: BlobKind,
        name: &str,
        buffer: &CodeBuffer,
        owner: usize,
    ) -> core::result::Result<CodeBlob, Full> {
        self.cache.install(kind, name, buffer, owner).inspect(|&blob| symbols::announce(blob))
    }

    /// # Safety
    /// As for [`CodeCache::free`].
    pub unsafe fn free(&self, blob: CodeBlob) {
        symbols::retract(blob);
        // SAFETY: the caller's promise.
        unsafe { self.cache.free(blob) }
    }

    pub fn reserve(&self, name: &str, size: u32) -> BufferBlob<Memory> {
        let buffer = self.cache.reserve(name, size, 0).unwrap_or_else(|Full| no_room(name));
        symbols::announce(buffer.blob());
        buffer
    }

    pub fn name_at(&self, pc: CodeAddr) -> &'static str {
        self.cache.find(pc).map_or("unknown code", |blob| blob.name())
    }
}

fn no_room(name: &str) -> ! {
    fail(format_args!("the code cache has no room for the {name}; raise -XX:ReservedCodeCacheSize or --mem"))
}
