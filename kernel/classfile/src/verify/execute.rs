//! What each instruction demands of a frame and does to it (JVMS 4.10.1.9). Where control goes is the caller's job.

use super::frame::Frame;
use super::types::Type;
use super::{Checked, Hierarchy, MethodVerifier, reject, require};
use crate::*;
use smallvec::SmallVec;

impl<'a, H: Hierarchy<'a>> MethodVerifier<'a, '_, H> {
    pub(super) fn step(&mut self, frame: &mut Frame<'a>, instruction: Instruction) -> Checked<'a, H> {
        self.bci = instruction.bci;
        if let Some(result) = self.apply(frame, instruction)? {
            frame.push(result);
        }
        require!(frame.stack.len() <= self.code.max_stack.into(), "Operand stack overflow");
        let next = match instruction.op {
            Op::Ret(local) => match frame.local(local.into()) {
                Type::ReturnAddress(target) => target,
                found => reject!("Bad type in local {local}: expected a return address, found {found}"),
            },
            op if op.falls_through() => instruction.next(),
            _ => return Ok(()),
        };
        require!(next.index() < self.code.bytes.len(), "Control flow falls off the end of the code");
        Ok(())
    }

    /// Pops the operands, and returns what to push.
    fn apply(&mut self, frame: &mut Frame<'a>, instruction: Instruction) -> Checked<'a, H, Option<Type<'a>>> {
        use Type::Int;
        let of = Type::from_kind;
        let field = |index| Type::from_descriptor(self.class.pool.descriptor(index));
        // Most instructions have a fixed signature. The others do their own popping first.
        let (operands, result): (&[Type], _) = match instruction.op {
            Op::Nop | Op::Goto(_) | Op::Ret(_) => (&[], None),
            Op::Const(Literal::Null) => (&[], Some(Type::Null)),
            Op::Const(literal) => (&[], Some(of(literal.kind()))),
            Op::Ldc(index) => (&[], self.constant_type(index)),
            Op::Load(kind, local) => (&[], Some(Self::load(frame, kind, local)?)),
            Op::Store(kind, local) => (&[], self.store(frame, kind, local).map(|()| None)?),
            Op::Increment(local, _) => (&[], Self::load(frame, Kind::Int, local).map(|_| None)?),
            Op::ArrayLoad(element) => (&[], Some(self.pop_element(frame, element)?)),
            Op::ArrayStore(element) => {
                self.pop(frame, element.kind().map_or(Type::Top, of))?;
                (&[], self.pop_element(frame, element).map(|_| None)?)
            }
            Op::Shuffle(shuffle) => (&[], frame.shuffle(shuffle).map(|()| None)?),
            Op::Binary(kind, op) => (&[of(kind), if op.is_shift() { Int } else { of(kind) }], Some(of(kind))),
            Op::Neg(kind) => (&[of(kind)], Some(of(kind))),
            Op::Convert(from, to) => (&[of(from)], to.kind().map(of)),
            Op::Compare(kind, _) => (&[of(kind), of(kind)], Some(Int)),
            Op::If(Kind::Reference, ..) | Op::MonitorEnter | Op::MonitorExit => {
                (&[], frame.pop_reference().map(|_| None)?)
            }
            Op::IfCompare(Kind::Reference, ..) => {
                (&[], frame.pop_reference().and(frame.pop_reference()).map(|_| None)?)
            }
            Op::If(..) | Op::Switch(_) => (&[Int], None),
            Op::IfCompare(..) => (&[Int, Int], None),
            Op::Jsr(_) => (&[], Some(Type::ReturnAddress(instruction.next()))),
            Op::Return(kind) => (&[], self.leave(frame, kind).map(|()| None)?),
            Op::GetStatic(index) => (&[], Some(field(index))),
            Op::PutStatic(index) => (&[field(index)], None),
            Op::GetField(index) => (&[], Some(self.get_field(frame, self.class.pool.member(index))?)),
            Op::PutField(index) => (&[], self.put_field(frame, self.class.pool.member(index)).map(|()| None)?),
            Op::Invoke(kind, index) => (&[], self.invoke(frame, kind, index)?),
            Op::New(_) => {
                // An object from an earlier round of a loop must not be taken for this one.
                let object = Type::Uninitialized(instruction.bci);
                require!(!frame.stack.contains(&object), "The operand stack already holds {object}");
                frame.replace(object, Type::Top);
                (&[], Some(object))
            }
            Op::NewArray(element) => (&[Int], Some(Type::PrimitiveArray(element, 1))),
            Op::NewObjectArray(index) => (&[Int], self.class_at(index).array()),
            Op::NewMultiArray(index, dimensions) => {
                (0..dimensions).try_for_each(|_| self.pop(frame, Int).map(drop))?;
                (&[], Some(self.class_at(index)))
            }
            Op::ArrayLength => {
                let array = frame.pop()?;
                let is_array = array == Type::Null || array.component().is_some();
                require!(is_array, "Bad type on operand stack: expected an array, found {array}");
                (&[], Some(Int))
            }
            Op::Throw => (&[Type::THROWABLE], None),
            Op::CheckCast(index) => (&[Type::OBJECT], Some(self.class_at(index))),
            Op::InstanceOf(_) => (&[Type::OBJECT], Some(Int)),
        };
        self.pop_all(frame, operands).map(|()| result)
    }

    /// Pops a value that is assignable to `expected`, and returns its own type.
    fn pop(&mut self, frame: &mut Frame<'a>, expected: Type<'a>) -> Checked<'a, H, Type<'a>> {
        let found = frame.pop()?;
        require!(self.is_assignable(found, expected)?, "Bad type on operand stack: expected {expected}, found {found}");
        Ok(found)
    }

    /// The last of them is on top.
    fn pop_all(&mut self, frame: &mut Frame<'a>, expected: &[Type<'a>]) -> Checked<'a, H> {
        expected.iter().rev().try_for_each(|&operand| self.pop(frame, operand).map(drop))
    }

    fn constant_type(&self, index: CpIndex) -> Option<Type<'a>> {
        let pool = self.class.pool;
        Some(match pool.get(index) {
            Entry::String(_) => Type::class(b"java/lang/String"),
            Entry::Class(_) => Type::class(b"java/lang/Class"),
            Entry::MethodType(_) => Type::class(b"java/lang/invoke/MethodType"),
            Entry::MethodHandle { .. } => Type::class(b"java/lang/invoke/MethodHandle"),
            Entry::Dynamic { .. } => Type::from_descriptor(pool.descriptor(index)),
            _ => Type::from_kind(pool.constant_kind(index)?),
        })
    }

    fn load(frame: &Frame<'a>, kind: Kind, local: u16) -> Checked<'a, H, Type<'a>> {
        let found = frame.local(local.into());
        let fits = if kind == Kind::Reference { found.is_reference() } else { found == Type::from_kind(kind) };
        require!(fits, "Bad type in local {local}: expected {}, found {found}", kind.java_type().name());
        Ok(found)
    }

    fn store(&mut self, frame: &mut Frame<'a>, kind: Kind, local: u16) -> Checked<'a, H> {
        let value = match (kind, frame.stack.last()) {
            (Kind::Reference, Some(Type::ReturnAddress(_))) => frame.pop()?,
            (Kind::Reference, _) => frame.pop_reference()?,
            _ => self.pop(frame, Type::from_kind(kind))?,
        };
        frame.set_local(local.into(), value);
        Ok(())
    }

    /// Pops an index and an array, and returns the type of its elements.
    fn pop_element(&mut self, frame: &mut Frame<'a>, element: JavaType) -> Checked<'a, H, Type<'a>> {
        self.pop(frame, Type::Int)?;
        let booleans = Type::PrimitiveArray(JavaType::Boolean, 1);
        let expected = match element {
            JavaType::Reference => Type::Object(super::types::OBJECT, 1),
            JavaType::Byte if frame.stack.last() == Some(&booleans) => booleans,
            _ => Type::PrimitiveArray(element, 1),
        };
        let array = self.pop(frame, expected)?;
        let known = if element == JavaType::Reference { array } else { expected };
        Ok(known.component().unwrap_or(Type::Null))
    }

    fn leave(&mut self, frame: &mut Frame<'a>, kind: Option<Kind>) -> Checked<'a, H> {
        require!(kind == result_type(self.descriptor).kind(), "The return instruction does not fit the return type");
        require!(!frame.is_this_uninitialized, "Constructor must call super() or this() before return");
        if kind.is_some() {
            self.pop(frame, Type::from_descriptor(return_type(self.descriptor)))?;
        }
        Ok(())
    }

    fn pop_receiver(&mut self, frame: &mut Frame<'a>, member: MemberRef<'a>) -> Checked<'a, H> {
        let receiver = self.pop(frame, self.class_at(member.class))?;
        self.check_protected(member, receiver)
    }

    fn get_field(&mut self, frame: &mut Frame<'a>, field: MemberRef<'a>) -> Checked<'a, H, Type<'a>> {
        self.pop_receiver(frame, field).map(|()| Type::from_descriptor(field.descriptor))
    }

    fn put_field(&mut self, frame: &mut Frame<'a>, field: MemberRef<'a>) -> Checked<'a, H> {
        self.pop(frame, Type::from_descriptor(field.descriptor))?;
        // A constructor may set its own class's fields before it calls another.
        let is_own = self.class_at(field.class) == self.this_type();
        match frame.stack.pop_if(|receiver| is_own && *receiver == Type::UninitializedThis) {
            Some(_) => Ok(()),
            None => self.pop_receiver(frame, field),
        }
    }

    fn invoke(&mut self, frame: &mut Frame<'a>, kind: InvokeKind, index: CpIndex) -> Checked<'a, H, Option<Type<'a>>> {
        let descriptor = self.class.pool.descriptor(index);
        let arguments: SmallVec<Type, 8> = parameters(descriptor).map(Type::from_descriptor).collect();
        self.pop_all(frame, &arguments)?;
        if kind.has_receiver() {
            let method = self.class.pool.member(index);
            match kind {
                InvokeKind::Special if method.name == b"<init>" => self.construct(frame, method)?,
                InvokeKind::Special => self.pop_special_receiver(frame, method)?,
                InvokeKind::Interface => drop(self.pop(frame, self.class_at(method.class))?),
                _ => self.pop_receiver(frame, method)?,
            }
        }
        Ok(Some(Type::from_descriptor(return_type(descriptor))).filter(|&result| result != Type::Top))
    }

    fn pop_special_receiver(&mut self, frame: &mut Frame<'a>, method: MemberRef<'a>) -> Checked<'a, H> {
        let Verifier { pool, name, interfaces, .. } = self.class;
        let holder = pool.class_name(method.class);
        require!(
            interfaces.iter().any(|&interface| pool.class_name(interface) == holder) || self.extends(name, holder)?,
            "invokespecial names {}, which is not this class, a superclass or a direct superinterface",
            to_string_lossy(holder)
        );
        self.pop(frame, self.this_type()).map(drop)
    }

    fn construct(&mut self, frame: &mut Frame<'a>, constructor: MemberRef<'a>) -> Checked<'a, H> {
        let (object, holder) = (frame.pop()?, self.class_at(constructor.class));
        let initialized = match object {
            Type::UninitializedThis => {
                let is_legal = holder == self.this_type() || Some(holder) == self.class.super_name.map(Type::class);
                require!(is_legal, "A constructor of {holder} cannot initialize this");
                frame.is_this_uninitialized = false;
                self.this_type()
            }
            Type::Uninitialized(bci) => {
                let is_legal = matches!(self.code.decode(bci).op, Op::New(class) if self.class_at(class) == holder);
                require!(is_legal, "A constructor of {holder} cannot initialize {object}");
                self.check_protected(constructor, holder)?;
                holder
            }
            _ => reject!("Bad type on operand stack: expected an uninitialized object, found {object}"),
        };
        frame.replace(object, initialized);
        Ok(())
    }
}
