//! The names of the safepoint mechanisms. `docs/safepoints.md` describes them.

use serde::{Deserialize, Serialize};

/// The value of `-XX:SafepointPoll`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SafepointPoll {
    GlobalPage,
    ThreadPage,
    CpuPage,
    Branch,
    Interrupt,
}

impl SafepointPoll {
    pub const ALL: [Self; 5] = [Self::GlobalPage, Self::ThreadPage, Self::CpuPage, Self::Branch, Self::Interrupt];

    pub const HOSTED_DEFAULT: Self = Self::ThreadPage;

    pub const fn name(self) -> &'static str {
        match self {
            Self::GlobalPage => "global-page",
            Self::ThreadPage => "thread-page",
            Self::CpuPage => "cpu-page",
            Self::Branch => "branch",
            Self::Interrupt => "interrupt",
        }
    }

    /// Whether a Linux process can do it.
    pub const fn works_hosted(self) -> bool {
        !matches!(self, Self::CpuPage)
    }
}
