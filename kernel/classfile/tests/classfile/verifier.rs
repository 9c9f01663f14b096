//! Small methods that the verifier has to accept or reject.

use crate::assembler::*;
use crate::world::{Missing, World};
use hotplate_classfile::{Access, VerifyError};

/// Versions that are verified by inference and by stack map.
const BOTH: [u16; 2] = [49, 61];

fn verify(assembler: Assembler, code: &[u8]) -> Result<(), VerifyError<Missing>> {
    World::new(&assembler.parse(code), &[]).verify()
}

#[track_caller]
fn accepts(assembler: Assembler, code: &[u8]) {
    assert_eq!(verify(assembler, code), Ok(()));
}

#[track_caller]
fn rejects(assembler: Assembler, code: &[u8], cause: &str) {
    let result = verify(assembler, code);
    assert!(matches!(&result, Err(VerifyError::Rejected(message)) if message.contains(cause)), "{cause}: {result:?}");
}

fn constructor(major: u16) -> Assembler {
    let mut assembler = Assembler::new(major, "()V");
    (assembler.name, assembler.access) = ("<init>", Access::PUBLIC);
    assembler
}

#[test]
fn the_message_names_the_place() {
    let message = "Bad type on operand stack: expected int, found float in T.m()I at bci 2";
    let result = verify(Assembler::new(61, "()I"), &[ICONST_0, FCONST_0, IADD, IRETURN]);
    assert_eq!(result, Err(VerifyError::Rejected(message.into())));
}

#[test]
fn bad_straight_code_is_rejected() {
    let cases: &[(_, &[u8], _)] = &[
        ("()V", &[203], "Bad instruction"),
        ("()V", &[RETURN, BIPUSH], "Bad instruction"),
        ("()V", &[GOTO, 0, 1], "Illegal target"),
        ("()V", &[GOTO, 0xff, 0xff], "Illegal target"),
        ("()V", &[RETURN, IINC, 3, 1], "Illegal local variable"),
        ("()V", &[LDC, 1, RETURN], "Invalid constant"),
        ("()V", &[INVOKESTATIC, 0, 1, RETURN], "Illegal type at constant pool entry 1"),
        ("()V", &[NOP], "falls off the end"),
        ("()V", &[POP, RETURN], "underflow"),
        ("()V", &[LCONST_0, LCONST_0, ICONST_0, RETURN], "overflow"),
        ("()V", &[LCONST_0, POP, RETURN], "splits a long"),
        ("()V", &[LCONST_0, ICONST_0, SWAP, RETURN], "splits a long"),
        ("()V", &[LCONST_0, ICONST_0, DUP_X1, RETURN], "splits a long"),
        ("()V", &[LCONST_0, ICONST_0, POP2, RETURN], "splits a long"),
        ("()V", &[ILOAD_0, RETURN], "found nothing usable"),
        ("()V", &[LCONST_0, LSTORE_0, ICONST_0, ISTORE_1, LLOAD_0, RETURN], "expected long"),
        ("(I)V", &[ALOAD_0, RETURN], "expected reference, found int"),
        ("(I)V", &[ILOAD_0, ASTORE_0, RETURN], "expected a reference"),
        ("(I)V", &[ILOAD_0, IRETURN], "return type"),
        ("([B)V", &[ALOAD_0, ICONST_0, IALOAD, RETURN], "expected int[], found byte[]"),
        ("([I)V", &[ALOAD_0, ICONST_0, AALOAD, RETURN], "found int[]"),
        ("([C)V", &[ALOAD_0, ICONST_0, BALOAD, RETURN], "found char[]"),
        ("(LT;)V", &[ALOAD_0, ARRAYLENGTH, RETURN], "expected an array"),
        ("(LT;)V", &[ALOAD_0, ATHROW], "expected java/lang/Throwable, found T"),
    ];
    for (major, &(descriptor, code, cause)) in BOTH.into_iter().flat_map(|major| cases.iter().map(move |c| (major, c)))
    {
        rejects(Assembler::new(major, descriptor), code, cause);
    }
}

#[test]
fn references_are_assigned_by_javas_rules() {
    let returned = |descriptor| verify(Assembler::new(61, descriptor), &[ALOAD_0, ARETURN]);
    for (descriptor, fits) in [
        ("(Ljava/lang/Integer;)Ljava/lang/Number;", true),
        ("(Ljava/lang/Number;)Ljava/lang/Integer;", false),
        ("(LT;)Ljava/lang/Runnable;", true),
        ("([I)Ljava/lang/Runnable;", false),
        ("([I)Ljava/lang/Cloneable;", true),
        ("([I)[Ljava/lang/Object;", false),
        ("([[I)[Ljava/lang/Object;", true),
        ("([Z)[B", false),
        ("([Ljava/lang/Integer;)[Ljava/lang/Number;", true),
        ("(Ljava/lang/Object;)[Ljava/lang/Object;", false),
        ("(LUnknown;)Ljava/lang/Object;", true),
    ] {
        assert_eq!(returned(descriptor).is_ok(), fits, "{descriptor}");
    }
    assert_eq!(returned("(LT;)LUnknown;"), Err(VerifyError::Vm(Missing("Unknown".into()))));
}

#[test]
fn objects_are_initialized_once_by_their_own_constructor() {
    for major in BOTH {
        let make = |class, code: fn(u8, u8) -> Vec<u8>| {
            let mut a = Assembler::new(major, "()Ljava/lang/Object;");
            let code = code(a.class(class), a.method(OBJECT, "<init>", "()V"));
            (a, code)
        };
        let once = |class, init| vec![NEW, 0, class, DUP, INVOKESPECIAL, 0, init, ARETURN];
        let (a, code) = make(OBJECT, once);
        accepts(a, &code);
        let (a, code) = make("T", once);
        rejects(a, &code, "cannot initialize");
        let (a, code) = make(OBJECT, |class, _| vec![NEW, 0, class, ARETURN]);
        rejects(a, &code, "found the uninitialized object");
        let (a, code) = make(OBJECT, |c, i| vec![NEW, 0, c, DUP, INVOKESPECIAL, 0, i, INVOKESPECIAL, 0, i, RETURN]);
        rejects(a, &code, "expected an uninitialized object");

        rejects(constructor(major), &[RETURN], "must call super()");
        let mut a = constructor(major);
        let init = a.method("java/lang/String", "<init>", "()V");
        rejects(a, &[ALOAD_0, INVOKESPECIAL, 0, init, RETURN], "cannot initialize this");
    }
}

#[test]
fn a_constructor_cannot_survive_a_failed_super_call() {
    for (major, cause) in [(49, "must call super()"), (61, "loses the uninitialized this")] {
        let mut a = constructor(major);
        let (init, throwable) = (a.method(OBJECT, "<init>", "()V"), a.class("java/lang/Throwable"));
        a.handlers.push([0, 4, 5, 0]);
        a.stack_map = vec![0, 1, 255, 0, 5, 0, 0, 0, 1, 7, 0, throwable];
        rejects(a, &[ALOAD_0, INVOKESPECIAL, 0, init, RETURN, RETURN], cause);
    }
}

#[test]
fn protected_and_special_calls_need_the_right_receiver() {
    let call = |descriptor, opcode, class| {
        let mut a = Assembler::new(61, descriptor);
        let clone = a.method(class, "clone", "()Ljava/lang/Object;");
        verify(a, &[ALOAD_0, opcode, 0, clone, RETURN]).is_ok()
    };
    assert!(call("(LT;)V", INVOKEVIRTUAL, OBJECT) && call("([I)V", INVOKEVIRTUAL, OBJECT));
    assert!(!call("(Ljava/lang/String;)V", INVOKEVIRTUAL, OBJECT));
    assert!(call("(LT;)V", INVOKESPECIAL, OBJECT));
    assert!(!call("(Ljava/lang/String;)V", INVOKESPECIAL, OBJECT));
    assert!(!call("(LT;)V", INVOKESPECIAL, "java/lang/String"));
}

#[test]
fn branches_have_to_fit_the_stack_map() {
    let code = &[ILOAD_0, IFEQ, 0, 3, RETURN];
    let with = |major, map: &[u8]| {
        let mut a = Assembler::new(major, "(I)V");
        a.stack_map = map.into();
        a
    };
    accepts(with(61, &[0, 1, 4]), code);
    accepts(with(50, &[]), code);
    rejects(with(61, &[]), code, "Expecting a stack map frame at branch target 4");
    rejects(with(61, &[0, 1, 2]), code, "not at an instruction");
    rejects(with(61, &[0, 1, 64 + 4, 1]), code, "has 1 stack slots, not 0");
    rejects(with(61, &[0, 1, 252, 0, 4, 2]), code, "has float in local 1");
    rejects(with(61, &[0, 1, 249, 0, 4]), code, "removes more locals");
    rejects(with(61, &[0, 2, 4]), code, "Truncated");
    rejects(with(61, &[]), &[RETURN, RETURN], "Expecting a stack map frame");
}

#[test]
fn inference_joins_paths() {
    let either = &[ICONST_0, IFEQ, 0, 7, ALOAD_0, GOTO, 0, 4, ALOAD_1, ARETURN];
    accepts(Assembler::new(49, "(Ljava/lang/Integer;Ljava/lang/Long;)Ljava/lang/Number;"), either);
    accepts(Assembler::new(49, "([[I[[J)[Ljava/lang/Object;"), either);
    rejects(
        Assembler::new(49, "(Ljava/lang/Integer;Ljava/lang/Long;)Ljava/lang/Long;"),
        either,
        "found java/lang/Number",
    );
    rejects(Assembler::new(49, "()V"), &[ICONST_0, GOTO, 0xff, 0xff], "Paths meet with 0 and 1 slots");
    rejects(Assembler::new(49, "()V"), &[ICONST_0, POP, FCONST_0, GOTO, 0xff, 0xfe], "int and float");
}

#[test]
fn handlers_catch_throwables() {
    let mut a = Assembler::new(49, "()V");
    let string = a.class("java/lang/String");
    a.handlers.push([0, 1, 1, string.into()]);
    rejects(a, &[RETURN, RETURN], "not a subclass of Throwable");
}

#[test]
fn subroutines_are_verified_for_each_caller() {
    let old = || Assembler::new(49, "(I)V");
    accepts(old(), SHARED_SUBROUTINE);
    accepts(Assembler::new(50, "(I)V"), SHARED_SUBROUTINE);
    rejects(Assembler::new(51, "(I)V"), SHARED_SUBROUTINE, "not allowed");
    rejects(old(), &[RET, 0], "expected a return address, found int");
    rejects(old(), &[JSR, 0, 4, RETURN, ASTORE_1, ALOAD_1, RETURN], "found a return address");
    rejects(old(), &[JSR, 0, 5, RET, 1, ASTORE_1, RET, 1], "expected a return address");
    rejects(old(), &[JSR, 0, 5, ILOAD_0, RETURN, ASTORE_0, RET, 0], "expected int");
    rejects(old(), &[GOTO, 0, 6, ASTORE_1, RET, 1, JSR, 0xff, 0xfd], "falls off the end");
}
