//! `--profile`: counts the samples by stack, and writes them as folded stacks or as a flame graph.

use super::printable;
use anyhow::Result;
use hotplate_machine::Symbols;
use hotplate_protocol::events::{Event, LANDMARK_SYMBOL, NameId, SampledFrame};
use inferno::flamegraph::{
    self,
    color::{Color, PaletteMap},
};
use std::{
    collections::{BTreeMap, HashMap},
    io::Write,
    path::Path,
};

/// The suffix of each kind of frame, and its color. Those for Java code are async-profiler's.
const INTERPRETED: (&str, Color) = ("_[0]", Color::new(0xd6, 0xe8, 0xb0));
const COMPILED: (&str, Color) = ("_[j]", Color::new(0x6f, 0xcf, 0x7c));
const INLINED: (&str, Color) = ("_[i]", Color::new(0x7f, 0xd6, 0xd6));
const NATIVE: (&str, Color) = ("_[n]", Color::new(0xf2, 0xd0, 0x6b));
const STUB: (&str, Color) = ("_[s]", Color::new(0xc9, 0xb8, 0xee));
const RUST: (&str, Color) = ("", Color::new(0xf4, 0xa2, 0x76));
const OTHER: (&str, Color) = ("", Color::new(0xd4, 0xd4, 0xd4));
const LEGEND: &str = "green: compiled, blue: inlined, pale: interpreted, yellow: native, violet: stub, orange: Rust";

#[derive(Default)]
pub struct Profile {
    /// By the frames, outermost first and joined by semicolons.
    counts: BTreeMap<String, u64>,
    colors: HashMap<String, Color>,
}

impl Profile {
    /// `program` is the VM's ELF file.
    pub fn gather(events: impl Iterator<Item = Event>, program: &Path) -> Self {
        let symbols = Symbols::read(program);
        let (mut profile, mut threads, mut names) = (Self::default(), HashMap::new(), HashMap::new());
        let mut load_offset = 0;
        for event in events {
            match event {
                Event::Landmark(address) => {
                    load_offset = address.wrapping_sub(symbols.address_of(LANDMARK_SYMBOL).unwrap_or(address));
                }
                Event::Thread { id, name } => drop(threads.insert(id, name)),
                Event::Name { id, text } => drop(names.insert(id, text)),
                Event::Sample { thread, frames } => {
                    let thread = thread.and_then(|id| threads.get(&id)).map_or("kernel", String::as_str);
                    let named = |id: NameId| names.get(&id).cloned().unwrap_or_default();
                    let describe = |&frame: &SampledFrame| match frame {
                        SampledFrame::Interpreted(id) => (named(id), INTERPRETED),
                        SampledFrame::Native(id) => (named(id), NATIVE),
                        SampledFrame::Compiled(id) => (named(id), COMPILED),
                        SampledFrame::Inlined(id) => (named(id), INLINED),
                        SampledFrame::Stub(id) => (named(id), STUB),
                        SampledFrame::Rust(pc) => match symbols.function_at(pc.wrapping_sub(load_offset)) {
                            Some((name, _)) => (name.replace(';', ","), RUST),
                            None => ("[outside the VM]".into(), OTHER),
                        },
                        SampledFrame::Omitted => ("[outer frames]".into(), OTHER),
                    };
                    let root = (format!("[{thread}]"), OTHER);
                    profile.count([root].into_iter().chain(frames.iter().rev().map(describe)), 1);
                }
                Event::SamplesLost(count) => profile.count([("[lost]".into(), OTHER)].into_iter(), count.into()),
                _ => {}
            }
        }
        profile
    }

    fn count(&mut self, frames: impl Iterator<Item = (String, (&'static str, Color))>, samples: u64) {
        let label = |(name, (suffix, color)): (String, (&str, Color))| {
            let label = printable(&name, &[';']) + suffix;
            self.colors.insert(label.clone(), color);
            label
        };
        let stack = frames.map(label).collect::<Vec<_>>().join(";");
        *self.counts.entry(stack).or_default() += samples;
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.counts.iter().map(|(stack, count)| format!("{stack} {count}"))
    }

    pub fn write_folded(&self, out: &mut dyn Write) -> Result<()> {
        Ok(self.lines().try_for_each(|line| writeln!(out, "{line}"))?)
    }

    pub fn write_flame_graph(&self, out: &mut dyn Write) -> Result<()> {
        anyhow::ensure!(!self.counts.is_empty(), "the VM ended before the first sample");
        let mut palette = PaletteMap::default();
        for (label, &color) in &self.colors {
            palette.insert(label, color);
        }
        let mut options = flamegraph::Options::default();
        (options.title, options.subtitle) = ("hotplate".into(), Some(LEGEND.into()));
        options.palette_map = Some(&mut palette);
        let lines: Vec<_> = self.lines().collect();
        Ok(flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), out)?)
    }
}
