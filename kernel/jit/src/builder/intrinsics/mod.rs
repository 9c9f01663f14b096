//! Methods of the class library that become nodes instead of calls. Most are native, and so slow to call.

mod classes;
mod copies;
mod routines;
mod strings;
mod table;
mod unsafe_access;

use super::Flow;
use super::calls::Call;
use super::frame::Slot;
use super::parser::Parser;
use crate::ir::facts::Facts;
use crate::ir::{Access, Alias, Binary, Cond, Node, Op, Probability, Test, Ty, Unary, Value};
use crate::{MethodId, MethodInfo, Routine, TrapReason};
use hotplate_classfile::JavaType;
use hotplate_heap::MARK_OFFSET;
use table::Intrinsic;

/// The low bits of a mark word, which are zero when the rest is a hash.
const MARK_TAG_BITS: i32 = 2;

impl Parser<'_, '_> {
    /// None if the method is no intrinsic, or not for these arguments. Nothing has been emitted then.
    pub(super) fn intrinsic(&mut self, call: &Call, method: MethodId, info: &MethodInfo) -> Flow<Option<Slot>> {
        let holder = self.vm.class(info.holder);
        let intrinsic = holder.is_boot.then(|| table::find(holder.name, info.name, info.descriptor)).flatten();
        let Some(intrinsic) = intrinsic.filter(|_| !info.is_redefined && self.fits(call, info)) else {
            return Ok(None);
        };
        let (arguments, may_guard) = (&call.arguments[..], self.may_speculate(TrapReason::Intrinsic));
        let value = match intrinsic {
            Intrinsic::Unary(op) if self.has_instruction(op) => self.unary(op, call.result.into(), arguments[0].value),
            Intrinsic::MultiplyHigh => self.binary(Binary::MulHigh, arguments[0].value, arguments[1].value),
            Intrinsic::FusedMultiplyAdd if self.task.features.fma => {
                let inputs = [0, 1, 2].map(|index| arguments[index].value);
                self.compute(Op::FusedMultiplyAdd, call.result.into(), &inputs)
            }
            Intrinsic::Choose(cond) => {
                let (first, second) = (arguments[0].value, arguments[1].value);
                self.select(Test::new(cond, first, second), first, second)
            }
            Intrinsic::Compare => {
                let [less, greater] =
                    [Cond::Lt, Cond::Gt].map(|cond| Test::new(cond, arguments[0].value, arguments[1].value));
                self.three_way(less, greater)
            }
            Intrinsic::IntegerAbs => self.integer_abs(arguments[0].value),
            Intrinsic::CurrentThread => {
                let facts = Facts { non_null: true, ..Facts::instance_of(self.vm, info.holder) };
                self.append(Node { facts, ..Node::new(Op::CurrentThread, Ty::Ref, &[]) })
            }
            Intrinsic::CallerClass => return Ok(self.caller_class()),
            Intrinsic::Fence { full } => {
                self.fence(full);
                Value::NONE
            }
            Intrinsic::IsCompileConstant => {
                let is_constant = self.graph.is_constant(arguments[0].value);
                self.graph.int(is_constant.into())
            }
            Intrinsic::FirstArgument => arguments[0].value,
            Intrinsic::IdentityHash => self.identity_hash(call, method)?,
            Intrinsic::CheckIndex if may_guard => self.check_index(arguments[0].value, arguments[1].value)?,
            Intrinsic::Referent | Intrinsic::RefersTo => {
                let Some(field) = self.vm.field_named(info.holder, b"referent") else { return Ok(None) };
                // The collector clears it at any safepoint, so it is read anew each time.
                let access = Access { ty: field.ty, offset: field.offset, scale: None, alias: Alias::Unchecked };
                let referent = self.load(access, &[arguments[0].value]);
                arguments.get(1).map_or(referent, |other| self.boolean(Test::new(Cond::Eq, referent, other.value)))
            }
            Intrinsic::GetChar => self.load(packed_char(Alias::Unchecked), &[arguments[0].value, arguments[1].value]),
            Intrinsic::PutChar => {
                self.store(packed_char(Alias::Any), &[arguments[0].value, arguments[1].value], arguments[2].value);
                Value::NONE
            }
            Intrinsic::ArrayCopy => return self.array_copy(arguments).map(|()| Some(Slot::DEAD)),
            Intrinsic::ConstructObject => return self.construct_object(arguments[0]).map(|()| Some(Slot::DEAD)),
            Intrinsic::Box(cache, low) => return self.box_value(info.holder, cache, low, arguments[0].value),
            Intrinsic::Elementary(routine) => self.elementary_function(routine, arguments),
            Intrinsic::OnIntegers(routine) => {
                let inputs = arguments.iter().map(|argument| argument.value).collect();
                // No access moves across a look at the clock.
                let op = Op::Routine { routine, writes: routine == Routine::NanoTime };
                self.append(Node { inputs, ..Node::new(op, call.result.into(), &[]) })
            }
            // The char is mostly near, and an emulator takes long over a call.
            Intrinsic::OnArrays(Routine::IndexOfChar) if self.task.features.is_emulated => return Ok(None),
            Intrinsic::OnArrays(routine) => return self.array_routine(routine, call, method).map(Some),
            Intrinsic::StringsEqual if may_guard => return self.strings_equal(arguments).map(Some),
            Intrinsic::CompareStrings if may_guard => return self.compare_strings(arguments).map(Some),
            Intrinsic::Clone => return self.clone_object(arguments[0]),
            Intrinsic::Unsafe(operation, ty) => self.unsafe_access(operation, ty, &arguments[1..]),
            Intrinsic::Class(query) => return self.class_intrinsic(query, arguments),
            Intrinsic::Unary(_)
            | Intrinsic::FusedMultiplyAdd
            | Intrinsic::CheckIndex
            | Intrinsic::StringsEqual
            | Intrinsic::CompareStrings => return Ok(None),
        };
        Ok(Some(self.slot(value)))
    }

    fn has_instruction(&self, op: Unary) -> bool {
        let features = self.task.features;
        match op {
            Unary::Floor | Unary::Ceil | Unary::Rint => features.sse4_2,
            Unary::PopCount => features.popcnt,
            Unary::LeadingZeros => features.lzcnt,
            Unary::TrailingZeros => features.bmi,
            _ => true,
        }
    }

    fn integer_abs(&mut self, value: Value) -> Value {
        let negated = self.unary(Unary::Neg, self.graph[value].ty, value);
        let is_negative = self.against_zero(Cond::Lt, value);
        self.select(is_negative, negated, value)
    }

    fn require_non_null(&mut self, object: Slot) -> Flow<Value> {
        let is_object = self.against_zero(Cond::Ne, object.value);
        self.guard(is_object, TrapReason::Intrinsic).map(|()| object.value)
    }

    fn check_index(&mut self, index: Value, length: Value) -> Flow<Value> {
        let is_length = self.against_zero(Cond::Ge, length);
        self.guard(is_length, TrapReason::Intrinsic)?;
        self.guard(Test::new(Cond::Below, index, length), TrapReason::Intrinsic)?;
        Ok(index)
    }

    /// Reads the hash from an unlocked object that has one, and otherwise calls the method.
    fn identity_hash(&mut self, call: &Call, method: MethodId) -> Flow<Value> {
        let (object, zero) = (call.arguments[0], Slot { value: self.graph.int(0), ..Slot::DEAD });
        let hash = self.unless_null(object, zero, |parser| {
            parser.with_arms(|parser, arms| {
                let access =
                    Access { ty: JavaType::Int, offset: MARK_OFFSET as i32, scale: None, alias: Alias::Unchecked };
                let mark = parser.load(access, &[object.value]);
                // With the tag rotated to the top, only a hash lies between 1 and the lowest tag bit.
                let hash = parser.binary_with(Binary::RotateLeft, mark, 32 - MARK_TAG_BITS);
                let from_one = parser.binary_with(Binary::Sub, hash, 1);
                let is_hash = Test::new(Cond::Below, from_one, parser.graph.int((1 << (32 - MARK_TAG_BITS)) - 1));
                parser.yield_when(is_hash, Probability::UNLIKELY.complement(), parser.slot(hash), arms)?;
                parser.call_direct(call, method)
            })
        });
        Ok(hash?.value)
    }
}

/// A char in an array of bytes.
fn packed_char(alias: Alias) -> Access {
    Access { alias, ..Access::element(JavaType::Char) }
}
