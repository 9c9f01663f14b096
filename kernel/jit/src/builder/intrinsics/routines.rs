//! Calls of the VM's [`Routine`]s.

use crate::builder::{
    Flow,
    calls::Call,
    frame::Slot,
    parser::{Arms, Parser},
};

use crate::ir::{Binary, Cond, Inputs, Node, Op, Probability, Test, Ty, Unary, Value};
use crate::{MethodId, Routine};
use hotplate_classfile::JavaType;

/// For fewer elements than this, the method's own loop is faster than a call.
const MIN_STRING_LENGTH: i32 = 24;
const MIN_MAGNITUDE_LENGTH: i32 = 4;

impl Parser<'_, '_> {
    pub(super) fn elementary_function(&mut self, routine: Routine, arguments: &[Slot]) -> Value {
        if routine == Routine::Pow && self.graph.bits(arguments[1].value) == Some(2f64.to_bits() as i64) {
            return self.binary(Binary::Mul, arguments[0].value, arguments[0].value);
        }
        let bits: Inputs =
            arguments.iter().map(|argument| self.unary(Unary::Reinterpret, Ty::Long, argument.value)).collect();
        self.append(Node::new(Op::Routine { routine, writes: false }, Ty::Double, &bits))
    }

    /// Has the routine do what is long enough, and the method the rest.
    pub(super) fn array_routine(&mut self, routine: Routine, call: &Call, method: MethodId) -> Flow<Slot> {
        use Routine::*;
        let mut call = call.clone();
        let argument = |index: usize| call.arguments[index].value;
        let (length, least) = match routine {
            IndexOfChar => (self.binary(Binary::Sub, argument(3), argument(2)), MIN_STRING_LENGTH),
            IndexOf => (self.binary(Binary::Sub, argument(1), argument(4)), MIN_STRING_LENGTH),
            HasNegatives => (argument(2), MIN_STRING_LENGTH),
            Inflate | Compress => (argument(4), MIN_STRING_LENGTH),
            Multiply => (
                self.select(Test::new(Cond::Lt, argument(1), argument(3)), argument(1), argument(3)),
                MIN_MAGNITUDE_LENGTH,
            ),
            Square => (argument(1), MIN_MAGNITUDE_LENGTH),
            MontgomeryMultiply => (argument(3), 0),
            _ => (argument(2), 0),
        };
        if routine == Multiply {
            call.arguments[4] = self.room_for_product(&call.arguments)?;
        }
        let (writes, is_long) = (
            !matches!(routine, IndexOfChar | IndexOf | HasNegatives),
            Test::new(Cond::Ge, length, self.graph.int(least)),
        );
        let mut own_code = Arms::new();
        self.with_arms(|parser, arms| {
            let [long, short] = parser.split(is_long, Probability::EVEN);
            own_code.extend(short.map(|block| (block, Slot::DEAD)));
            if let Some(block) = long {
                parser.block = block;
                let inputs: Inputs = call.arguments.iter().map(|argument| argument.value).collect();
                let word = parser.append(Node::new(Op::Routine { routine, writes }, Ty::Long, &inputs));
                let declined = Test::new(Cond::Eq, word, parser.graph.constant(Ty::Long, Routine::DECLINED));
                parser.yield_when(declined, Probability::RARE, Slot::DEAD, &mut own_code)?;
                let result = match call.result {
                    JavaType::Void => Slot::DEAD,
                    JavaType::Reference => call.arguments[if routine == Square { 2 } else { inputs.len() - 1 }],
                    _ => Slot { value: parser.convert(word, Ty::Int), ..Slot::DEAD },
                };
                arms.push((parser.block, result));
            }
            parser.join(own_code)?;
            parser.inline_or_call(&call, method)
        })
    }

    /// The method would allocate it, and a routine cannot.
    fn room_for_product(&mut self, arguments: &[Slot]) -> Flow<Slot> {
        self.with_arms(|parser, arms| {
            let is_given = parser.against_zero(Cond::Ne, arguments[4].value);
            parser.yield_when(is_given, Probability::UNLIKELY, arguments[4], arms)?;
            let length = parser.binary(Binary::Add, arguments[1].value, arguments[3].value);
            let array = parser.new_array(parser.vm.primitive_array_class(JavaType::Int), length)?;
            Ok(parser.slot(array))
        })
    }
}
