//! `Unsafe`'s loads, stores and atomics. A reference is its object's address and null is zero, so the address is
//! base plus offset both on the heap and off it.

use super::table::UnsafeOperation;
use crate::builder::{frame::Slot, parser::Parser};
use crate::ir::{Access, Alias, Atomic, Cond, Inputs, Op, Test, Value};
use hotplate_classfile::JavaType;

impl Parser<'_, '_> {
    /// The arguments are the base, the offset and the operands.
    pub(super) fn unsafe_access(&mut self, operation: UnsafeOperation, ty: JavaType, arguments: &[Slot]) -> Value {
        let inputs: Inputs = arguments.iter().map(|argument| argument.value).collect();
        let access = Access { ty, offset: 0, scale: Some(0), alias: Alias::Any };
        match operation {
            UnsafeOperation::Get { is_ordered } => {
                let alias = if is_ordered { Alias::Any } else { Alias::Unchecked };
                if ty != JavaType::Boolean {
                    return self.load(Access { alias, ..access }, &inputs);
                }
                let value = self.load(Access { alias, ty: JavaType::Byte, ..access }, &inputs);
                let is_set = self.against_zero(Cond::Ne, value);
                self.boolean(is_set)
            }
            UnsafeOperation::Put { is_volatile } => {
                self.store(access, &inputs[..2], inputs[2]);
                if is_volatile {
                    self.fence(true);
                }
                Value::NONE
            }
            UnsafeOperation::Atomic(op) => self.compute(Op::Atomic(op, access), ty.into(), &inputs),
            UnsafeOperation::CompareAndSet => {
                let old = self.compute(Op::Atomic(Atomic::CompareExchange, access), ty.into(), &inputs);
                self.boolean(Test::new(Cond::Eq, old, inputs[2]))
            }
        }
    }
}
