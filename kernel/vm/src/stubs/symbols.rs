//! Tells gdb and `perf` the names of generated code, as it comes and goes.
//!
//! gdb has a breakpoint in [`__jit_debug_register_code`], and then reads a small ELF file for the blob from the list
//! that its JIT interface prescribes. None of this is part of a boot image.

use crate::prelude::*;
use alloc::collections::BTreeMap;
use core::{ops::Range, ptr};
use hotplate_code::{CodeAddr, CodeBlob};
use hotplate_platform::sync::Mutex;
use object::{
    Endianness, elf,
    write::elf::{FileHeader, SectionHeader, Sym, Writer},
};

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    size: usize,
    bytes: Vec<u8>,
}

// SAFETY: the pointers are followed only under the lock of `ENTRIES`.
unsafe impl Send for Entry {}

#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor =
    Descriptor { version: 1, action: 0, relevant: ptr::null_mut(), first: ptr::null_mut() };
/// None until the code so far has been named.
static ENTRIES: Mutex<Option<BTreeMap<CodeAddr, Box<Entry>>>> = Mutex::new(None);

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    // SAFETY: it does nothing, but the compiler must take it for a reader of the list.
    unsafe {
        core::arch::asm!("/* {} */", in(reg) &raw const __jit_debug_descriptor, options(nostack, preserves_flags))
    };
}

type Symbol = (Range<CodeAddr>, String);

fn symbols(blob: CodeBlob) -> Vec<Symbol> {
    if !vm().interpreter.contains(blob.code_begin()) {
        return alloc::vec![(blob.code_begin()..blob.code_end(), blob.name().into())];
    }
    let codelets = vm().interpreter.codelets().stubs().into_iter();
    codelets.map(|codelet| (codelet.code, format!("interpreter: {}", codelet.data))).collect()
}

/// Comes before any thread generates code.
pub fn start() {
    if vm().config.has_debugger || vm().config.flags.dump_perf_map_at_exit {
        *ENTRIES.lock() = Some(BTreeMap::new());
        vm().code.cache.blobs().for_each(announce);
    }
}

pub fn announce(blob: CodeBlob) {
    let Some(entries) = &mut *ENTRIES.lock() else { return };
    let symbols = symbols(blob);
    symbols.iter().for_each(|(code, name)| platform().name_code(code.start.as_usize()..code.end.as_usize(), name));
    let bytes = elf_file(blob, &symbols).expect("the file is small");
    let entry =
        Entry { next: ptr::null_mut(), previous: ptr::null_mut(), file: bytes.as_ptr(), size: bytes.len(), bytes };
    let entry: *mut Entry = &mut **entries.entry(blob.code_begin()).or_insert(Box::new(entry));
    // SAFETY: the lock is held, and `ENTRIES` owns all that the list links.
    unsafe {
        (*entry).next = ptr::replace(&raw mut __jit_debug_descriptor.first, entry);
        (*entry).next.as_mut().into_iter().for_each(|next| next.previous = entry);
        tell(REGISTER, entry);
    }
}

pub fn retract(blob: CodeBlob) {
    let Some(entries) = &mut *ENTRIES.lock() else { return };
    let Some(mut entry) = entries.remove(&blob.code_begin()) else { return };
    // SAFETY: as above.
    unsafe {
        *entry.previous.as_mut().map_or(&raw mut __jit_debug_descriptor.first, |previous| &raw mut previous.next) =
            entry.next;
        entry.next.as_mut().into_iter().for_each(|next| next.previous = entry.previous);
        tell(UNREGISTER, &mut *entry);
    }
}

/// # Safety
/// The lock is held.
unsafe fn tell(action: u32, entry: *mut Entry) {
    // SAFETY: the caller's promise.
    unsafe { (__jit_debug_descriptor.action, __jit_debug_descriptor.relevant) = (action, entry) };
    __jit_debug_register_code();
}

/// One section, which has the blob's addresses and none of its bytes.
fn elf_file(blob: CodeBlob, symbols: &[Symbol]) -> object::write::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let names: Vec<_> = symbols.iter().map(|(_, name)| name.replace('\0', "?")).collect();
    let mut file = Writer::new(Endianness::Little, true, &mut bytes);
    file.reserve_file_header();
    let (text_name, text) = (file.add_section_name(b".text"), file.reserve_section_index());
    file.reserve_null_symbol_index();
    let names: Vec<_> = names.iter().map(|name| file.add_string(name.as_bytes())).collect();
    symbols.iter().for_each(|_| _ = file.reserve_symbol_index(Some(text)));
    file.reserve_symtab_section_index();
    file.reserve_strtab_section_index();
    file.reserve_shstrtab_section_index();
    file.reserve_symtab();
    file.reserve_strtab()?;
    file.reserve_shstrtab()?;
    file.reserve_section_headers();

    file.write_file_header(&FileHeader { e_type: elf::ET_EXEC, e_machine: elf::EM_X86_64, ..FileHeader::default() })?;
    file.write_null_symbol();
    for ((code, _), name) in symbols.iter().zip(names) {
        file.write_symbol(&Sym {
            section: Some(text.0),
            st_name: file.string_offset(Some(name)),
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
            st_value: code.start.get().into(),
            st_size: (code.end - code.start).into(),
            st_other: Default::default(),
            st_shndx: Default::default(),
        });
    }
    file.write_strtab();
    file.write_shstrtab();
    file.write_null_section_header();
    file.write_section_header(&SectionHeader {
        sh_name: file.section_name_offset(Some(text_name)),
        sh_type: elf::SHT_NOBITS,
        sh_flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR,
        sh_addr: blob.code_begin().get().into(),
        sh_size: (blob.code_end() - blob.code_begin()).into(),
        ..SectionHeader::default()
    });
    file.write_symtab_section_header(1);
    file.write_strtab_section_header();
    file.write_shstrtab_section_header();
    Ok(bytes)
}
