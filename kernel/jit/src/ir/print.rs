//! The graph as text, for tests and for the verifier's reports.

use super::{Alias, ExitKind, Graph, Op, Target, Ty, Value, cfg};
use alloc::string::String;
use core::fmt::{self, Display, Formatter};

impl Display for Graph<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for id in cfg::reverse_postorder(self) {
            let block = &self[id];
            write!(f, "{id:?}:")?;
            if block.preds.len() > 1 {
                write!(f, " from {:?}", block.preds)?;
            }
            for &value in block.phis.iter().chain(&block.nodes) {
                write!(f, "\n  ")?;
                self.print_node(f, value)?;
            }
            if !block.succs.is_empty() {
                write!(f, " -> {:?}", block.succs)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Graph<'_> {
    fn print_node(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let node = &self[value];
        if node.ty != Ty::Void {
            write!(f, "{value:?}: {:?} = ", node.ty)?;
        }
        self.print_op(f, node.op)?;
        self.print_values(f, &node.inputs)?;
        match node.exit.map(|exit| exit.kind) {
            Some(ExitKind::Trap(reason)) => write!(f, " else {reason:?}")?,
            Some(kind @ (ExitKind::Land | ExitKind::Deoptimize)) => write!(f, " or {kind:?}")?,
            Some(ExitKind::Unwind) | None => {}
        }
        for id in self.frames(node) {
            let state = &self.states[id];
            if state.is_object {
                write!(f, " {{")?;
                self.print_values(f, self.values_of(id))?;
                write!(f, " }}")?;
                continue;
            }
            write!(f, " [{}@{}", String::from_utf8_lossy(self.vm.method(state.method).name), state.bci)?;
            self.print_values(f, self.values_of(id))?;
            write!(f, "]")?;
        }
        Ok(())
    }

    fn print_op(&self, f: &mut Formatter, op: Op) -> fmt::Result {
        let (name, access) = match op {
            Op::Load(access) => ("Load", access),
            Op::Store(access) => ("Store", access),
            Op::MarkCard(access) => ("MarkCard", access),
            Op::Address(access) => ("Address", access),
            Op::Binary(op) => return write!(f, "{op:?}"),
            Op::Unary(op) => return write!(f, "{op:?}"),
            Op::Atomic(op, _) => return write!(f, "Atomic{op:?}"),
            Op::Routine { routine, .. } => return write!(f, "{routine:?}"),
            Op::VectorLoop(id) => return write!(f, "{:?}", self.vector_loops[id]),
            Op::NewArray { is_filled, .. } => return write!(f, "NewArray{}", if is_filled { "(filled)" } else { "" }),
            Op::Parameter(_) => return write!(f, "Parameter"),
            Op::Branch(cond, _) => return write!(f, "Branch({cond:?})"),
            Op::New { class, .. } => return write!(f, "New({})", String::from_utf8_lossy(self.vm.class(class).name)),
            Op::Box(boxing) => return write!(f, "Box({})", boxing.ty.name()),
            Op::Call(Target::Cell(_)) => return write!(f, "Call(unlinked)"),
            Op::Call(Target::InlineCache(_)) => return write!(f, "Call(inline cache)"),
            Op::Call(Target::Method(method, _)) => {
                return write!(f, "Call({})", String::from_utf8_lossy(self.vm.method(method).name));
            }
            _ => return write!(f, "{op:?}"),
        };
        let ordering = if access.alias == Alias::Any { "ordered " } else { "" };
        write!(f, "{name}({ordering}{} +{})", access.ty.name(), access.offset)
    }

    fn print_values(&self, f: &mut Formatter, values: &[Value]) -> fmt::Result {
        values.iter().try_for_each(|&value| match (self[value].op, self[value].ty) {
            (_, Ty::Void) => write!(f, " _"),
            (Op::Const(_), Ty::Ref) => write!(f, " null"),
            (Op::Const(bits), Ty::Float | Ty::Double) => write!(f, " {bits:#x}"),
            (Op::Const(bits), _) => write!(f, " {bits}"),
            (Op::Eliminated(id), _) => write!(f, " {id:?}"),
            (Op::Object(object), _) => {
                write!(f, " <{}>", String::from_utf8_lossy(self.vm.class(self.vm.class_of(object)).name))
            }
            _ => write!(f, " {value:?}"),
        })
    }
}
