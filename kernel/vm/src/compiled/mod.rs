//! Everything around compiled code: when to compile, how it is called, and how it is taken back.
//! `docs/deoptimization.md` is the guide.
//!
//! One lock guards every method's [`Record`](record::Record), the queue and the dependencies. Its holder never
//! reaches a safepoint, so a safepoint's operation may take it too. A method's two entries change only under it.

pub mod adapters;
mod broker;
mod copy;
pub mod deoptimization;
mod dependencies;
mod inline_cache;
pub mod linking;
mod locking;
mod method;
pub mod on_demand;
pub mod policy;
mod queries;
mod reclaim;
mod record;
mod rehearsal;
mod replacement;
pub mod routines;
pub mod stubs;

pub use broker::STACK_SIZE;
pub use dependencies::{class_added, set_call_site_target};
pub use inline_cache::{inline_cache_stubs, settle_inline_caches};
pub use method::{CompiledMethod, method_of};
pub use reclaim::{forget_unloaded, sweep};
pub use replacement::replace_methods;

use crate::map::Map;
use crate::prelude::*;
use core::sync::atomic::{AtomicBool, AtomicU32};
use hotplate_code::CodeAddr;
use hotplate_platform::sync::Mutex;
use spin::Once;

#[derive(Default)]
pub struct Compiler {
    /// From the end of start-up.
    is_on: AtomicBool,
    state: Mutex<State>,
    /// Change when a task is queued, and when one ends.
    requests: AtomicU32,
    completions: AtomicU32,
    /// Generated for the first compilation.
    stubs: Once<stubs::CompiledStubs>,
}

#[derive(Default)]
struct State {
    /// Entrant or not.
    all_code: Vec<&'static CompiledMethod>,
    /// Whether some of that is not entrant.
    has_retired_code: bool,
    /// Counts the looks at the stacks.
    epoch: u32,
    records: record::Records,
    queue: broker::Queue,
    dependencies: dependencies::Dependencies,
    adapters: Map<adapters::Signature, adapters::AdapterBlob>,
}

impl Compiler {
    fn stubs(&self) -> &stubs::CompiledStubs {
        self.stubs.get().expect("the stubs are generated before any method is compiled")
    }

    /// Whether this return address stands in for the one that an invalidated frame keeps in itself.
    pub fn is_deoptimization_entry(&self, pc: CodeAddr) -> bool {
        self.stubs.get().is_some_and(|stubs| stubs.deoptimization.is_lazy_entry(pc))
    }
}

/// What each thread keeps for its moves between the interpreter and compiled code.
#[derive(Default)]
pub struct Transfers {
    /// The frame that on-stack replacement is taking over.
    osr_buffer: Vec<u64>,
    /// From the capture of a frame until it is unpacked.
    in_progress: Option<deoptimization::VframeArray>,
    /// For a debugger. Its references are stale.
    last: core::cell::RefCell<Option<deoptimization::VframeArray>>,
}

impl Transfers {
    fn forget_unloaded(&self) {
        self.last.borrow_mut().take_if(|array| array.methods().any(|method| !method.holder.domain.is_alive()));
    }

    pub fn last(&self) -> Option<core::cell::Ref<'_, deoptimization::VframeArray>> {
        core::cell::Ref::filter_map(self.last.borrow(), Option::as_ref).ok()
    }
}
