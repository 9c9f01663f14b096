//! How the VM keeps hold of library methods that may be redefined.

use crate::{prelude::*, safepoint::Safepoint};
use hotplate_platform::sync::Mutex;

/// A class and the number of one of its methods, which no redefinition changes.
struct CommonMethodOopCache {
    class: ClassRef,
    number: usize,
}

impl CommonMethodOopCache {
    fn new(class: ClassRef, name: &str, descriptor: &str) -> Self {
        let method = class.library_method(name, descriptor);
        Self { class, number: class.methods().iter().position(|own| own == method).expect("the class declares it") }
    }

    fn newest(&self) -> MethodRef {
        self.class.methods()[self.number].newest()
    }
}

/// For a method that the VM calls.
pub struct LatestMethodOopCache(CommonMethodOopCache);

impl LatestMethodOopCache {
    pub fn new(class: ClassRef, name: &str, descriptor: &str) -> Self {
        Self(CommonMethodOopCache::new(class, name, descriptor))
    }

    pub fn get(&self) -> MethodRef {
        self.0.newest()
    }
}

/// For a method that the VM has to know in any frame, whichever version that runs.
pub struct ActiveMethodOopsCache {
    common: CommonMethodOopCache,
    /// Held weakly: an entry keeps nothing alive, and goes when no frame runs it.
    previous: Mutex<Vec<MethodRef>>,
}

impl ActiveMethodOopsCache {
    pub fn new(class: ClassRef, name: &str, descriptor: &str) -> Self {
        Self { common: CommonMethodOopCache::new(class, name, descriptor), previous: Mutex::default() }
    }

    pub fn is_same_method(&self, method: MethodRef) -> bool {
        method == self.common.newest() || method.is_obsolete() && self.previous.lock().contains(&method)
    }

    /// Comes just before `class` is redefined.
    pub(super) fn add_previous_version(&self, _: &Safepoint, class: ClassRef) {
        if class == self.common.class {
            self.previous.lock().push(self.common.newest());
        }
    }

    /// No call enters an old version, so one that has no frame never has one again.
    pub fn forget_finished(&self, stopped: &Safepoint) {
        let has_frame =
            |old: &MethodRef| stopped.threads().flat_map(Thread::java_frames).any(|frame| frame.method == *old);
        self.previous.lock().retain(has_frame);
    }
}
