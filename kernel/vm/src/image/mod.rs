//! The boot image: the VM as it is once the class library has started, saved by one run and taken up by later ones.
//!
//! ```text
//! | Header | the arena's bookkeeping | the VM's arena | generated code | Java objects |
//! ```
//!
//! Everything goes back to the address that it had, so nothing is relocated. The launcher has checked that the file
//! is whole, and that this build made it under the same options. No Java thread but `main` has run in it.

mod library;

pub use library::{refresh_library, warm_up};

use crate::{files::File, gc, log::fail, prelude::*, vm::address_of};
use hotplate_heap::SavedHeap;
use hotplate_platform::layout::CODE;
use hotplate_protocol::{VmConfig, open};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Header {
    vm: u32,
    arena_length: u32,
    code_length: u32,
    objects_length: u32,
    pending_references: u32,
}

/// Ends the machine. The thread has no Java frames.
pub fn save(t: &mut Thread, path: &str) -> ! {
    gc::collect(t);
    let file = File::open(path, open::WRITE_ONLY | open::CREATE);
    let SavedHeap { objects, pending_references } = vm().heap.lock().save();
    let code = CODE.start..CODE.start + vm().code.cache.usage().committed as usize;
    let (bookkeeping, arena) = platform().vm_arena().seal();
    let header = Header {
        vm: address_of(vm()),
        arena_length: arena.len() as u32,
        code_length: code.len() as u32,
        objects_length: objects.len() as u32,
        pending_references: pending_references.0,
    };
    file.write(bytemuck::bytes_of(&header));
    file.write(bookkeeping);
    for range in [arena, code, objects] {
        // SAFETY: all three are committed, and no other thread runs.
        file.write(unsafe { core::slice::from_raw_parts(range.start as *const u8, range.len()) });
    }
    platform().exit(0)
}

pub fn restore(path: &str, config: VmConfig) {
    let file = File::open(path, open::READ_ONLY);
    let mut header: Header = bytemuck::Zeroable::zeroed();
    file.read(bytemuck::bytes_of_mut(&mut header), None);
    let code = CODE.start..CODE.start + header.code_length as usize;
    // SAFETY: this build saved the file.
    let restored =
        unsafe { platform().vm_arena().restore(header.arena_length as usize, &mut |bytes| file.read(bytes, None)) };
    if restored.and_then(|()| platform().commit_code(code.clone())).is_err() {
        fail(format_args!("the machine has too little memory for the class library; raise --mem"));
    }
    // A write window must not block, so the bytes wait here.
    let mut instructions = alloc::vec![0; code.len()];
    file.read(&mut instructions, None);
    // SAFETY: no code runs yet.
    unsafe { platform().write_code(code, &mut |window| window.copy_from_slice(&instructions)) };

    let mut heap = crate::vm::new_heap(&config);
    let pending = hotplate_heap::Oop(header.pending_references);
    // SAFETY: these are the objects that were saved, and their classes are back in place.
    let restored = unsafe { heap.restore(header.objects_length as usize, pending, |bytes| file.read(bytes, None)) };
    if restored.is_err() {
        fail(format_args!("the Java heap is too small to start in; raise -Xmx"));
    }
    platform().vm_arena().open();
    // SAFETY: the header has the VM's address.
    unsafe { crate::vm::revive(header.vm, config, heap) };
}
