//! Classes, from their bytes to their initialization, and the links between them.
//!
//! Metadata is shared as `&'static`, and lasts as long as its [`Domain`]. Names are slices of their class's constant pool.

mod access;
mod array;
mod constraints;
mod define;
mod dispatch;
mod domain;
mod field;
mod initialize;
mod jdk_image;
mod link;
mod loader;
mod method;
mod method_cache;
mod mirror;
mod model;
mod module;
mod redefine;
mod resolve;
mod shape_change;
mod unload;
mod verify;

pub use define::Definition;
pub use dispatch::{Dispatch, InterfaceCall};
pub use domain::{Domain, DomainRef, Lifetime};
pub use field::{Field, FieldRef};
pub use jdk_image::JdkImage;
pub use link::{CallTarget, LinkError};
pub use loader::{Classes, Loader, LoaderRef, MAX_DIMENSIONS};
pub use method::{Entry, Method, MethodFlags, MethodRef, source_name};
pub use method_cache::{ActiveMethodOopsCache, LatestMethodOopCache};
pub use mirror::{MIRROR_CLASS_OFFSET, Type};
pub use model::{Class, ClassRef, Source, State};
pub use module::{Module, ModuleRef, Package};
pub use redefine::redefine;
pub use unload::Unreached;

use alloc::string::String;

/// A name from a class file, for a message.
pub fn text(name: &[u8]) -> String {
    hotplate_classfile::to_string_lossy(name)
}

/// `java/lang/String` as `java.lang.String`.
pub fn dotted(name: &[u8]) -> String {
    text(name).replace('/', ".")
}
