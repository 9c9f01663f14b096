//! `java.lang.ref`. The collector clears referents and chains the references that await the handler thread.

use crate::{gc, prelude::*};

natives! {
    "java/lang/ref/Reference" {
        "getAndClearReferencePendingList" => |t: &mut Thread| t.handle(vm().heap.lock().take_pending_references()),
        "hasReferencePendingList" => |_: &mut Thread| vm().heap.lock().has_pending_references(),
        "waitForReferencePendingList" => gc::wait_for_pending_references,
        "refersTo0" => refers_to,
        "clear0" => |t: &mut Thread, this: Obj| this.set(t, vm().universe.known().referent, None::<Obj>),
    }
    "java/lang/ref/PhantomReference" {
        "refersTo0" => refers_to,
    }
}

fn refers_to(t: &mut Thread, this: Obj, object: Option<Obj>) -> bool {
    Obj::oop_or_null(this.object(t, vm().universe.known().referent), t) == Obj::oop_or_null(object, t)
}
