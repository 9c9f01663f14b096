//! Linking and initialization (JVMS 5.4 and 5.5).

use super::State;
use crate::prelude::*;
use core::sync::atomic::AtomicU32;

#[derive(Default)]
pub(super) struct Initialization {
    /// The lock word of the thread that is initializing the class, or zero.
    owner: AtomicU32,
    /// What later uses of an erroneous class give as their cause.
    failure: spin::Once<&'static crate::object::RootCell>,
}

impl Class {
    fn advance_to(&self, state: State) {
        self.state.fetch_max(state as u8, Release);
    }

    pub fn link(&'static self, t: &mut Thread) -> Result<()> {
        if self.state() == State::Loaded {
            for parent in self.superclass.iter().chain(&self.interfaces) {
                parent.link(t)?;
            }
            if !self.loader.is_boot() && !self.is_magic_accessor() {
                self.verify(t, self.file(), self.methods())?;
            }
            self.advance_to(State::Linked);
        }
        Ok(())
    }

    /// Returns at once if this thread is in the middle of doing it.
    #[inline]
    pub fn initialize(&'static self, t: &mut Thread) -> Result<()> {
        if self.is_initialized() { Ok(()) } else { t.scope(|t| self.initialize_once(t)) }
    }

    fn initialize_once(&'static self, t: &mut Thread) -> Result<()> {
        self.link(t)?;
        let owner = &self.initialization.owner;
        while let Err(other) = owner.compare_exchange(0, t.lock_word, Acquire, Relaxed) {
            if other == t.lock_word {
                return Ok(());
            }
            t.blocked(|| platform().wait(owner, other, None));
        }
        let state = self.state();
        let result = if state == State::Linked { self.run_initializers(t) } else { Ok(()) };
        owner.store(0, Release);
        platform().wake(owner, u32::MAX);
        if state != State::Erroneous {
            return result;
        }
        let message = format!("Could not initialize class {self}");
        Err(match self.initialization.failure.get().and_then(|cause| cause.get(t)) {
            Some(cause) => t.throw_with_cause(throws::NO_CLASS_DEF_FOUND, message, cause),
            None => t.throw(throws::NO_CLASS_DEF_FOUND, message),
        })
    }

    fn run_initializers(&'static self, t: &mut Thread) -> Result<()> {
        self.advance_to(State::Initializing);
        let result = self.assign_constants(t).and_then(|()| self.initialize_supertypes(t)).and_then(|()| {
            let Some(initializer) = self.declared_method(b"<clinit>", b"()V") else { return Ok(()) };
            t.call(initializer, &[]).map(drop)
        });
        let Err(thrown) = result else {
            self.advance_to(State::Initialized);
            return Ok(());
        };
        self.advance_to(State::Erroneous);
        let exception = t.catch(thrown);
        match describe_failure(t, exception) {
            Ok(cause) => drop(self.initialization.failure.call_once(|| self.domain.keep_object(t, Some(cause)))),
            Err(thrown) => drop(t.catch(thrown)),
        }
        if exception.is_instance_of(t, vm().universe.known().error) {
            return Err(t.throw_object(exception));
        }
        Err(t.throw_constructed(throws::EXCEPTION_IN_INITIALIZER, "(Ljava/lang/Throwable;)V", &[exception.into()]))
    }

    fn initialize_supertypes(&'static self, t: &mut Thread) -> Result<()> {
        if self.is_interface() {
            return Ok(());
        }
        // `all_interfaces` is in the order that the specification asks for: each after those that it extends.
        let has_default =
            |interface: &&ClassRef| interface.methods().iter().any(|m| !m.is_abstract() && !m.is_static());
        let interfaces = self.all_interfaces.iter().filter(|interface| !interface.is_initialized()).filter(has_default);
        self.superclass.iter().chain(interfaces).try_for_each(|parent| parent.initialize(t))
    }
}

/// A stand-in for the exception, so that the class does not keep all that it refers to.
fn describe_failure(t: &mut Thread, exception: Obj) -> Result<Obj> {
    let message = exception.object(t, "detailMessage").map_or(String::new(), |text| format!(": {}", text.to_text(t)));
    let thread = t.name();
    let message = t.new_string(&format!("Exception {}{message} [in thread \"{thread}\"]", exception.class(t)))?;
    let error = t.construct(throws::EXCEPTION_IN_INITIALIZER, "(Ljava/lang/String;)V", &[message.into()])?;
    crate::exception::share_backtrace(t, exception, error);
    Ok(error)
}
