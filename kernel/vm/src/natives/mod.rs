//! The class library's native methods.
//!
//! Each file declares a table of plain Rust functions:
//!
//! ```text
//! natives! {
//!     "java/lang/Object" {
//!         "hashCode" => hash_code,
//!         "wait(J)V" => wait,                  // a descriptor, where the name is overloaded
//!     }
//! }
//! fn hash_code(t: &mut Thread, this: Obj) -> i32
//! ```
//!
//! A function takes the thread, the receiver unless the method is static, and then the parameters: `bool`, `i8`,
//! `u16`, `i16`, `i32`, `i64`, `f32`, `f64`, `Option<Obj>`, or `Obj`, for which null throws. It returns one of
//! those, `()`, a `Value`, or a `Result` of any of them. Whatever can take long goes inside `Thread::blocked`.

#[macro_use]
mod binding;

mod array_copy;
mod assertions;
mod callers;
mod io;
mod layout;
mod loaders;
mod management;
pub mod math;
mod memory;
mod method_handles;
mod modules;
mod network;
mod null_pointer;
mod object;
mod processes;
mod properties;
mod references;
mod reflect;
mod signals;
mod sockets;
mod stack_traces;
mod stack_walker;
mod system;
mod thread;

pub use array_copy::array_copy;
pub use binding::{NativeId, invoke};
pub use object::clone_object;
pub use reflect::{box_value, reflected_field, reflected_method, unbox};
pub use signals::listen_for_signals;
pub use stack_traces::stack_trace_elements;

use binding::Table;

/// Every table. A [`NativeId`] is a position in here.
const TABLES: &[Table] = &[
    io::streams::NATIVES,
    io::file_system::NATIVES,
    io::paths::NATIVES,
    io::channels::NATIVES,
    io::pipes::NATIVES,
    io::preferences::NATIVES,
    io::deflater::NATIVES,
    io::zip::NATIVES,
    array_copy::NATIVES,
    assertions::NATIVES,
    callers::NATIVES,
    layout::NATIVES,
    loaders::NATIVES,
    management::memory::NATIVES,
    management::runtime::NATIVES,
    management::threads::NATIVES,
    management::usage::NATIVES,
    math::NATIVES,
    memory::NATIVES,
    method_handles::NATIVES,
    modules::NATIVES,
    network::NATIVES,
    null_pointer::NATIVES,
    object::NATIVES,
    processes::NATIVES,
    properties::NATIVES,
    references::NATIVES,
    reflect::array::NATIVES,
    reflect::class::NATIVES,
    reflect::constant_pool::NATIVES,
    reflect::invocation::NATIVES,
    reflect::members::NATIVES,
    reflect::nesting::NATIVES,
    signals::NATIVES,
    sockets::NATIVES,
    stack_traces::NATIVES,
    stack_walker::NATIVES,
    system::NATIVES,
    thread::NATIVES,
];

/// What natives keep between calls.
#[derive(Default)]
pub struct NativeState {
    channel_users: io::pipes::ChannelUsers,
    memory_beans: management::memory::MemoryBeans,
    pub meters: management::usage::Meters,
    signal_handlers: signals::Handlers,
    /// The bytes that `Unsafe` has allocated since it last checked the kernel heap's reserve.
    unchecked_allocation: core::sync::atomic::AtomicUsize,
}
