//! Java objects as Rust sees them: through handles, which the collector keeps up to date.

mod access;
mod alloc_events;
mod allocate;
mod describe;
mod handle;
mod string;
mod value;

pub use access::{Offset, Primitive, Slot};
pub use alloc_events::AllocEvents;
pub use handle::{HandleArea, Obj, Root, RootCell, Roots};
pub use string::Strings;
pub use value::Value;
