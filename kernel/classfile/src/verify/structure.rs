//! The static constraints (JVMS 4.9.1), which hold for unreachable code too.
//!
//! After them the code decodes, every target is an instruction, every local exists, and every constant-pool operand
//! has the right tag. The later steps and the flow analyses rely on that.

use super::types::Type;
use super::{Checked, Hierarchy, MethodVerifier, reject, require};
use crate::decode::LDC2_W;
use crate::pool::tag;
use crate::*;
use alloc::{vec, vec::Vec};

/// Where instructions begin.
pub(super) struct Starts(Vec<bool>);

impl Starts {
    pub fn contains(&self, bci: Bci) -> bool {
        self.0.get(bci.index()) == Some(&true)
    }
}

impl<'a, H: Hierarchy<'a>> MethodVerifier<'a, '_, H> {
    pub(super) fn check_structure(&mut self) -> Checked<'a, H, Starts> {
        let code = self.code;
        let mut starts = Starts(vec![false; code.bytes.len()]);
        let mut branches = Vec::new();
        while self.bci.index() < code.bytes.len() {
            let Some(instruction) = try_decode(&code.bytes, self.bci) else {
                reject!("Bad instruction with opcode {}", code.bytes[self.bci.index()]);
            };
            starts.0[self.bci.index()] = true;
            instruction.op.for_each_target(|target| branches.push((instruction.bci, target)));
            self.check_operands(instruction.op, &code.bytes[self.bci.index()..])?;
            self.bci = instruction.next();
        }
        for (bci, target) in branches {
            self.bci = bci;
            require!(starts.contains(target), "Illegal target of jump or branch");
        }
        for handler in &code.handlers {
            self.bci = handler.handler;
            let ends_well = starts.contains(handler.end) || handler.end.index() == code.bytes.len();
            require!(starts.contains(handler.start) && ends_well, "Illegal exception table range");
            require!(starts.contains(handler.handler), "Illegal exception table handler");
            require!(code.max_stack > 0, "Operand stack overflow");
            let caught = self.caught_type(handler);
            require!(
                self.is_assignable(caught, Type::THROWABLE)?,
                "Catch type {caught} is not a subclass of Throwable"
            );
        }
        self.bci = Bci(0);
        Ok(starts)
    }

    /// `bytes` begin with the instruction's own.
    fn check_operands(&self, op: Op, bytes: &[u8]) -> Checked<'a, H> {
        let Verifier { pool, version, .. } = self.class;
        require!(op.local_slots().end <= self.code.max_locals.into(), "Illegal local variable number");
        match op {
            Op::Ldc(index) => {
                let slots = if bytes[0] == LDC2_W { 2 } else { 1 };
                require!(pool.constant_kind(index).map(Kind::slots) == Some(slots), "Invalid constant {index} for ldc");
                require!(version.major >= 49 || pool.tag(index) != Some(tag::CLASS), "ldc of a class needs version 49");
            }
            Op::Jsr(_) | Op::Ret(_) => require!(version.major < 51, "jsr and ret are not allowed since version 51"),
            Op::Switch(switch) => {
                require!(switch.cases().is_sorted_by(|a, b| a.0 < b.0), "The keys of a lookupswitch do not ascend");
            }
            Op::GetStatic(index) | Op::PutStatic(index) | Op::GetField(index) | Op::PutField(index) => {
                self.check_tag(index, &[tag::FIELD])?;
            }
            Op::Invoke(kind, index) => self.check_invoke(kind, index, bytes)?,
            Op::CheckCast(index) | Op::InstanceOf(index) => self.check_tag(index, &[tag::CLASS])?,
            Op::New(index) => require!(self.dimensions(index)? == 0, "Illegal use of new for an array"),
            Op::NewObjectArray(index) => require!(self.dimensions(index)? < MAX_DIMENSIONS, "Too many dimensions"),
            Op::NewMultiArray(index, created) => {
                require!(
                    (1..=self.dimensions(index)?).contains(&created.into()),
                    "Illegal dimensions in multianewarray"
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn check_invoke(&self, kind: InvokeKind, index: CpIndex, bytes: &[u8]) -> Checked<'a, H> {
        let tags: &[u8] = match kind {
            InvokeKind::Static | InvokeKind::Special if self.class.version.major >= 52 => {
                &[tag::METHOD, tag::INTERFACE_METHOD]
            }
            InvokeKind::Static | InvokeKind::Special | InvokeKind::Virtual => &[tag::METHOD],
            InvokeKind::Interface => &[tag::INTERFACE_METHOD],
            InvokeKind::Dynamic => &[tag::INVOKE_DYNAMIC],
        };
        self.check_tag(index, tags)?;
        let (name, descriptor) = self.class.pool.name_and_type(index);
        require!(name[0] != b'<' || kind == InvokeKind::Special, "Illegal call to {}", to_string_lossy(name));
        let count = match kind {
            InvokeKind::Interface => 1 + parameter_slots(descriptor),
            InvokeKind::Dynamic => 0,
            _ => return Ok(()),
        };
        require!((usize::from(bytes[3]), bytes[4]) == (count, 0), "The call's last two bytes must be {count} and 0");
        Ok(())
    }

    fn check_tag(&self, index: CpIndex, tags: &[u8]) -> Checked<'a, H> {
        require!(self.class.pool.has_tag(index, tags), "Illegal type at constant pool entry {index}");
        Ok(())
    }

    fn dimensions(&self, class: CpIndex) -> Checked<'a, H, usize> {
        self.check_tag(class, &[tag::CLASS])?;
        Ok(array_dimensions(self.class.pool.class_name(class)))
    }
}
