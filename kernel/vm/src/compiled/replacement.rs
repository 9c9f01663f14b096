//! What a redefinition does to compiled code.

use super::method::Unit;
use crate::{prelude::*, safepoint::Safepoint};
use core::fmt::Display;

/// Takes each method as its class declares it, with its new version.
///
/// An old version's own code is not entered again, but its frames go on. Code that has inlined an old version would
/// run that for later calls too, so its frames are deoptimized.
pub fn replace_methods(stopped: &Safepoint, versions: &[(MethodRef, MethodRef)], cause: &dyn Display) {
    let mut state = vm().compiler.state.lock();
    for &(declared, new) in versions {
        let old = declared.newest();
        if let Some(code) = state.records.code(Unit { method: old, osr: None }) {
            state.make_not_entrant(code, cause);
        }
        state.records.of(old).refused.push(None);
        old.replace_with(stopped, new);
        declared.replace_with(stopped, new);
    }
    let broken: Vec<_> = state.all_code.iter().copied().filter(|code| code.is_out_of_date()).collect();
    state.invalidate(stopped, &broken, cause);
}
