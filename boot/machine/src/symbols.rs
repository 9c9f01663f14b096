//! Adds the kernel's function names to the backtrace in a crash report.

use object::{Object, ObjectSymbol, SymbolKind, read::elf::ElfFile64};
use std::{fs, path::Path};

/// A line of the backtrace that the kernel could not name is this and an address.
const FRAME: &str = "  at 0x";

/// A report stays as it is if the kernel's file has no symbols.
pub fn annotate(report: &str, kernel: &Path) -> String {
    let bytes = fs::read(kernel).unwrap_or_default();
    let file = ElfFile64::<object::Endianness>::parse(bytes.as_slice()).ok();
    let name = |line: &str| {
        let pc = u64::from_str_radix(line.strip_prefix(FRAME)?, 16).ok()?;
        // A call that never returns may be the last instruction, so the end counts as inside.
        let functions = file.as_ref()?.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let holders = functions.filter(|symbol| (symbol.address()..=symbol.address() + symbol.size()).contains(&pc));
        let symbol = holders.min_by_key(|symbol| symbol.address())?;
        let name = symbol.name().ok()?;
        Some(format!("{line} {:#}+{:#x}", rustc_demangle::demangle(name), pc - symbol.address()))
    };
    report.lines().map(|line| name(line).unwrap_or_else(|| line.to_owned())).collect::<Vec<_>>().join("\n")
}
