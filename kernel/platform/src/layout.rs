//! The address space, the same on both platforms.
//!
//! Code and metadata lie below 2 GB, so generated code names them with 32-bit immediates. The Java heap ends at
//! 4 GB, so a reference is its object's address in 32 bits. Stacks and mapped files lie above.

use core::ops::Range;

pub const PAGE: usize = 4096;

/// Never mapped: an access through a null reference faults here.
pub const NULL_GUARD: Range<usize> = 0..0x10_0000;
/// Readable until a safepoint arms it.
pub const POLLING_PAGE: usize = 0x03ff_0000;
/// Never readable.
pub const ARMED_PAGE: usize = POLLING_PAGE + PAGE;
/// On the metal, a page of each CPU's own. A sign-extended 32-bit address reaches it.
pub const CPU_POLLING_PAGE: usize = 0xffff_ffff_ffff_0000;
/// One byte for each 512 bytes of the low 4 GB.
pub const CARD_TABLE: Range<usize> = 0x0400_0000..0x0480_0000;
pub const CODE: Range<usize> = 0x0800_0000..0x1000_0000;
/// What Rust's global allocator hands out, and so all of the VM's metadata.
pub const KERNEL_HEAP: Range<usize> = 0x1000_0000..0x3800_0000;
/// Its two parts: for the platform's own start, and for everything after that.
pub const BOOT_ARENA: Range<usize> = KERNEL_HEAP.start..0x1400_0000;
pub const VM_ARENA: Range<usize> = BOOT_ARENA.end..KERNEL_HEAP.end;
pub const COLLECTOR_TABLES: Range<usize> = 0x3800_0000..0x4000_0000;
pub const JAVA_HEAP: Range<usize> = 0x4000_0000..0x1_0000_0000;

/// Unmapped bytes below each stack: more than the largest frame, so that a probe cannot leap over them.
pub const STACK_GUARD: usize = 2 << 20;
