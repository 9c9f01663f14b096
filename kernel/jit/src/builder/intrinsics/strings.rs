//! Comparisons of strings, a word at a time.

use crate::builder::{Flow, frame::Slot, parser::Parser};
use crate::ir::{Access, Alias, Binary, Cond, Node, Op, Probability, Test, Ty, Value};
use hotplate_classfile::JavaType;

impl Parser<'_, '_> {
    /// The arguments are the bytes of two strings.
    fn lengths(&mut self, arguments: &[Slot]) -> Flow<[Value; 2]> {
        let arrays = [self.require_non_null(arguments[0])?, self.require_non_null(arguments[1])?];
        Ok(arrays.map(|array| self.load(Access::LENGTH, &[array])))
    }

    /// Returns the index of the first difference, and the test that there is none.
    fn mismatch(&mut self, arguments: &[Slot], count: Value) -> (Value, Test) {
        let index = self.append(Node::new(Op::Mismatch, Ty::Int, &[arguments[0].value, arguments[1].value, count]));
        (index, Test::new(Cond::AboveEq, index, count))
    }

    pub(super) fn strings_equal(&mut self, arguments: &[Slot]) -> Flow<Slot> {
        let [first, second] = self.lengths(arguments)?;
        self.with_arms(|parser, arms| {
            let no = parser.graph.int(0);
            parser.yield_when(Test::new(Cond::Ne, first, second), Probability::EVEN, parser.slot(no), arms)?;
            let (_, is_same) =
                parser.mismatch(arguments, if parser.graph.is_constant(second) { second } else { first });
            let answer = parser.boolean(is_same);
            Ok(parser.slot(answer))
        })
    }

    pub(super) fn compare_strings(&mut self, arguments: &[Slot]) -> Flow<Slot> {
        let [first, second] = self.lengths(arguments)?;
        let shorter = self.select(Test::new(Cond::Lt, first, second), first, second);
        let (index, is_prefix) = self.mismatch(arguments, shorter);
        self.with_arms(|parser, arms| {
            let longer_by = parser.binary(Binary::Sub, first, second);
            parser.yield_when(is_prefix, Probability::of(1, 3), parser.slot(longer_by), arms)?;
            let access = Access { alias: Alias::Unchecked, ..Access::element(JavaType::Byte) };
            let [first, second] = [0, 1].map(|at| {
                let byte = parser.load(access, &[arguments[at].value, index]);
                parser.binary_with(Binary::And, byte, 0xff)
            });
            let difference = parser.binary(Binary::Sub, first, second);
            Ok(parser.slot(difference))
        })
    }
}
