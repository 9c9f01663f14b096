//! `-XX:+DumpPerfMapAtExit`: tells `perf` the names of generated code, in the file where it looks for them.

use crate::fault_handler;
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    ops::Range,
};

/// The VM names one address at a time, so the map is sampled at this distance.
const RESOLUTION: usize = 8;

pub(crate) fn write(code: Range<usize>) -> io::Result<()> {
    let Some(handler) = fault_handler() else { return Ok(()) };
    let mut map = BufWriter::new(File::create_new(format!("/tmp/perf-{}.map", std::process::id()))?);
    let (mut start, mut name) = (code.start, String::new());
    for pc in (code.start..=code.end).step_by(RESOLUTION) {
        let mut description = String::new();
        if pc < code.end {
            (handler.describe)(pc, &mut description);
        }
        let here = without_offset(&description);
        if here != name {
            if !name.is_empty() {
                writeln!(map, "{start:x} {:x} {name}", pc - start)?;
            }
            (start, name) = (pc, here.to_owned());
        }
    }
    map.flush()
}

fn without_offset(description: &str) -> &str {
    description.rsplit_once('+').map_or(description, |(name, _)| name).trim_end()
}
