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
//! those, `()`, a `Value`, or a `Result` of any of them. Whatever can take long goes inside [`Thread::blocked`].

#[macro_use]
mod binding;

mod io;
mod method_handles;
mod thread;
mod pending;
pub use pending::*;

pub use binding::{NativeId, invoke};

use binding::Table;

/// Every table. A [`NativeId`] is a position in here.
const TABLES: &[Table] = &[
    io::streams::NATIVES,
    io::file_system::NATIVES,
    io::paths::NATIVES,
    io::channels::NATIVES,
    io::zip::NATIVES,
    method_handles::NATIVES,
    thread::NATIVES,
];

/// What natives keep between calls.
#[derive(Default)]
pub struct NativeState {}
