//! Reads, analyses and verifies real classes.

use crate::jdk::{LIBRARY, MODULES, classes, image, jar_classes};
use crate::world::World;
use hotplate_classfile::*;

fn base_class(name: &str) -> ClassFile {
    let location = image().find(b"java.base", format!("{name}.class").as_bytes()).unwrap();
    ClassFile::parse_trusted(&MODULES[location.range().unwrap()]).unwrap()
}

#[test]
fn the_hash_finds_every_resource_and_nothing_else() {
    let image = image();
    for resource in image.resources().filter(|resource| !resource.module.is_empty()) {
        let mut path = resource.path();
        assert_eq!(image.find(resource.module, &path), Some(resource.location));
        assert_eq!(image.find(b"no.such.module", &path), None);
        path.push(b'?');
        assert_eq!(image.find(resource.module, &path), None);
    }
}

#[test]
fn a_package_leads_to_its_module() {
    let module = |package| image().package_module(&MODULES[image().find_package(package)?.range().unwrap()]);
    assert_eq!(module(b"java.util"), Some(&b"java.base"[..]));
    assert_eq!(module(b"java.util.logging"), Some(&b"java.logging"[..]));
    assert_eq!(module(b"org.nowhere"), None);
}

#[test]
fn an_unusable_image_is_reported() {
    let size = ImageHeader::parse(&MODULES[..ImageHeader::SIZE]).unwrap().index_size();
    assert!(Image::new(&MODULES[..size]).is_ok());
    assert_eq!(Image::new(&MODULES[..size - 1]).err(), Some(ImageError::Truncated));
    assert_eq!(Image::new(&MODULES[1..]).err(), Some(ImageError::BadMagic));
    assert_eq!(Location { offset: 0, size: 9, compressed_size: 5 }.range(), Err(ImageError::Compressed));
}

#[test]
fn every_class_parses_and_verifies() {
    for (name, class) in LIBRARY.iter() {
        assert_eq!(class.name(), name);
        assert_eq!(World::new(class, &[]).verify(), Ok(()));
    }
}

#[test]
fn rhino_verifies() {
    let classes = jar_classes("/usr/share/java/js.jar");
    assert!(classes.len() > 300);
    for class in &classes {
        assert_eq!(World::new(class, &classes).verify(), Ok(()));
    }
}

#[test]
fn java_base_verifies_by_inference_too() {
    for (_, bytes) in classes("java.base") {
        let mut class = ClassFile::parse(bytes).unwrap();
        class.version.major = 49;
        let is_too_new = |instruction: Instruction| match instruction.op {
            Op::Invoke(InvokeKind::Static | InvokeKind::Special, index) => class.pool.member(index).is_interface,
            _ => false,
        };
        class.methods.retain(|method| !method.code.iter().flat_map(Code::instructions).any(is_too_new));
        assert_eq!(World::new(&class, &[]).verify(), Ok(()));
    }
}

#[test]
fn attributes_are_read() {
    let string = base_class("java/lang/String");
    let pool = &string.pool;
    let is_stable = |name: &[u8]| {
        let field = string.fields.iter().find(|field| pool.utf8(field.name) == name).unwrap();
        field.extras.has_annotation(pool, b"Ljdk/internal/vm/annotation/Stable;")
    };
    assert!(is_stable(b"value") && !is_stable(b"hash"));
    assert_eq!(pool.utf8(string.attributes.source_file.unwrap()), b"String.java");
    assert!(!string.attributes.nest_members.is_empty());
    for code in string.methods.iter().filter_map(|method| method.code.as_ref()) {
        assert!(code.instructions().all(|instruction| code.line_number(instruction.bci).is_some()));
    }
    assert!(base_class("java/lang/constant/ConstantDesc").attributes.permitted_subclasses.is_some());
    assert_eq!(base_class("jdk/internal/misc/Signal$1").attributes.enclosing_method.iter().count(), 1);
}

#[test]
fn frame_types_and_liveness_agree_with_the_code() {
    let (mut methods, mut tight) = (0, 0);
    for (name, bytes) in classes("java.base") {
        let ClassFile { pool, methods: declared, .. } = ClassFile::parse_trusted(bytes).unwrap();
        for method in declared {
            let Some(code) = &method.code else { continue };
            let is_static = method.access.contains(Access::STATIC);
            let types = FrameTypes::compute(code, &pool, pool.utf8(method.descriptor), is_static);
            let liveness = Liveness::compute(code, types.control_flow());
            let mut depth = 0;
            for block in &types.control_flow().blocks {
                let mut slots = types.at(code, &pool, block.start).expect("javac leaves no dead code");
                for instruction @ Instruction { bci, op, .. } in block.instructions(code) {
                    if bci == block.last {
                        assert_eq!(types.at(code, &pool, bci).as_ref(), Some(&slots));
                    }
                    check_locals(&slots.locals, liveness.at(bci), op, || format!("{name} at {bci}"));
                    slots.execute(&pool, instruction);
                    depth = depth.max(slots.stack.len());
                }
            }
            assert!(depth <= code.max_stack.into(), "{name}");
            methods += 1;
            tight += usize::from(depth == code.max_stack.into());
        }
    }
    assert!(tight * 100 > methods * 99, "max_stack is reached in only {tight} of {methods} methods");
}

/// A load reads a live local of its kind, and every live local holds a value or half of one.
fn check_locals(locals: &[Slot], live: LiveLocals, op: Op, place: impl Fn() -> String) {
    if let Op::Load(kind, _) = op {
        assert_eq!(locals[op.local_slots().end - 1], Slot::Value(kind), "{}", place());
        assert!(op.local_slots().all(|local| live.contains(local)), "{}", place());
    }
    for local in live.iter().filter(|&local| locals[local] == Slot::Unusable) {
        assert_eq!(locals[local + 1].kind().map(Kind::slots), Some(2), "{}", place());
    }
}
