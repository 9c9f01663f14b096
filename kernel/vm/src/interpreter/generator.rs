//! Generates the interpreter into its `StubQueue`.
//!
//! `r13` is the current cell, and every other register but `rbp`, `rsp` and `r15` is free in a codelet. An
//! instruction keeps its operands on the stack until it can neither throw nor stop any more.

use super::{
    Interpreter,
    cells::{CELL_SIZE, CODELET, WIDE, Word},
    quicken::Quick,
};
use crate::{
    prelude::*,
    stack::InterpretedFrame,
    stubs::{Code, Emit, Memory, RuntimeCall, Saving, Stubs},
};
use core::{
    fmt,
    ops::{Deref, DerefMut},
};
use hotplate_asm::prelude::*;
use hotplate_classfile::{Instruction, Op, try_decode};
use hotplate_code::{CodeAddr, RelocationKind, StubInterface, StubQueue};
use hotplate_heap::CLASS_OFFSET;

const QUEUE_SIZE: u32 = 40 << 10;

/// What a piece of the interpreter is for.
#[derive(Clone)]
pub enum Codelet {
    Named(Box<str>),
    /// By its index in [`Interpreter::templates`].
    Template(usize),
    Quick(Quick),
}

impl From<&str> for Codelet {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

impl fmt::Display for Codelet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Template(opcode) => write!(f, "{}opcode {}", if *opcode < 256 { "" } else { "wide " }, opcode % 256),
            Self::Quick(quick) => write!(f, "{quick:?}"),
        }
    }
}

impl StubInterface for Codelet {}

pub type Codelets = StubQueue<Codelet, Memory>;

/// Codelets that others jump to.
#[derive(Clone, Copy)]
pub struct Shared {
    pub resolve: CodeAddr,
    pub back_edge: CodeAddr,
    pub null_pointer: CodeAddr,
    pub division_by_zero: CodeAddr,
    /// With the index in `ecx` and the array in `eax`.
    pub out_of_bounds: CodeAddr,
}

/// An assembler that knows the interpreter's state.
pub struct Generator<'a> {
    assembler: Assembler,
    code: &'a Code,
    pub stubs: &'a Stubs,
    pub shared: Shared,
    codelets: Codelets,
    faults: Vec<(CodeAddr, RelocationKind)>,
    /// The implicit checks of the codelet at hand: the offset of each, and where it goes on.
    checks: Vec<(u32, CodeAddr)>,
}

impl Deref for Generator<'_> {
    type Target = Assembler;

    fn deref(&self) -> &Assembler {
        &self.assembler
    }
}

impl DerefMut for Generator<'_> {
    fn deref_mut(&mut self) -> &mut Assembler {
        &mut self.assembler
    }
}

pub fn word(word: Word) -> Mem {
    mem(r13, 4 * word.0 as i32)
}

/// The operand stack's slot, counted from the top.
pub fn top(depth: usize) -> Mem {
    mem(rsp, 8 * depth as i32)
}

pub fn frame(offset: i32) -> Mem {
    mem(rbp, offset)
}

pub fn generate(code: &Code, stubs: &Stubs) -> Interpreter {
    let unset = CodeAddr::new(0);
    let shared =
        Shared { resolve: unset, back_edge: unset, null_pointer: unset, division_by_zero: unset, out_of_bounds: unset };
    let codelets = StubQueue::new(code.reserve("interpreter", QUEUE_SIZE));
    let mut g = Generator {
        assembler: Assembler::new(),
        code,
        stubs,
        shared,
        codelets,
        faults: Vec::new(),
        checks: Vec::new(),
    };
    g.shared = Shared {
        resolve: g.codelet("resolve", Generator::resolve),
        back_edge: g.codelet("back edge", Generator::back_edge),
        null_pointer: g.codelet("null pointer", |g| g.call_vm(RuntimeCall::ThrowNullPointer)),
        division_by_zero: g.codelet("division by zero", |g| g.call_vm(RuntimeCall::ThrowArithmetic)),
        out_of_bounds: g.codelet("index out of bounds", Generator::out_of_bounds),
    };
    let prepare = g.codelet("prepare", Generator::prepare);
    let entries = [false, true].map(|is_synchronized| g.codelet("method entry", |g| g.method_entry(is_synchronized)));
    let resume = g.codelet("resume", |g| g.return_point(0, 0));
    let catch = g.codelet("catch", |g| g.return_point(0, 1));
    let throw_pending = g.codelet("throw pending", |g| {
        g.call_to(stubs.unwind.get());
        g.int3();
    });
    let returns =
        [3, 5].map(|length| [0, 1, 2].map(|slots| g.codelet("return point", |g| g.return_point(length, slots))));
    let quick: crate::map::Map<_, _> =
        Quick::all().map(|quick| (quick, g.codelet(Codelet::Quick(quick), |g| g.quick(quick)))).collect();

    // The class-file reader has the one table of opcodes, so each template is made from an instruction decoded by it.
    let mut templates = Box::new([unset; 512]);
    for (index, template) in templates.iter_mut().enumerate() {
        let mut bytes = [0; 20];
        bytes[..2].copy_from_slice(&if index < 256 { [index as u8, 10] } else { [WIDE, index as u8] });
        if let Some(instruction) = try_decode(&bytes, Bci(0)) {
            *template = g.template(index, instruction);
        }
    }
    let Generator { codelets, mut faults, .. } = g;
    let range = codelets.blob().code_begin()..codelets.blob().code_end();
    faults.sort_by_key(|&(pc, _)| pc);
    Interpreter {
        codelets,
        range,
        faults,
        templates,
        quick,
        prepare,
        entries,
        resume,
        catch,
        throw_pending,
        returns,
        signature_handlers: Default::default(),
    }
}

impl Generator<'_> {
    fn codelet(&mut self, codelet: impl Into<Codelet>, emit: impl FnOnce(&mut Self)) -> CodeAddr {
        emit(self);
        let buffer = core::mem::take(&mut self.assembler).finish();
        let start = self.codelets.push(codelet.into(), &buffer).expect("the interpreter fits its queue");
        let faults = buffer.relocations.iter().filter(|relocation| relocation.kind.is_fault());
        self.faults.extend(faults.map(|relocation| (start + relocation.offset, relocation.kind)));
        let base = self.codelets.blob().code_begin();
        let check = |(offset, target)| (start + offset, RelocationKind::ImplicitCheck { continuation: target - base });
        self.faults.extend(self.checks.drain(..).map(check));
        start
    }

    fn template(&mut self, index: usize, Instruction { op, length, .. }: Instruction) -> CodeAddr {
        match op {
            Op::Ldc(_)
            | Op::GetStatic(_)
            | Op::PutStatic(_)
            | Op::GetField(_)
            | Op::PutField(_)
            | Op::Invoke(..)
            | Op::New(_) => self.shared.resolve,
            _ => self.codelet(Codelet::Template(index), |g| g.instruction(op, length)),
        }
    }

    fn instruction(&mut self, op: Op, length: u16) {
        match op {
            Op::Nop => {}
            Op::Const(literal) => self.constant(literal, length),
            Op::Load(kind, _) => self.load_local(kind),
            Op::Store(kind, _) => self.store_local(kind),
            Op::Increment(..) => self.increment(),
            Op::Shuffle(shuffle) => self.shuffle(shuffle),
            Op::Binary(kind, operation) => self.binary(kind, operation),
            Op::Neg(kind) => self.negate(kind),
            Op::Convert(from, to) => self.convert(from, to),
            Op::Compare(kind, if_nan) => self.compare(kind, if_nan),
            Op::ArrayLoad(ty) => self.array_load(ty),
            Op::ArrayStore(ty) => self.array_store(ty),
            Op::ArrayLength => self.array_length(),
            Op::NewArray(_) | Op::NewObjectArray(_) => self.allocate(1),
            Op::NewMultiArray(..) => self.allocate_multi_array(),
            Op::CheckCast(_) | Op::InstanceOf(_) => self.unresolved_type_check(),
            Op::MonitorEnter => self.monitor_enter(),
            Op::MonitorExit => self.monitor_exit(),
            Op::If(_, condition, _) => self.branch(condition, 1),
            Op::IfCompare(_, condition, _) => self.branch(condition, 2),
            Op::Goto(_) => return self.take_branch(),
            Op::Jsr(_) => return self.jsr(length),
            Op::Ret(_) => return self.ret_from_subroutine(),
            Op::Switch(switch) => return self.switch(switch.low.is_some()),
            Op::Return(kind) => return self.method_return(kind.map_or(JavaType::Void, |kind| kind.java_type())),
            Op::Throw => return self.throw(),
            _ => unreachable!("{op:?} is resolved first"),
        }
        self.next(length);
    }

    fn quick(&mut self, quick: Quick) {
        match quick {
            Quick::PushWord(length) => return self.push_word(length, false),
            Quick::PushObject(length) => return self.push_word(length, true),
            Quick::PushLong => self.push_long(),
            Quick::Get { ty, is_static } => self.get_field(ty, is_static),
            Quick::Put { ty, is_static, is_volatile } => self.put_field(ty, is_static, is_volatile),
            Quick::New => self.new_instance(),
            Quick::Allocate => self.allocate(0),
            Quick::CheckCast => self.check_cast(),
            Quick::InstanceOf => self.instance_of(),
            Quick::Invoke(call) => return self.invoke(call),
            Quick::RegisterFinalizer => return self.register_finalizer(),
            Quick::ReturnNarrow(ty) => return self.method_return(ty),
        }
        self.next(3);
    }

    /// Runs the instruction that lies `length` bytes of bytecode further on.
    pub fn next(&mut self, length: u16) {
        if length != 0 {
            self.add(D, r13, i32::from(length) * CELL_SIZE);
        }
        self.mov(D, rax, word(CODELET));
        self.jump_indirect(rax);
    }

    /// Lets a stack walk read the frame.
    pub fn save_state(&mut self) {
        self.mov(Q, frame(InterpretedFrame::CELL), r13);
        self.mov(Q, frame(InterpretedFrame::STACK_TOP), rsp);
    }

    /// Takes its arguments in `rsi` and `rdx`, and gives its result in `rax`. If it throws, control does not come back.
    pub fn call_vm(&mut self, call: RuntimeCall) {
        let (code, unwind, returns_to) = (self.code, self.stubs.unwind, self.label());
        self.save_state();
        self.lea_label(rax, returns_to);
        self.push(rax);
        self.enter_stub(Saving::Nothing);
        self.call_rust(code, call);
        self.leave_stub(Saving::Nothing);
        self.jump_to_if(Cond::Ne, unwind.get());
        self.pop(rcx);
        self.bind(returns_to);
    }

    pub fn poll(&mut self, kind: RelocationKind) {
        self.assembler.poll(self.code.mechanism().poll(self.stubs), kind);
    }

    /// Calls Rust with no frame for a stack walk to find.
    pub fn call_leaf(&mut self, call: RuntimeCall) {
        let code = self.code;
        self.mov(Q, r12, rsp);
        self.call_rust(code, call);
        self.mov(Q, rsp, r12);
    }

    /// Makes the next instruction throw if it goes through null.
    pub fn null_check(&mut self) {
        self.on_fault(self.shared.null_pointer);
    }

    /// Makes the next instruction go on at `target` if it faults.
    pub fn on_fault(&mut self, target: CodeAddr) {
        self.checks.push((self.offset(), target));
    }

    /// Throws if the object is null.
    pub fn load_class(&mut self, class: Reg, object: Reg) {
        self.null_check();
        self.mov(D, class, mem(object, CLASS_OFFSET as i32));
    }

    /// Pushes a value of that many slots.
    pub fn push_value(&mut self, slots: usize, value: Reg) {
        self.replace(0, slots, value);
    }

    /// Pops `popped` slots and pushes a value of `pushed` slots.
    pub fn replace(&mut self, popped: usize, pushed: usize, value: Reg) {
        self.drop_slots(popped as i32 - pushed as i32);
        if pushed != 0 {
            self.mov(Q, top(0), value);
        }
    }

    /// Leaves the flags alone.
    pub fn drop_slots(&mut self, count: i32) {
        if count != 0 {
            self.lea(Q, rsp, mem(rsp, 8 * count));
        }
    }

    /// Loads an operand of `ty` as the operand stack holds it.
    pub fn load_typed(&mut self, ty: JavaType, value: Reg, source: impl Into<Operand>) {
        match ty {
            JavaType::Boolean | JavaType::Byte => self.movsx(D, value, B, source),
            JavaType::Char => self.movzx(D, value, W, source),
            JavaType::Short => self.movsx(D, value, W, source),
            _ => self.mov(size_of_type(ty), value, source),
        }
    }
}

pub fn size_of_type(ty: JavaType) -> Size {
    [B, W, D, Q][ty.size().trailing_zeros() as usize]
}
