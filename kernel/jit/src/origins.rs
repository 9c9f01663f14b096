//! Which inlined method each instruction was compiled from, for a profiler that stops anywhere and not only at sites.

use crate::MethodId;
use alloc::vec::Vec;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// The compiled method's own bytecode.
    #[default]
    Method,
    /// By the index of an inlined call.
    Inlined(u32),
    /// What follows a `leave`.
    Epilogue,
}

#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// Each inlined call's callee, and where the call was.
    calls: Vec<(MethodId, Origin)>,
    /// The offsets at which the origin changes, ascending.
    changes: Vec<(u32, Origin)>,
}

impl Origins {
    pub(crate) fn inline(&mut self, callee: MethodId, caller: Origin) -> Origin {
        self.calls.push((callee, caller));
        Origin::Inlined(self.calls.len() as u32 - 1)
    }

    pub(crate) fn set_from(&mut self, offset: u32, origin: Origin) {
        if self.changes.last().map_or(Origin::Method, |&(_, last)| last) != origin {
            self.changes.push((offset, origin));
        }
    }

    pub fn at(&self, offset: u32) -> Origin {
        let before = &self.changes[..self.changes.partition_point(|&(start, _)| start <= offset)];
        before.last().map_or(Origin::Method, |&(_, origin)| origin)
    }

    /// Innermost first.
    pub fn inlined(&self, origin: Origin) -> impl Iterator<Item = MethodId> {
        let call = |origin| if let Origin::Inlined(index) = origin { Some(self.calls[index as usize]) } else { None };
        core::iter::successors(call(origin), move |&(_, caller)| call(caller)).map(|(callee, _)| callee)
    }
}
