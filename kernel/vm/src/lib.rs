//! The Java virtual machine: classes, objects, threads, the interpreter, and the runtime around compiled code.
#![no_std]

extern crate alloc;

#[macro_use]
mod log;

mod class;
mod compiled;
mod console;
mod exception;
mod files;
mod gc;
mod image;
mod interpreter;
mod invoke;
mod launch;
mod map;
mod natives;
mod object;
mod recorder;
mod safepoint;
mod stack;
mod statistics;
mod stress;
mod stubs;
mod thread;
mod universe;
mod vm;

pub use launch::run;

/// The names that nearly every module uses.
mod prelude {
    pub(crate) use crate::{
        class::{Class, ClassRef, Field, FieldRef, Loader, LoaderRef, Method, MethodRef, text},
        exception::{Result, Thrown, throws},
        object::{Obj, Root, Value},
        thread::Thread,
        vm::vm,
    };
    pub(crate) use alloc::{boxed::Box, format, string::String, vec::Vec};
    pub(crate) use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
    pub(crate) use hotplate_classfile::{Access, Bci, CpIndex, JavaType};
    pub(crate) use hotplate_platform::platform;
}
