//! Decoding and the flow analyses, on the cases that javac's output lacks.

use crate::assembler::*;
use hotplate_classfile::{Slot::*, *};

fn analyse(assembler: Assembler, bytes: &[u8]) -> (Code, ConstantPool, FrameTypes) {
    let descriptor = assembler.descriptor.as_bytes();
    let mut class = assembler.parse(bytes);
    let code = class.methods[0].code.take().unwrap();
    let types = FrameTypes::compute(&code, &class.pool, descriptor, true);
    (code, class.pool, types)
}

#[test]
fn operands_are_signed_and_wide_forms_fold() {
    let code = [BIPUSH, 0xff, IINC, 1, 0xfe, WIDE, IINC, 1, 0, 0x80, 0, GOTO, 0xff, 0xf7];
    let ops: Vec<_> = instructions(&code).map(|instruction| instruction.op).collect();
    assert_eq!(
        ops,
        [Op::Const(Literal::Int(-1)), Op::Increment(1, -2), Op::Increment(256, i16::MIN), Op::Goto(Bci(2))]
    );
}

#[test]
fn switches_are_aligned_and_list_their_cases() {
    let cases = |opcode, words: &[i32]| {
        let code: Vec<_> = [NOP, opcode, 0, 0].into_iter().chain(words.iter().flat_map(|w| w.to_be_bytes())).collect();
        let Instruction { op: Op::Switch(switch), length, .. } = try_decode(&code, Bci(1))? else { return None };
        assert_eq!((usize::from(length), switch.default), (code.len() - 1, Bci(0)));
        Some(switch.cases().collect::<Vec<_>>())
    };
    let (high, low) = (i32::MAX, i32::MAX - 1);
    assert_eq!(cases(TABLESWITCH, &[-1, low, high, 7, 9]), Some(vec![(low, Bci(8)), (high, Bci(10))]));
    assert_eq!(cases(LOOKUPSWITCH, &[-1, 2, -5, 7, 80, 9]), Some(vec![(-5, Bci(8)), (80, Bci(10))]));
    assert_eq!(cases(TABLESWITCH, &[-1, i32::MIN, high, 7]), None);
}

#[test]
fn a_store_into_half_of_a_long_destroys_it() {
    let (code, pool, types) = analyse(Assembler::new(49, "(J)V"), &[ICONST_0, ISTORE_0, RETURN, NOP]);
    let locals = |bci| types.at(&code, &pool, Bci(bci)).map(|slots| slots.locals);
    assert_eq!(locals(0).unwrap(), [Unusable, Value(Kind::Long), Unusable]);
    assert_eq!(locals(2).unwrap(), [Value(Kind::Int), Unusable, Unusable]);
    assert_eq!(locals(3), None);
}

#[test]
fn a_handler_sees_every_state_of_its_range() {
    let mut assembler = Assembler::new(49, "(II)V");
    assembler.handlers.push([0, 5, 6, 0]);
    let bytes = [ACONST_NULL, ASTORE_0, ICONST_0, ISTORE_0, NOP, RETURN, ILOAD_1, RETURN];
    let (code, pool, types) = analyse(assembler, &bytes);
    let slots = types.at(&code, &pool, Bci(6)).unwrap();
    assert_eq!((slots.locals, slots.stack), (vec![Unusable, Value(Kind::Int), Unusable], vec![Value(Kind::Reference)]));

    let liveness = Liveness::compute(&code, types.control_flow());
    assert_eq!([0, 4, 5, 6, 7].map(|bci| liveness.at(Bci(bci)).iter().count()), [1, 1, 0, 1, 0]);
}

#[test]
fn a_subroutine_keeps_each_callers_locals() {
    let (code, pool, types) = analyse(Assembler::new(49, "(I)V"), SHARED_SUBROUTINE);
    let local = |bci| types.at(&code, &pool, Bci(bci)).unwrap().locals[1];
    assert_eq!([5, 12, 17].map(local), [Value(Kind::Reference), Value(Kind::Int), Unusable]);

    // The return address is on the stack at first, and then in local 2.
    for (bci, slot) in [(15, 3), (17, 2)] {
        let called_from = |caller| types.in_frame(&code, &pool, Bci(bci), |at, to| (at, to) == (slot, Bci(caller)));
        assert_eq!(called_from(5).unwrap().locals[1], Value(Kind::Reference));
        assert_eq!(called_from(12).unwrap().locals[1], Value(Kind::Int));
    }
    assert!(Liveness::compute(&code, types.control_flow()).at(Bci(17)).iter().eq([1, 2]));
}
