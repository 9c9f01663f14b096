//! The format checks, and text.

use crate::assembler::*;
use crate::jdk::{MODULES, image};
use crate::world::World;
use hotplate_classfile::*;

fn message(bytes: &[u8]) -> String {
    ClassFile::parse(bytes).expect_err("the class is malformed").message("T")
}

fn message_after(change: impl FnOnce(&mut Assembler)) -> String {
    let mut assembler = Assembler::new(61, "()V");
    change(&mut assembler);
    message(&assembler.bytes(&[RETURN])).replace(" in class file T", "")
}

#[test]
fn common_mistakes_get_javas_messages() {
    let bytes = Assembler::new(61, "()V").bytes(&[RETURN]);
    for length in 0..bytes.len() {
        assert_eq!(message(&bytes[..length]), "Truncated class file");
    }
    assert_eq!(message(&[&bytes[..], &[0]].concat()), "Extra bytes at the end of class file T");
    assert_eq!(message(b"not a class"), "Incompatible magic value 1852797984 in class file T");

    let too_new = ClassFile::parse(&Assembler::new(65, "()V").bytes(&[RETURN])).unwrap_err();
    assert!(matches!(too_new, FormatError::UnsupportedVersion(_)));
    assert_eq!(
        too_new.message("T"),
        "T has been compiled by a more recent version of the Java Runtime (class file version 65.0), this version \
         of the Java Runtime only recognizes class file versions up to 61.0"
    );
}

#[test]
fn malformed_declarations_are_refused() {
    assert_eq!(message_after(|a| a.name = "a.b"), "Illegal method name \"a.b\"");
    assert_eq!(message_after(|a| a.descriptor = "(V)V"), "Illegal method signature \"(V)V\"");
    assert_eq!(message_after(|a| a.descriptor = "(JJ)V"), "Arguments can't fit into locals");
    assert_eq!(message_after(|a| a.access = Access::PUBLIC | Access::PRIVATE), "Method m has illegal modifiers 0x3");
    assert_eq!(message_after(|a| a.access = Access::NATIVE), "Code attribute in native or abstract methods");
    assert_eq!(message_after(|a| a.copies = 2), "Duplicate method name \"m\" with signature \"()V\"");
    assert_eq!(message_after(|a| a.handlers.push([0, 2, 0, 0])), "Illegal exception table range");
    assert_eq!(message_after(|a| _ = a.class("a//b")), "Illegal class name \"a//b\"");
    assert_eq!(message_after(|a| _ = a.entry(7, &[0, 1])), "Invalid constant pool index 1");
    assert_eq!(message_after(|a| _ = a.entry(2, &[])), "Unknown constant tag 2");
}

/// Whatever a changed byte does, nothing panics; and what verifies can be analysed.
#[test]
fn damaged_classes_are_refused_or_harmless() {
    let location = image().find(b"java.base", b"java/util/concurrent/ForkJoinWorkerThread.class").unwrap();
    let modern = &MODULES[location.range().unwrap()];
    let old = &Assembler::new(49, "(I)V").bytes(SHARED_SUBROUTINE)[..];
    let mut outcomes = [0; 3];
    for (original, masks) in [(modern, vec![1, 2, 4, 0x10, 0x80, 0xff]), (old, (1..=255).collect())] {
        for (position, mask) in (0..original.len()).flat_map(|position| masks.iter().map(move |m| (position, m))) {
            let mut bytes = original.to_vec();
            bytes[position] ^= mask;
            outcomes[match (ClassFile::parse_trusted(&bytes), ClassFile::parse(&bytes)) {
                (Ok(_), Ok(class)) => 1 + usize::from(verify_and_analyse(&class)),
                _ => 0,
            }] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

fn verify_and_analyse(class: &ClassFile) -> bool {
    let is_valid = World::new(class, &[]).verify().is_ok();
    for method in class.methods.iter().filter(|_| is_valid) {
        let Some(code) = &method.code else { continue };
        let is_static = method.access.contains(Access::STATIC);
        let types = FrameTypes::compute(code, &class.pool, class.pool.utf8(method.descriptor), is_static);
        assert!(types.at(code, &class.pool, Bci(0)).is_some());
    }
    is_valid
}

#[test]
fn modified_utf8_round_trips() {
    let utf8 = to_modified_utf8(0..=u16::MAX);
    assert!(is_modified_utf8(&utf8) && utf16_units(&utf8).eq(0..=u16::MAX));
    assert_eq!(to_modified_utf8("\0é😀".encode_utf16()), b"\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80");
    assert_eq!(to_string_lossy(b"\xed\xa0\xbd\xed\xb8\x80\xed\xa0\xbd\xff"), "😀\u{fffd}\u{fffd}");
    assert!(!is_modified_utf8(b"\0") && !is_modified_utf8("😀".as_bytes()));
}

#[test]
fn descriptors_split_into_parameters() {
    let descriptor = b"(J[[La)b;[DZ)[I";
    assert!(parameters(descriptor).eq([&b"J"[..], b"[[La)b;", b"[D", b"Z"]));
    assert_eq!((parameter_slots(descriptor), return_type(descriptor)), (5, &b"[I"[..]));
}
