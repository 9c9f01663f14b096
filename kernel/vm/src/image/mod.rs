//! The boot image: the VM as it is once the class library has started, saved by one run and taken up by later ones.
//!
//! ```text
//! | Header, in a page of its own | the VM's arena | its bookkeeping | generated code | Java objects |
//! ```
//!
//! Everything goes back to the address that it had, so nothing is relocated. The launcher has checked that the file
//! is whole, and that this build made it under the same options. No Java thread but `main` has run in it.

mod library;

pub use library::{refresh_library, warm_up};

use crate::{files::File, gc, log::fail, prelude::*, vm::address_of};
use core::ops::Range;
use hotplate_heap::SavedHeap;
use hotplate_platform::layout::{CODE, PAGE};
use hotplate_protocol::{VmConfig, open};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Header {
    vm: u32,
    arena_length: u32,
    bookkeeping_length: u32,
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
        bookkeeping_length: bookkeeping.len() as u32,
        code_length: code.len() as u32,
        objects_length: objects.len() as u32,
        pending_references: pending_references.0,
    };
    let mut first_page = [0; PAGE];
    first_page[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
    // SAFETY: all three are committed, and no other thread runs.
    let [arena, code, objects] = [arena, code, objects].map(|range| unsafe { bytes_at(range) });
    [&first_page, arena, bookkeeping, code, objects].into_iter().for_each(|part| file.write(part));
    platform().exit(0)
}

pub fn restore(config: VmConfig) {
    let mut next = platform().boot_image().start;
    let mut take = |length: u32| {
        next += length as usize;
        next - length as usize..next
    };
    // SAFETY: this build saved the file.
    let header: Header = bytemuck::pod_read_unaligned(&unsafe { bytes_at(take(PAGE as u32)) }[..size_of::<Header>()]);
    let arena = take(header.arena_length);
    let lengths = [header.bookkeeping_length, header.code_length, header.objects_length];
    // SAFETY: as above.
    let [bookkeeping, code, objects] = lengths.map(|length| unsafe { bytes_at(take(length)) });
    // SAFETY: as above.
    unsafe { platform().vm_arena().restore(bookkeeping, arena) };

    let code_range = CODE.start..CODE.start + code.len();
    if platform().commit_code(code_range.clone()).is_err() {
        fail(format_args!("the machine has too little memory for the class library; raise --mem"));
    }
    // SAFETY: no code runs yet.
    unsafe { platform().write_code(code_range, &mut |window| window.copy_from_slice(code)) };

    let mut heap = crate::vm::new_heap(&config);
    // SAFETY: these are the objects that were saved, and their classes are back in place.
    if unsafe { heap.restore(objects, hotplate_heap::Oop(header.pending_references)) }.is_err() {
        fail(format_args!("the Java heap is too small to start in; raise -Xmx"));
    }
    platform().vm_arena().open();
    // SAFETY: the header has the VM's address.
    unsafe { crate::vm::revive(header.vm, config, heap) };
}

/// # Safety
/// The bytes are mapped, and stay as they are while they are used.
unsafe fn bytes_at(range: Range<usize>) -> &'static [u8] {
    // SAFETY: the caller's promise.
    unsafe { core::slice::from_raw_parts(range.start as *const u8, range.len()) }
}
