//! Inline allocation and thin locks, with their slow paths.

use super::{Emitter, size};
use crate::ir::Op;
use crate::regalloc::Instruction;
use crate::{Boxing, ClassId, Stub};
use hotplate_asm::prelude::*;
use hotplate_heap::{ARRAY_BASE, HEADER_SIZE, LENGTH_OFFSET, MARK_OFFSET};

/// Longer arrays take the slow path, and so do negative lengths.
const MAX_INLINE_ARRAY_BYTES: u32 = 32 * 1024;
const MAX_UNROLLED_BYTES: u32 = 160;

/// A bit for each 32-bit word.
fn words_below(offset: u32) -> u32 {
    (1 << (offset / 4)) - 1
}

impl<'a> Emitter<'a> {
    pub(super) fn new_instance(&mut self, run: &'a Instruction, class: ClassId, size: u32, stored: u32) {
        let (slow, done) = self.defer_slow_path(run);
        self.allocate_fixed(run.register(), size, stored | words_below(HEADER_SIZE), slow);
        self.asm.mov(Q, mem(run.register(), 0), class.0 as i32);
        self.asm.bind(done);
    }

    pub(super) fn box_value(&mut self, run: &'a Instruction, boxing: Boxing) {
        let (object, value, size) = (run.register(), run.input(0), size(boxing.ty.into()));
        let ((slow, allocated), uncached, done) = (self.defer_slow_path(run), self.asm.label(), self.asm.label());
        self.asm.lea(size, rax, mem(value, -i32::from(boxing.low)));
        self.asm.cmp(size, rax, i32::from(boxing.cached));
        self.asm.jump_if(Cond::Ae, uncached);
        self.asm.mov(D, object, absolute(boxing.cache.0));
        self.asm.mov(D, object, indexed(object, rax, 4, ARRAY_BASE as i32));
        self.asm.jump(done);
        self.asm.bind(uncached);
        self.allocate_fixed(object, Boxing::SIZE, words_below(Boxing::SIZE), slow);
        self.asm.mov(Q, mem(object, 0), boxing.class.0 as i32);
        self.asm.bind(allocated);
        self.asm.mov(Q, mem(object, HEADER_SIZE as i32), value);
        self.asm.bind(done);
    }

    pub(super) fn new_array(&mut self, run: &'a Instruction, shift: u8, is_filled: bool) {
        let (slow, done) = self.defer_slow_path(run);
        let (array, length, max_length) =
            (run.register(), self.operand(run.operands[1]), MAX_INLINE_ARRAY_BYTES >> shift);
        match length {
            Operand::Imm(length) if length as u32 <= max_length => {
                let size = (ARRAY_BASE + ((length as u32) << shift)).next_multiple_of(8);
                self.allocate_fixed(array, size, words_below(ARRAY_BASE), slow);
            }
            Operand::Reg(length) => {
                self.asm.cmp(D, length, max_length as i32);
                self.asm.jump_if(Cond::A, slow);
                self.asm.mov(Q, array, mem(r15, self.layout.thread_tlab_top));
                self.asm.lea(Q, rax, indexed(array, length, 1 << shift, ARRAY_BASE as i32 + 7));
                self.asm.and(Q, rax, -8);
                self.bump(slow);
                if !is_filled {
                    self.zero_in_loop(array);
                }
            }
            _ => self.asm.jump(slow),
        }
        self.asm.mov(Q, mem(array, 0), self.operand(run.operands[0]));
        self.asm.mov(Q, mem(array, LENGTH_OFFSET as i32), length);
        self.asm.bind(done);
    }

    /// Allocates `size` bytes, and zeroes all but the `stored` words.
    fn allocate_fixed(&mut self, object: Reg, size: u32, stored: u32, slow: Label) {
        self.asm.mov(Q, object, mem(r15, self.layout.thread_tlab_top));
        self.asm.lea(Q, rax, mem(object, size as i32));
        self.bump(slow);
        if size > MAX_UNROLLED_BYTES {
            self.zero_in_loop(object);
        } else {
            let is_stored = |offset: &u32| stored.checked_shr(offset / 4).is_some_and(|words| words & 0b11 == 0b11);
            for offset in (0..size).step_by(8).filter(|offset| !is_stored(offset)) {
                self.asm.mov(Q, mem(object, offset as i32), 0);
            }
        }
    }

    /// Takes the buffer up to `rax`.
    fn bump(&mut self, slow: Label) {
        self.asm.cmp(Q, rax, mem(r15, self.layout.thread_tlab_end));
        self.asm.jump_if(Cond::A, slow);
        self.asm.mov(Q, mem(r15, self.layout.thread_tlab_top), rax);
    }

    /// Zeroes backwards from `rax`, two words at a time: all but the first word, and maybe that too.
    fn zero_in_loop(&mut self, object: Reg) {
        self.asm.sub(Q, rax, object);
        self.asm.fxor(xmm15, xmm15);
        let again = self.asm.here();
        self.asm.vmov(indexed(object, rax, 1, -16), xmm15);
        self.asm.sub(D, rax, 16);
        self.asm.cmp(D, rax, 16);
        self.asm.jump_if(Cond::Ae, again);
    }

    /// Locks or unlocks.
    pub(super) fn swap_mark(&mut self, run: &'a Instruction) {
        let (slow, done) = self.defer_slow_path(run);
        let (unlocked, locked) = if self.graph[run.node].op == Op::Lock { (rax, rdx) } else { (rdx, rax) };
        self.asm.mov(D, unlocked, 0);
        self.asm.mov(D, locked, mem(r15, self.layout.thread_lock_word));
        self.asm.lock_cmpxchg(D, mem(run.input(0), MARK_OFFSET as i32), rdx);
        self.asm.jump_if(Cond::Ne, slow);
        self.asm.bind(done);
    }

    pub(super) fn object_slow_path(&mut self, run: &Instruction, op: Op) {
        let stub = match op {
            Op::New { class, .. } | Op::Box(Boxing { class, .. }) => {
                self.asm.mov(Q, self.stub_argument(0), class.0 as i32);
                return self.call_with_stored_arguments(run, Stub::NewInstance);
            }
            Op::NewArray { .. } => Stub::NewArray,
            Op::Lock => Stub::MonitorEnter,
            _ => Stub::MonitorExit,
        };
        self.call_slow_path(run, stub);
    }
}
