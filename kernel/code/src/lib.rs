//! Memory for generated x86-64 code, after HotSpot's design, for pages that are never writable where they run.
//!
//! An assembler fills a [`CodeBuffer`]. [`CodeCache::install`] copies it into the [`CodeHeap`] as a [`CodeBlob`], and
//! [`CodeCache::find`] takes any PC back to its blob without a lock. Small pieces of code share one blob through a
//! [`StubQueue`]. The crate reaches the machine only through [`CodeMemory`], whose `write` is the W^X window.
//!
//! It needs `alloc`, and nothing else of hotplate. `examples/poll-kernel` in that repository is a whole kernel on it.
//!
//! ```
//! use hotplate_code::{BlobKind, CodeBuffer, CodeCache, CodeMemory, Full, RelocationKind};
//!
//! fn install_poll<M: CodeMemory>(cache: &CodeCache<M>) -> Result<(), Full> {
//!     let mut buffer = CodeBuffer::new();
//!     buffer.add_relocation(0, RelocationKind::Poll);
//!     buffer.code.extend([0x85, 0x07, 0xc3]); // test [rdi], eax; ret
//!     let blob = cache.install(BlobKind::Compiled, "poll", &buffer, 0)?;
//!     // What a page-fault handler asks.
//!     assert_eq!(cache.fault_at(blob.code_begin()), Some(RelocationKind::Poll));
//!     Ok(())
//! }
//! ```
#![no_std]
#![warn(missing_docs)]

extern crate alloc;

mod address;
mod blob;
mod blob_kind;
mod buffer;
mod cache;
mod error;
mod heap;
mod memory;
mod oop_map;
mod relocation;
mod stub_queue;

pub use address::{CodeAddr, PAGE};
pub use blob::CodeBlob;
pub use blob_kind::BlobKind;
pub use buffer::CodeBuffer;
pub use cache::{BufferBlob, CodeCache, KindUsage};
pub use error::{Corruption, Full};
pub use heap::{Allocation, CodeHeap, FreeBlock, HeapBlock, SEGMENT, Usage};
pub use memory::CodeMemory;
pub use oop_map::{OopMap, OopMapRef};
pub use relocation::{Relocation, RelocationKind};
pub use stub_queue::{Stub, StubInterface, StubQueue, StubRequest};
