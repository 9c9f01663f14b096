//! The VM's half of `java.lang.invoke`.
//!
//! The library links each `invokedynamic` and each `MethodHandle.invoke*` to a static adapter method and an
//! appendix argument. Its adapters bottom out in five intrinsics, which the `MethodHandlesAdapterBlob` runs.

mod adapters;
mod link;

pub use crate::compiled::set_call_site_target;
pub use adapters::{Intrinsic, adapter_entry};
pub use link::{known_call_site, known_polymorphic, link_call_site, link_polymorphic, resolve_constant};

use crate::map::Map;
use crate::{class::CallTarget, prelude::*, vm::at_address};
use hotplate_platform::sync::Mutex;

#[derive(Default)]
pub struct Linkage {
    adapters: spin::Once<adapters::Entries>,
    /// By intrinsic, then by descriptor.
    intrinsics: Mutex<[Map<&'static [u8], MethodRef>; 5]>,
    /// By method and bytecode: each `invokedynamic` is linked once, or fails for good with the same error.
    call_sites: Mutex<Map<(u32, Bci), LinkOutcome>>,
}

type LinkOutcome = core::result::Result<CallTarget, &'static crate::object::RootCell>;

/// The method of a resolved `MemberName`.
pub fn member_method(t: &Thread, member: Obj) -> Option<MethodRef> {
    const IS_METHOD_OR_CONSTRUCTOR: i32 = 0x3_0000;
    let address = member.get::<u32>(t, "vmTarget");
    // SAFETY: resolution stored a method's address in a member with these flags.
    (address != 0 && member.get::<i32>(t, "flags") & IS_METHOD_OR_CONSTRUCTOR != 0)
        .then(|| unsafe { at_address(address) })
}

/// Some domains are dead, and are about to be freed.
pub fn forget_unloaded() {
    // SAFETY: a key is its method, and none is freed yet.
    vm().linkage
        .call_sites
        .lock()
        .retain(|&(method, _), _| unsafe { at_address::<Method>(method) }.holder.domain.is_alive());
}
