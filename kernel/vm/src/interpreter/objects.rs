//! Templates for fields, arrays, allocation and type checks.

use super::{
    cells::*,
    generator::{Generator, size_of_type, top, word},
};
use crate::{
    prelude::*,
    stubs::{Emit, RuntimeCall, thread_field},
};
use hotplate_asm::prelude::*;
use hotplate_heap::{ARRAY_BASE, CLASS_OFFSET, HEADER_SIZE, LENGTH_OFFSET};

fn class_of(object: Reg) -> Mem {
    mem(object, CLASS_OFFSET as i32)
}

impl Generator<'_> {
    pub fn resolve(&mut self) {
        self.call_vm(RuntimeCall::Resolve);
        self.jump_indirect(rax);
    }

    /// The field of the object at this depth, or the static one. Clobbers `rax` and `rcx`.
    fn field(&mut self, is_static: bool, depth: usize) -> Mem {
        if is_static {
            self.mov(D, rax, word(CLASS));
            self.mov(D, rax, mem(rax, Class::MIRROR));
        } else {
            self.mov(D, rax, top(depth));
        }
        self.mov(D, rcx, word(OFFSET));
        indexed(rax, rcx, 1, 0)
    }

    pub fn get_field(&mut self, ty: JavaType, is_static: bool) {
        let field = self.field(is_static, 0);
        self.null_check();
        self.load_typed(ty, rax, field);
        self.replace(usize::from(!is_static), ty.slots(), rax);
    }

    pub fn put_field(&mut self, ty: JavaType, is_static: bool, is_volatile: bool) {
        let field = self.field(is_static, ty.slots());
        self.mov(Q, rdx, top(0));
        if ty == JavaType::Boolean {
            self.and(D, rdx, 1);
        }
        self.null_check();
        self.store(ty, field, rdx);
        if is_volatile {
            self.fence();
        }
        self.drop_slots((ty.slots() + usize::from(!is_static)) as i32);
    }

    fn store(&mut self, ty: JavaType, slot: Mem, value: Reg) {
        self.mov(size_of_type(ty), slot, value);
        if ty == JavaType::Reference {
            self.lea(Q, value, slot);
            self.dirty_card(value);
        }
    }

    /// Checks the array and the index that lie under `depth` slots, and leaves them in `rax` and `rcx`.
    fn element(&mut self, ty: JavaType, depth: usize) -> Mem {
        let out_of_bounds = self.shared.out_of_bounds;
        self.mov(D, rax, top(depth + 1));
        self.mov(D, rcx, top(depth));
        self.null_check();
        self.cmp(D, rcx, mem(rax, LENGTH_OFFSET as i32));
        self.jump_to_if(Cond::Ae, out_of_bounds.get());
        indexed(rax, rcx, ty.size() as u8, ARRAY_BASE as i32)
    }

    pub fn out_of_bounds(&mut self) {
        self.mov(D, rsi, rcx);
        self.mov(D, rdx, mem(rax, LENGTH_OFFSET as i32));
        self.call_vm(RuntimeCall::ThrowIndexOutOfBounds);
    }

    pub fn array_load(&mut self, ty: JavaType) {
        let element = self.element(ty, 0);
        self.load_typed(ty, rax, element);
        self.replace(2, ty.slots(), rax);
    }

    pub fn array_store(&mut self, ty: JavaType) {
        let (element, value, store) = (self.element(ty, ty.slots()), rsi, self.label());
        self.mov(Q, value, top(0));
        if ty == JavaType::Byte {
            self.mov(D, rdx, class_of(rax));
            self.cmp(B, mem(rdx, Class::ELEMENT_TYPE), JavaType::Boolean as i32);
            self.jump_if(Cond::Ne, store);
            self.and(D, value, 1);
        } else if ty == JavaType::Reference {
            self.test(D, value, value);
            self.jump_if(Cond::E, store);
            self.mov(D, rbx, class_of(value));
            self.mov(D, rdx, class_of(rax));
            self.mov(D, rdx, mem(rdx, Class::ELEMENT));
            self.jump_if_subtype(rbx, rdx, store);
            self.call_vm(RuntimeCall::ThrowArrayStore);
        }
        self.bind(store);
        self.store(ty, element, value);
        self.drop_slots(2 + ty.slots() as i32);
    }

    pub fn array_length(&mut self) {
        self.mov(D, rax, top(0));
        self.null_check();
        self.mov(D, rax, mem(rax, LENGTH_OFFSET as i32));
        self.replace(1, 1, rax);
    }

    pub fn new_instance(&mut self) {
        let (object, end, slow, done) = (rax, rcx, self.label(), self.label());
        self.mov(Q, object, thread_field(Thread::TLAB_TOP));
        self.mov(D, end, word(OFFSET));
        self.add(Q, end, object);
        self.cmp(Q, end, thread_field(Thread::TLAB_END));
        self.jump_if(Cond::A, slow);
        self.mov(Q, thread_field(Thread::TLAB_TOP), end);
        let clear = self.here();
        self.sub(Q, end, HEADER_SIZE as i32);
        self.mov(Q, mem(end, 0), 0);
        self.cmp(Q, end, object);
        self.jump_if(Cond::A, clear);
        self.mov(D, rcx, word(CLASS));
        self.mov(D, class_of(object), rcx);
        self.jump(done);
        self.bind(slow);
        self.call_vm(RuntimeCall::Allocate);
        self.bind(done);
        self.push(object);
    }

    pub fn allocate(&mut self, operands: usize) {
        self.call_vm(RuntimeCall::Allocate);
        self.replace(operands, 1, rax);
    }

    pub fn allocate_multi_array(&mut self) {
        self.call_vm(RuntimeCall::Allocate);
        self.mov(D, rcx, word(DIMENSIONS));
        self.lea(Q, rsp, indexed(rsp, rcx, 8, 0));
        self.push(rax);
    }

    /// Null passes `checkcast` and fails `instanceof` with the class unresolved, and either way stays as zero.
    pub fn unresolved_type_check(&mut self) {
        let resolve = self.shared.resolve;
        self.cmp(D, top(0), 0);
        self.jump_to_if(Cond::Ne, resolve.get());
    }

    pub fn check_cast(&mut self) {
        let passed = self.label();
        self.type_check(passed, passed);
        self.call_vm(RuntimeCall::ThrowClassCast);
        self.bind(passed);
    }

    pub fn instance_of(&mut self) {
        let (is_instance, done) = (self.label(), self.label());
        self.type_check(done, is_instance);
        self.mov(Q, top(0), 0);
        self.jump(done);
        self.bind(is_instance);
        self.mov(Q, top(0), 1);
        self.bind(done);
    }

    /// Falls through, with the object in `rsi` and the class in `rdx`, if it is no instance.
    fn type_check(&mut self, if_null: Label, if_instance: Label) {
        let not_null = self.label();
        self.mov(D, rsi, top(0));
        self.test(D, rsi, rsi);
        self.jump_if(Cond::Ne, not_null);
        self.mov(D, rcx, word(PROFILE));
        self.mov(D, mem(rcx, TypeProfile::NULL_SEEN), 1);
        self.jump(if_null);
        self.bind(not_null);
        self.mov(D, rax, class_of(rsi));
        self.profile_class(rax);
        self.mov(D, rdx, word(CLASS));
        self.jump_if_subtype(rax, rdx, if_instance);
    }

    /// Clobbers `rdi`.
    fn jump_if_subtype(&mut self, class: Reg, supertype: Reg, target: Label) {
        let (no, slow_check) = (self.label(), self.stubs.subtype_check);
        self.mov(D, rdi, mem(supertype, Class::CHECK_OFFSET));
        self.cmp(D, supertype, indexed(class, rdi, 1, 0));
        self.jump_if(Cond::E, target);
        self.cmp(D, rdi, Class::FIRST_SECONDARY);
        self.jump_if(Cond::B, no);
        self.push(class);
        self.push(supertype);
        self.call_to(slow_check.get());
        self.jump_if(Cond::E, target);
        self.bind(no);
    }

    /// Counts `class` in the cell's type profile. Clobbers `rcx` and `rdx`.
    pub fn profile_class(&mut self, class: Reg) {
        let (profile, done) = (rcx, self.label());
        self.mov(D, profile, word(PROFILE));
        for row in (0..).step_by(4).take(hotplate_jit::PROFILED_CLASSES) {
            let (count, other) = (self.label(), self.label());
            self.mov(D, rdx, mem(profile, TypeProfile::CLASSES + row));
            self.cmp(D, rdx, class);
            self.jump_if(Cond::E, count);
            self.test(D, rdx, rdx);
            self.jump_if(Cond::Ne, other);
            self.mov(D, mem(profile, TypeProfile::CLASSES + row), class);
            self.bind(count);
            self.add(D, mem(profile, TypeProfile::COUNTS + row), 1);
            self.jump(done);
            self.bind(other);
        }
        self.add(D, mem(profile, TypeProfile::OTHERS), 1);
        self.bind(done);
    }
}
