//! An interpreter's frame.
//!
//! ```text
//! local 0 ... local n-1
//! monitor m-1 ... monitor 0     rbp + 16; the first `lock count` hold locked objects
//! return address
//! caller's rbp                  rbp
//! lock count | method           rbp - 8
//! cell                          rbp - 16
//! stack top                     rbp - 24
//! operand stack
//! ```

use super::{Link, ReferenceSlots};
use crate::{prelude::*, vm::at_address};
use core::mem::replace;

#[derive(Clone, Copy)]
pub struct InterpretedFrame {
    fp: usize,
}

impl InterpretedFrame {
    pub const MONITORS: i32 = 16;
    pub const LOCK_COUNT: i32 = -4;
    pub const METHOD: i32 = -8;
    pub const CELL: i32 = -16;
    pub const STACK_TOP: i32 = -24;
    /// `rsp` when the operand stack is empty.
    pub const STACK_BASE: i32 = -24;

    pub(crate) fn at(fp: usize) -> Self {
        Self { fp }
    }

    /// A frame of a prepared method, which lacks only its bytecode index.
    ///
    /// # Safety
    /// The stack is free for the whole frame, above and below `fp`.
    pub unsafe fn build(
        fp: usize,
        caller: Link,
        method: MethodRef,
        locals: &[u64],
        locked: &[u64],
        stack: &[u64],
    ) -> Self {
        assert!(locals.len() == method.max_locals() && locked.len() <= method.monitor_slots());
        let frame = Self::at(fp);
        frame.write(0, caller);
        frame.write(Self::METHOD, method.address());
        frame.write(Self::LOCK_COUNT, locked.len() as u32);
        frame.write(Self::STACK_TOP, frame.clear_stack() - 8 * stack.len());
        let fill = |values: &[u64], slot: fn(Self, usize) -> *mut u64| {
            // SAFETY: the caller's promise.
            values.iter().enumerate().for_each(|(index, &value)| unsafe { *slot(frame, index) = value });
        };
        fill(locals, Self::local);
        fill(locked, Self::monitor);
        fill(stack, Self::operand);
        frame
    }

    fn field<T>(self, offset: i32) -> *mut T {
        self.fp.wrapping_add_signed(offset as isize) as *mut T
    }

    fn read<T>(self, offset: i32) -> T {
        // SAFETY: callers name the fields of the diagram.
        unsafe { self.field::<T>(offset).read() }
    }

    fn write<T>(self, offset: i32, value: T) {
        // SAFETY: as for `read`.
        unsafe { self.field::<T>(offset).write(value) }
    }

    pub fn method(self) -> MethodRef {
        // SAFETY: the method's entry stored its address.
        unsafe { at_address(self.read(Self::METHOD)) }
    }

    /// Zero for a native method.
    pub fn bci(self) -> Bci {
        self.method().prepared().map_or(Bci(0), |prepared| prepared.bci_of(self.read(Self::CELL)))
    }

    /// Goes on at `bci` once the thread returns to a point that reloads the cell.
    pub fn set_bci(self, bci: Bci) {
        self.write(Self::CELL, u64::from(self.method().prepare().cell(bci).address()));
    }

    pub fn local(self, index: usize) -> *mut u64 {
        self.field(self.method().local_offset(index))
    }

    /// Counted from the bottom.
    pub fn operand(self, index: usize) -> *mut u64 {
        self.field(Self::STACK_BASE - 8 * (index as i32 + 1))
    }

    /// Without the arguments of a call in progress.
    pub fn stack_depth(self) -> usize {
        (self.field::<u8>(Self::STACK_BASE) as usize - self.read::<usize>(Self::STACK_TOP)) / 8
    }

    /// Returns the stack pointer that the frame then has.
    pub fn clear_stack(self) -> usize {
        let base = self.field::<u8>(Self::STACK_BASE) as usize;
        self.write(Self::STACK_TOP, base);
        base
    }

    pub fn lock_count(self) -> usize {
        self.read::<u32>(Self::LOCK_COUNT) as usize
    }

    /// Outermost first.
    pub fn monitor(self, index: usize) -> *mut u64 {
        self.field(Self::MONITORS + 8 * index as i32)
    }

    pub fn locked_object(self, index: usize) -> Obj {
        assert!(index < self.lock_count());
        // SAFETY: the collector scans the slots below the count.
        unsafe { Obj::in_slot(self.monitor(index)) }.expect("null cannot be locked")
    }

    pub fn push_lock(self, t: &Thread, object: Obj) {
        let count = self.lock_count();
        assert!(count < self.method().prepare().monitor_slots);
        self.write(Self::MONITORS + 8 * count as i32, u64::from(object.oop(t).0));
        self.write(Self::LOCK_COUNT, count as u32 + 1);
    }

    /// Forgets one of the frame's locks and releases it. Returns false if the thread did not own it.
    pub fn release_lock(self, t: &Thread, index: usize) -> bool {
        let was_owned = t.unlock(self.locked_object(index));
        let count = self.lock_count() - 1;
        // SAFETY: all of these are monitor slots.
        unsafe { self.monitor(index).copy_from(self.monitor(index + 1), count - index) };
        self.write(Self::LOCK_COUNT, count as u32);
        was_owned
    }

    /// As the method ends. Returns whether its locking was balanced: only its own monitor was left.
    pub fn release_all_locks(self, t: &Thread) -> bool {
        let is_balanced = self.lock_count() == usize::from(self.method().is_synchronized());
        (0..self.lock_count()).rev().fold(is_balanced, |so_far, index| self.release_lock(t, index) && so_far)
    }

    /// The first slot of each argument of a native method, with its type.
    fn arguments(self) -> impl Iterator<Item = (JavaType, *mut u64)> {
        let place = move |index: &mut usize, ty: JavaType| Some((ty, self.local(replace(index, *index + ty.slots()))));
        self.method().argument_types().scan(0, place)
    }

    /// A native method works on copies of its numbers.
    pub fn dead_slots(self) -> Vec<*mut u64> {
        let method = self.method();
        let Some(prepared) = method.prepared() else {
            return self.arguments().filter(|&(ty, _)| ty != JavaType::Reference).map(|(_, slot)| slot).collect();
        };
        // The VM itself reads the receiver of these.
        let first = usize::from(method.is_synchronized() || method.is_object_constructor());
        let (liveness, bci) = (prepared.liveness(method), self.bci());
        (first..method.max_locals())
            .filter(|&index| !liveness.at(bci).contains(index))
            .map(|index| self.local(index))
            .collect()
    }

    pub(super) fn find_references(self, slots: &mut ReferenceSlots) {
        let method = self.method();
        let Some(prepared) = method.prepared() else {
            return slots.extend(self.arguments().filter(|&(ty, _)| ty == JavaType::Reference).map(|(_, slot)| slot));
        };
        let locals = method.max_locals();
        let slot = |index: usize| if index < locals { self.local(index) } else { self.operand(index - locals) };
        // SAFETY: the analysis names only slots of this frame.
        let holds =
            |index: usize, returns_to: Bci| unsafe { *slot(index) } == u64::from(prepared.cell(returns_to).address());
        let end = locals + self.stack_depth();
        prepared
            .for_each_reference(method, self.bci(), holds, |index| slots.extend((index < end).then(|| slot(index))));
        slots.extend((0..self.lock_count()).map(|index| self.monitor(index)));
    }
}
