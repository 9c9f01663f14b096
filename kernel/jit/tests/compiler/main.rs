//! The compiler against a mock VM, whose classes come from the JDK and from `java/`.

mod library;
mod mock;
mod native;
mod snapshots;
