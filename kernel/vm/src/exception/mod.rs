//! Throwing and catching from Rust. The exception waits in the thread, and [`Thrown`] says that it does.

mod backtrace;
mod faults;
mod preallocated;
pub mod throws;
mod unwind;

pub use backtrace::{backtrace_frames, capture, fill_in_stack_trace, share_backtrace, throwing_frame};
pub use preallocated::{OutOfMemory, Preallocated};
pub use unwind::unwind;

use crate::{object::RootCell, prelude::*};
use core::fmt::Display;

/// The thread has a pending exception.
#[derive(Debug)]
#[must_use]
pub struct Thrown;

pub type Result<T> = core::result::Result<T, Thrown>;

impl Thread {
    pub fn throw_object(&mut self, exception: Obj) -> Thrown {
        self.pending_exception.set(self, Some(exception));
        Thrown
    }

    /// If making the exception fails, that failure is what is thrown.
    fn throw_made(&mut self, class: &str, make: impl FnOnce(&mut Self) -> Result<Obj>) -> Thrown {
        self.scope(|t| {
            let exception = make(t).unwrap_or_else(|thrown| {
                let failure = t.catch(thrown);
                vm().universe.preallocated().substitute(t, class, failure)
            });
            t.throw_object(exception)
        })
    }

    fn new_exception(&mut self, class: &str, message: &dyn Display) -> Result<Obj> {
        if !vm().universe.can_throw() {
            crate::log::fail(format_args!("the class library cannot start: {class}: {message}"));
        }
        let message = self.new_string(&format!("{message}"))?;
        self.construct(class, "(Ljava/lang/String;)V", &[message.into()])
    }

    /// `class` is an internal name; [`throws`] has the usual ones.
    pub fn throw(&mut self, class: &str, message: impl Display) -> Thrown {
        self.throw_made(class, |t| t.new_exception(class, &message))
    }

    pub fn throw_without_message(&mut self, class: &str) -> Thrown {
        self.throw_constructed(class, "()V", &[])
    }

    pub fn throw_constructed(&mut self, class: &str, descriptor: &str, arguments: &[Value]) -> Thrown {
        self.throw_made(class, |t| t.construct(class, descriptor, arguments))
    }

    pub fn throw_with_cause(&mut self, class: &str, message: impl Display, cause: Obj) -> Thrown {
        self.throw_made(class, |t| {
            let exception = t.new_exception(class, &message)?;
            exception.set(t, "cause", Some(cause));
            Ok(exception)
        })
    }

    /// Throws an error like one that was kept, with a stack trace of its own.
    pub fn throw_again(&mut self, kept: &RootCell) -> Thrown {
        let first = kept.get(self).expect("an error was kept");
        let class = first.class(self);
        if !class.loader.is_boot() {
            return self.throw_object(first);
        }
        let name = text(class.name);
        self.throw_made(&name, |t| {
            let error = t.construct(&name, "(Ljava/lang/String;)V", &[first.object(t, "detailMessage").into()])?;
            error.set(t, "cause", first.object(t, "cause").map(|cause| if cause.is(t, first) { error } else { cause }));
            Ok(error)
        })
    }

    /// Runs no Java code, since there is no stack left for it.
    pub fn throw_stack_overflow(&mut self) -> Thrown {
        self.throw_made(throws::STACK_OVERFLOW, |t| {
            let class = vm().universe.known().stack_overflow_error;
            let error = t.allocate(class, class.shape.size as usize)?;
            error.set(t, "cause", Some(error));
            fill_in_stack_trace(t, error).map(|()| error)
        })
    }

    pub fn throw_out_of_memory(&mut self, kind: OutOfMemory) -> Thrown {
        let error = vm().universe.preallocated().out_of_memory(self, kind);
        self.throw_object(error)
    }

    pub fn catch(&mut self, _: Thrown) -> Obj {
        let exception = self.pending_exception.get(self).expect("an exception is pending");
        self.pending_exception.set(self, None);
        exception
    }

    /// Gives its class and message, without running Java code.
    pub fn catch_as_text(&mut self, thrown: Thrown) -> String {
        let exception = self.catch(thrown);
        let message = exception.object(self, "detailMessage").map(|text| format!(": {}", text.to_text(self)));
        format!("{}{}", exception.class(self), message.unwrap_or_default())
    }

    /// Catches an instance of this class of the boot loader, and lets any other exception go on.
    pub fn catch_only(&mut self, thrown: Thrown, class: &str) -> Result<Obj> {
        let exception = self.catch(thrown);
        match Loader::boot().find(class.as_bytes()) {
            Some(class) if exception.is_instance_of(self, class) => Ok(exception),
            _ => Err(self.throw_object(exception)),
        }
    }

    pub fn non_null(&mut self, object: Option<Obj>) -> Result<Obj> {
        object.ok_or_else(|| self.throw_null_pointer())
    }
}
