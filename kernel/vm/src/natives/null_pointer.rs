//! The message of a `NullPointerException`: what the instruction could not do, and which expression was null.

use crate::{
    class::{dotted, source_name},
    exception,
    prelude::*,
};
use hotplate_classfile::{Code, InvokeKind, Kind, Literal, Op, Origins, parameter_slots, parameters};

natives! {
    "java/lang/NullPointerException" {
        "getExtendedNPEMessage" => extended_message,
    }
}

/// How many steps of a chain such as `a.b[0].c` are shown.
const MAX_DETAIL: u32 = 5;

fn extended_message(t: &mut Thread, this: Obj) -> Result<Option<Obj>> {
    let message = exception::throwing_frame(t, this).and_then(|frame| message(frame.method, frame.bci));
    message.map(|message| t.new_string(&message)).transpose()
}

/// None if the instruction dereferences nothing, as when the program made the exception itself.
fn message(method: MethodRef, bci: Bci) -> Option<String> {
    let (code, pool) = (method.code()?, method.pool());
    let field = |index| text(pool.member(index).name);
    let (action, depth) = match code.decode(bci).op {
        Op::ArrayLoad(element) => (format!("load from {} array", element_name(element)), 1),
        Op::ArrayStore(element) => (format!("store to {} array", element_name(element)), 1 + element.slots()),
        Op::ArrayLength => ("read the array length".into(), 0),
        Op::Throw => ("throw exception".into(), 0),
        Op::MonitorEnter => ("enter synchronized block".into(), 0),
        Op::MonitorExit => ("exit synchronized block".into(), 0),
        Op::GetField(index) => (format!("read field \"{}\"", field(index)), 0),
        Op::PutField(index) => {
            (format!("assign field \"{}\"", field(index)), JavaType::from_descriptor(pool.descriptor(index)[0]).slots())
        }
        Op::Invoke(kind, index) if kind.has_receiver() && pool.member(index).name != b"<init>" => {
            (format!("invoke \"{}\"", method_name(method, index)), parameter_slots(pool.descriptor(index)))
        }
        _ => return None,
    };
    let cause =
        Origins::compute(code, pool).and_then(|origins| Expressions { method, code, origins }.cause(bci, depth));
    Some(format!("Cannot {action}{}", cause.unwrap_or_default()))
}

fn element_name(element: JavaType) -> &'static str {
    match element {
        JavaType::Byte => "byte/boolean",
        JavaType::Reference => "object",
        _ => element.name(),
    }
}

/// `Class.member`, for an entry of `user`'s constant pool.
fn member_name(user: MethodRef, index: CpIndex) -> String {
    let member = user.pool().member(index);
    let class = match user.pool().class_name(member.class) {
        b"java/lang/Object" => b"Object",
        b"java/lang/String" => b"String",
        name => name,
    };
    format!("{}.{}", dotted(class), text(member.name))
}

fn method_name(user: MethodRef, index: CpIndex) -> String {
    let shortened = |name: String| match name.strip_prefix("java.lang.") {
        Some(rest) if rest.starts_with("Object") || rest.starts_with("String") => rest.into(),
        _ => name,
    };
    let types: Vec<String> = parameters(user.pool().descriptor(index)).map(source_name).map(shortened).collect();
    format!("{}({})", member_name(user, index), types.join(", "))
}

/// Turns operands back into source text. An operand is named by its user and its depth on the stack there.
struct Expressions {
    method: MethodRef,
    code: &'static Code,
    origins: Origins<'static>,
}

impl Expressions {
    fn cause(&self, user: Bci, depth: usize) -> Option<String> {
        let is_call = matches!(self.code.decode(self.origins.at(user)?.origin(depth)?).op, Op::Invoke(..));
        let what = if is_call { "the return value of " } else { "" };
        Some(format!(" because {what}\"{}\" is null", self.operand(user, depth, MAX_DETAIL)?))
    }

    fn operand(&self, user: Bci, depth: usize, detail: u32) -> Option<String> {
        let (operands, less_detail) = (self.origins.at(user)?, detail.checked_sub(1)?);
        let (origin, method) = (operands.origin(depth)?, self.method);
        Some(match self.code.decode(origin).op {
            Op::Load(Kind::Int | Kind::Reference, local) => self.local(origin, local, operands.is_unchanged(local)),
            Op::Const(Literal::Null) => "null".into(),
            Op::Const(Literal::Int(value)) => format!("{value}"),
            Op::ArrayLoad(JavaType::Int | JavaType::Reference) => {
                let parts = [self.operand(origin, 1, less_detail), self.operand(origin, 0, detail)];
                let [array, index] = parts.map(|part| part.unwrap_or("...".into()));
                format!("{array}[{index}]")
            }
            Op::GetStatic(index) => member_name(method, index),
            Op::GetField(index) => {
                let owner = self.operand(origin, 0, less_detail).map_or(String::new(), |owner| owner + ".");
                owner + &text(method.pool().member(index).name)
            }
            Op::Invoke(kind, index) if kind != InvokeKind::Dynamic => method_name(method, index),
            _ => return None,
        })
    }

    fn local(&self, load: Bci, local: u16, is_unchanged: bool) -> String {
        let mut variables = self.code.local_variables().filter(|variable| variable.slot == local);
        let named =
            variables.find(|variable| load.0.checked_sub(variable.start.0).is_some_and(|n| n <= variable.length));
        if let Some(variable) = named {
            return text(self.method.pool().utf8(variable.name));
        }
        // The receiver is number 0, and the parameters count from 1.
        let numbered = self.method.argument_types().zip(usize::from(self.method.is_static())..);
        let mut by_slot = numbered.flat_map(|(ty, number)| core::iter::repeat_n(number, ty.slots()));
        match by_slot.nth(local.into()).filter(|_| is_unchanged) {
            Some(0) => "this".into(),
            Some(number) => format!("<parameter{number}>"),
            None => format!("<local{local}>"),
        }
    }
}
