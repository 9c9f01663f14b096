//! Orders moves that are meant to happen all at once.

use super::{Place, Step, registers::XMM_SCRATCH};
use alloc::vec::Vec;
use smallvec::SmallVec;

/// Pairs of (to, from), with distinct destinations.
pub type Parallel = SmallVec<(Place, Place), 16>;

pub fn sequence(mut pending: Parallel, steps: &mut Vec<Step>) {
    pending.retain(|(to, from)| to != from);
    while let Some(&(blocked, _)) = pending.first() {
        match pending.iter().position(|(to, _)| pending.iter().all(|(_, from)| from != to)) {
            Some(index) => {
                let (to, from) = pending.swap_remove(index);
                steps.push(Step::Move { to, from });
            }
            // Only cycles are left. `rax` cannot break one, since moves between slots go through it.
            None => {
                let scratch = Place::Register(XMM_SCRATCH);
                steps.push(Step::Move { to: scratch, from: blocked });
                pending.iter_mut().filter(|(_, from)| *from == blocked).for_each(|(_, from)| *from = scratch);
            }
        }
    }
}
