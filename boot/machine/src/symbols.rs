//! The names of the kernel's functions, for a crash report's backtrace and for profiles.

use object::{Object, ObjectSymbol, SymbolKind, read::elf::ElfFile64};
use std::{fs, ops::Range, path::Path};

/// A line of the backtrace that the kernel could not name is this and an address.
const FRAME: &str = "  at 0x";

/// Ascending by address. There are none if the file cannot be read, or has been stripped.
pub struct Symbols(Vec<(Range<u64>, String)>);

impl Symbols {
    pub fn read(elf: &Path) -> Self {
        let bytes = fs::read(elf).unwrap_or_default();
        let file = ElfFile64::<object::Endianness>::parse(bytes.as_slice()).ok();
        let symbols = file.iter().flat_map(|file| file.symbols());
        let mut functions: Vec<(Range<u64>, String)> = symbols
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
            .filter_map(|symbol| Some((symbol.address()..symbol.address() + symbol.size(), symbol.name().ok()?.into())))
            .collect();
        functions.sort_by_key(|(code, _)| code.start);
        Self(functions)
    }

    pub fn address_of(&self, symbol: &str) -> Option<u64> {
        self.0.iter().find(|(_, name)| name == symbol).map(|(code, _)| code.start)
    }

    /// The function's name, and its address.
    pub fn function_at(&self, pc: u64) -> Option<(String, u64)> {
        let (code, name) = self.0[..self.0.partition_point(|(code, _)| code.start <= pc)].last()?;
        code.contains(&pc).then(|| (format!("{:#}", rustc_demangle::demangle(name)), code.start))
    }
}

pub fn annotate(report: &str, kernel: &Path) -> String {
    let symbols = Symbols::read(kernel);
    let name = |line: &str| {
        let pc = u64::from_str_radix(line.strip_prefix(FRAME)?, 16).ok()?;
        // A call that never returns may be the last instruction, so the end counts as inside.
        let (name, start) = symbols.function_at(pc.saturating_sub(1)).or_else(|| symbols.function_at(pc))?;
        Some(format!("{line} {name}+{:#x}", pc - start))
    };
    report.lines().map(|line| name(line).unwrap_or_else(|| line.to_owned())).collect::<Vec<_>>().join("\n")
}
