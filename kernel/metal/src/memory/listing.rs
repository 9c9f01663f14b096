//! The live page tables, read back as runs of pages.

use super::tables::{table_at, table_under};
use alloc::vec::Vec;
use core::ops::Range;
use hotplate_platform::{Mapping, layout::PAGE};
use x86_64::{
    VirtAddr,
    registers::control::Cr3,
    structures::paging::{PageTable, PageTableFlags as Flags},
};

const ENTRIES: usize = 512;
const OWN_REGIONS: [(Range<usize>, &str); 5] = [
    (super::STACKS, "stacks"),
    (super::FILES, "mapped files"),
    (super::DIRECT_MAP..super::WINDOW, "direct map"),
    (super::WINDOW..super::CANARIES, "write window"),
    (super::CANARIES..usize::MAX, "TLB canaries"),
];

/// What this CPU's root maps. Tables are never freed, so this needs no lock, under which it could not allocate.
pub fn mappings() -> Vec<Mapping> {
    let mut runs = Vec::new();
    walk(table_at(Cr3::read().0.start_address()), 0, PAGE * ENTRIES.pow(3), &mut runs);
    runs
}

/// Each of the table's entries covers `step` bytes.
fn walk(table: &PageTable, base: usize, step: usize, runs: &mut Vec<Mapping>) {
    for (index, entry) in table.iter().enumerate().filter(|(_, entry)| entry.flags().contains(Flags::PRESENT)) {
        let start = VirtAddr::new_truncate((base + index * step) as u64).as_u64() as usize;
        match (step > PAGE).then(|| table_under(entry)).flatten() {
            Some(lower) => walk(lower, start, step / ENTRIES, runs),
            None => add(start..start + step, entry.flags(), runs),
        }
    }
}

fn add(range: Range<usize>, flags: Flags, runs: &mut Vec<Mapping>) {
    let (writable, executable) = (flags.contains(Flags::WRITABLE), !flags.contains(Flags::NO_EXECUTE));
    let kernel = (super::kernel(), "kernel");
    let region = OWN_REGIONS.into_iter().chain([kernel]).find(|(region, _)| region.contains(&range.start));
    let name = if flags.contains(Flags::NO_CACHE) { "device registers" } else { region.map_or("", |(_, name)| name) };
    match runs.last_mut() {
        Some(run)
            if run.range.end == range.start
                && (run.writable, run.executable, &*run.name) == (writable, executable, name) =>
        {
            run.range.end = range.end;
        }
        _ => runs.push(Mapping { range, readable: true, writable, executable, name: name.into() }),
    }
}
