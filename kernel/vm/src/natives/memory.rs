//! `Unsafe` on memory: plain and atomic accesses, bulk copies, and blocks outside the Java heap.
//!
//! The library vouches for every address, as the class's name says. A null base makes the offset an absolute address.

use crate::{object::Slot, prelude::*};
use alloc::alloc::{self as allocator, Layout};
use core::{
    ptr, slice,
    sync::atomic::{AtomicI32, AtomicI64, fence},
};
use hotplate_heap::{Oop, dirty_card};

natives! {
    "jdk/internal/misc/Unsafe" {
        "getBoolean" => get_boolean,
        "getByte" => get::<i8>,
        "getChar" => get::<u16>,
        "getShort" => get::<i16>,
        "getInt" => get::<i32>,
        "getLong" => get::<i64>,
        "getFloat" => get::<f32>,
        "getDouble" => get::<f64>,
        "getReference" => get_reference,
        // On x86 every load is ordered as a volatile one must be.
        "getBooleanVolatile" => get_boolean,
        "getByteVolatile" => get::<i8>,
        "getCharVolatile" => get::<u16>,
        "getShortVolatile" => get::<i16>,
        "getIntVolatile" => get::<i32>,
        "getLongVolatile" => get::<i64>,
        "getFloatVolatile" => get::<f32>,
        "getDoubleVolatile" => get::<f64>,
        "getReferenceVolatile" => get_reference,
        "putBoolean" => put::<bool>,
        "putByte" => put::<i8>,
        "putChar" => put::<u16>,
        "putShort" => put::<i16>,
        "putInt" => put::<i32>,
        "putLong" => put::<i64>,
        "putFloat" => put::<f32>,
        "putDouble" => put::<f64>,
        "putReference" => put_reference,
        "putBooleanVolatile" => put_volatile::<bool>,
        "putByteVolatile" => put_volatile::<i8>,
        "putCharVolatile" => put_volatile::<u16>,
        "putShortVolatile" => put_volatile::<i16>,
        "putIntVolatile" => put_volatile::<i32>,
        "putLongVolatile" => put_volatile::<i64>,
        "putFloatVolatile" => put_volatile::<f32>,
        "putDoubleVolatile" => put_volatile::<f64>,
        "putReferenceVolatile" => put_volatile::<Option<Obj>>,
        "compareAndExchangeInt" => compare_and_exchange::<i32>,
        "compareAndExchangeLong" => compare_and_exchange::<i64>,
        "compareAndExchangeReference" => compare_and_exchange::<Option<Obj>>,
        "compareAndSetInt" => compare_and_set::<i32>,
        "compareAndSetLong" => compare_and_set::<i64>,
        "compareAndSetReference" => compare_and_set::<Option<Obj>>,
        "loadFence" => |_: &mut Thread| fence(Acquire),
        "storeFence" => |_: &mut Thread| fence(Release),
        "fullFence" => |_: &mut Thread| fence(SeqCst),
        "setMemory0" => fill,
        "copyMemory0" => copy,
        "copySwapMemory0" => copy_swapped,
        "allocateMemory0" => allocate,
        "reallocateMemory0" => reallocate,
        "freeMemory0" => free,
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "closeScope0" => await_scoped_accesses,
    }
}

/// Marks the methods that check a scope and then use its memory.
const SCOPED: &[u8] = b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;";

/// The `Unsafe` itself.
type Receiver = Obj;
type Base = Option<Obj>;

/// Valid until the thread's next safepoint.
#[inline]
fn address(t: &Thread, base: Base, offset: i64) -> usize {
    (Obj::oop_or_null(base, t).0 as usize).wrapping_add(offset as usize)
}

fn get<T: Copy>(t: &mut Thread, _: Receiver, base: Base, offset: i64) -> T {
    // SAFETY: the library vouches for the address.
    unsafe { (address(t, base, offset) as *const T).read_unaligned() }
}

fn get_boolean(t: &mut Thread, this: Receiver, base: Base, offset: i64) -> bool {
    get::<u8>(t, this, base, offset) != 0
}

fn get_reference(t: &mut Thread, this: Receiver, base: Base, offset: i64) -> Option<Obj> {
    let oop = get(t, this, base, offset);
    t.handle(oop)
}

fn put<T: Copy>(t: &mut Thread, _: Receiver, base: Base, offset: i64, value: T) {
    // SAFETY: the library vouches for the address.
    unsafe { (address(t, base, offset) as *mut T).write_unaligned(value) }
}

fn put_reference(t: &mut Thread, _: Receiver, base: Base, offset: i64, value: Option<Obj>) {
    // SAFETY: the library vouches for the address.
    unsafe { value.store(t, address(t, base, offset)) }
}

fn put_volatile<T: Slot>(t: &mut Thread, _: Receiver, base: Base, offset: i64, value: T) {
    // SAFETY: the library vouches for the address.
    unsafe { value.store(t, address(t, base, offset)) };
    fence(SeqCst);
}

trait Atomic: Copy {
    /// Returns what was there, as an error if that was not `expected`.
    ///
    /// # Safety
    /// `address` is an aligned slot of this type.
    unsafe fn replace(t: &Thread, address: usize, expected: Self, new: Self) -> core::result::Result<Self, Self>;
}

impl Atomic for i32 {
    unsafe fn replace(_: &Thread, address: usize, expected: Self, new: Self) -> core::result::Result<Self, Self> {
        // SAFETY: the caller's promise.
        unsafe { AtomicI32::from_ptr(address as _) }.compare_exchange(expected, new, SeqCst, SeqCst)
    }
}

impl Atomic for i64 {
    unsafe fn replace(_: &Thread, address: usize, expected: Self, new: Self) -> core::result::Result<Self, Self> {
        // SAFETY: the caller's promise.
        unsafe { AtomicI64::from_ptr(address as _) }.compare_exchange(expected, new, SeqCst, SeqCst)
    }
}

impl Atomic for Option<Obj> {
    unsafe fn replace(t: &Thread, address: usize, expected: Self, new: Self) -> core::result::Result<Self, Self> {
        let bits = |object| Obj::oop_or_null(object, t).0 as i32;
        // SAFETY: a reference is 32 bits.
        let outcome = unsafe { i32::replace(t, address, bits(expected), bits(new)) };
        dirty_card(address);
        outcome.map(|_| expected).map_err(|found| t.handle(Oop(found as u32)))
    }
}

fn compare_and_exchange<T: Atomic>(t: &mut Thread, _: Receiver, base: Base, offset: i64, expected: T, new: T) -> T {
    // SAFETY: the library vouches for the address.
    unsafe { T::replace(t, address(t, base, offset), expected, new) }.unwrap_or_else(|found| found)
}

fn compare_and_set<T: Atomic>(t: &mut Thread, _: Receiver, base: Base, offset: i64, expected: T, new: T) -> bool {
    // SAFETY: the library vouches for the address.
    unsafe { T::replace(t, address(t, base, offset), expected, new) }.is_ok()
}

fn fill(t: &mut Thread, _: Receiver, base: Base, offset: i64, size: i64, value: i8) {
    // SAFETY: the library vouches for the range.
    unsafe { ptr::write_bytes(address(t, base, offset) as *mut i8, value as u8, size as usize) }
}

fn copy(t: &mut Thread, _: Receiver, source: Base, from: i64, target: Base, to: i64, size: i64) {
    // SAFETY: the library vouches for both ranges, and has checked that they hold no references.
    unsafe { ptr::copy(address(t, source, from) as *const u8, address(t, target, to) as *mut u8, size as usize) }
}

#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
fn copy_swapped(t: &mut Thread, this: Receiver, source: Base, from: i64, target: Base, to: i64, size: i64, unit: i64) {
    copy(t, this, source, from, target, to, size);
    // SAFETY: these bytes were just written.
    let bytes = unsafe { slice::from_raw_parts_mut(address(t, target, to) as *mut u8, size as usize) };
    bytes.chunks_exact_mut(unit as usize).for_each(<[u8]>::reverse);
}

/// A block outside the heap follows its own [`Layout`], which also gives it the alignment that `malloc` would.
const BLOCK_HEADER: usize = 16;
const _: () = assert!(size_of::<Layout>() <= BLOCK_HEADER);

/// # Safety
/// `block` came from [`allocate`], and is not freed.
unsafe fn allocation_of(block: i64) -> (*mut u8, Layout) {
    let start = (block as usize - BLOCK_HEADER) as *mut u8;
    // SAFETY: `allocate` wrote the layout there.
    (start, unsafe { start.cast::<Layout>().read() })
}

/// Zero if there is no room; the library then throws.
fn allocate(_: &mut Thread, _: Receiver, size: i64) -> i64 {
    let Ok(layout) = Layout::from_size_align(size as usize + BLOCK_HEADER, BLOCK_HEADER) else { return 0 };
    // SAFETY: the size is not zero, and has room for the header.
    unsafe {
        let start = allocator::alloc(layout);
        if start.is_null() {
            return 0;
        }
        if !leaves_reserve(layout.size()) {
            allocator::dealloc(start, layout);
            return 0;
        }
        start.cast::<Layout>().write(layout);
        start.add(BLOCK_HEADER) as i64
    }
}

/// The VM's own allocations cannot fail, so a program's must leave room for them. Checks after each megabyte.
fn leaves_reserve(allocated: usize) -> bool {
    const RESERVE: usize = 4 << 20;
    let unchecked = &vm().natives.unchecked_allocation;
    if unchecked.fetch_add(allocated, Relaxed) + allocated < 1 << 20 {
        return true;
    }
    let mut probe = Vec::<u8>::new();
    let has_room = probe.try_reserve_exact(RESERVE).is_ok();
    // An allocation that nothing uses may be optimized away.
    core::hint::black_box(probe);
    if has_room {
        unchecked.store(0, Relaxed);
    }
    has_room
}

fn reallocate(t: &mut Thread, this: Receiver, block: i64, size: i64) -> i64 {
    let new_block = allocate(t, this, size);
    if new_block != 0 {
        // SAFETY: the library vouches for the block.
        let old_size = unsafe { allocation_of(block) }.1.size() - BLOCK_HEADER;
        copy(t, this, None, block, None, new_block, size.min(old_size as i64));
        free(t, this, block);
    }
    new_block
}

fn free(_: &mut Thread, _: Receiver, block: i64) {
    // SAFETY: the library vouches for the block.
    unsafe {
        let (start, layout) = allocation_of(block);
        allocator::dealloc(start, layout);
    }
}

/// The library has marked a scope as closing, so no new access to its memory begins. Waits for those under way.
fn await_scoped_accesses(t: &mut Thread, this: Obj) -> bool {
    let accessor = this.class(t);
    let is_accessing = |thread: &Thread| {
        let mut methods = thread.java_frames().map(|frame| frame.method).filter(|method| method.holder == accessor);
        methods
            .any(|method| method.info.as_ref().is_some_and(|info| info.extras.has_annotation(accessor.pool(), SCOPED)))
    };
    while t.at_safepoint("close scope", |_, stopped| stopped.threads().any(is_accessing)) {
        t.blocked(|| platform().yield_now());
    }
    true
}

/// A `ByteBuffer` over memory that is never freed.
pub(super) fn new_direct_buffer(t: &mut Thread, address: usize, size: usize) -> Result<Obj> {
    t.construct("java/nio/DirectByteBuffer", "(JI)V", &[(address as i64).into(), (size as i32).into()])
}
