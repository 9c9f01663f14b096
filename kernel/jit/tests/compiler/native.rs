//! Runs compiled code on this machine, and compares its results with those of the JDK's own VM.
//!
//! The few stubs that must work are here. Any other one ends the run, and is its outcome.

use crate::mock::world::{CLASSES, METHODS};
use crate::mock::{self, DISPLAY, DISPLAY_DEPTH, LAYOUT, Mock, Profile, STUBS, VTABLE, sources};
use hotplate_asm::prelude::*;
use hotplate_code::{CodeBuffer, RelocationKind};
use hotplate_jit::{ClassId, Features, MethodId, Stub, Task, TrapReason, Vm, compile};
use hotplate_platform::layout::{CARD_TABLE, JAVA_HEAP, PAGE, POLLING_PAGE};

const REGION: usize = 8 << 20;
const ENTRY: u32 = STUBS + 0x8000;
const SAVED_RSP: i32 = 64;
const KEPT_FOR_RUST: [Reg; 6] = [rbx, rbp, r12, r13, r14, r15];
/// Where a class lists all of its supertypes, up to a zero.
const SUPERTYPES: i32 = 512;

fn map(address: usize, size: usize) {
    let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: the mapping replaces nothing.
    assert_eq!(unsafe { libc::mmap(address as _, size, protection, flags, -1, 0) } as usize, address);
}

fn write(address: u32, bytes: &[u8]) {
    // SAFETY: all addresses lie in the regions that the test has mapped, which Rust holds no reference to.
    unsafe { std::ptr::copy(bytes.as_ptr(), address as usize as *mut u8, bytes.len()) }
}

fn install(address: u32, buffer: &CodeBuffer) {
    write(address, &buffer.code);
    for relocation in &buffer.relocations {
        let field = address + relocation.offset;
        match relocation.kind {
            RelocationKind::Relative { target } => write(field, &target.get().wrapping_sub(field + 4).to_le_bytes()),
            RelocationKind::Internal { target } => write(field, &(address + target).to_le_bytes()),
            _ => {}
        }
    }
}

/// `extern "C" fn(thread, first, second, code) -> (result, 0 or the stub's number plus one)`
fn entry() -> CodeBuffer {
    let mut asm = Assembler::new();
    KEPT_FOR_RUST.into_iter().for_each(|register| asm.push(register));
    asm.mov(Q, r15, rdi);
    asm.mov(Q, mem(r15, SAVED_RSP), rsp);
    asm.call_indirect(rcx);
    leave(&mut asm, 0);
    asm.finish()
}

fn leave(asm: &mut Assembler, outcome: i32) {
    asm.mov(D, rdx, outcome);
    asm.mov(Q, rsp, mem(r15, SAVED_RSP));
    KEPT_FOR_RUST.into_iter().rev().for_each(|register| asm.pop(register));
    asm.ret();
}

fn stub(stub: Stub, number: i32) -> CodeBuffer {
    let mut asm = Assembler::new();
    match stub {
        Stub::SubtypeCheck => {
            let done = asm.label();
            [rax, rcx].into_iter().for_each(|register| asm.push(register));
            asm.mov(D, rax, mem(rsp, 32));
            let again = asm.here();
            asm.mov(D, rcx, mem(rax, SUPERTYPES));
            asm.add(D, rax, 4);
            asm.cmp(D, rcx, mem(rsp, 24));
            asm.jump_if(Cond::E, done);
            asm.cmp(D, rcx, 1);
            asm.jump_if(Cond::A, again);
            asm.bind(done);
            [rcx, rax].into_iter().for_each(|register| asm.pop(register));
            asm.ret_pop(16);
        }
        Stub::CopyBytes => {
            const REP_MOVSB: [u8; 2] = [0xf3, 0xa4];
            asm.mov(Q, rdi, rdx);
            asm.data(&REP_MOVSB);
            asm.ret();
        }
        _ => leave(&mut asm, number + 1),
    }
    asm.finish()
}

/// Compiles the programs and what they call, and lays out classes and stubs.
fn load(vm: &Mock, features: Features) -> impl Fn(MethodId) -> u64 {
    let classes = ["", "$Sized", "$Shape", "$Square", "$Line", "$Cube"].map(|inner| format!("Programs{inner}"));
    let classes = classes.map(|name| vm.world.load(name.as_bytes()).unwrap());
    let library = ["Long", "Integer", "Math", "StrictMath", "Double", "Object"].map(|name| format!("java/lang/{name}"));
    let library = library.map(|name| vm.world.load(name.as_bytes()).unwrap());
    let mut next = ENTRY + PAGE as u32;
    for (method, _) in
        classes.iter().chain(&library).flat_map(|class| class.methods()).filter(|(_, m)| m.code.is_some())
    {
        let compiled = compile(vm, Task { features, ..mock::task(method) }).unwrap();
        install(next, &compiled.buffer);
        write(method.0, &u64::from(next).to_le_bytes());
        next += compiled.buffer.code_size();
    }
    install(ENTRY, &entry());
    for (number, &kind) in vm.stubs.clone().into_inner().iter().enumerate() {
        install(vm.stub(kind).get(), &stub(kind, number as i32));
    }
    let all = vm.world.classes.borrow().clone();
    for class in all.iter().filter(|class| !class.is_boot || class.element.is_some()) {
        let set = |offset: i32, word: u32| write(class.id.0 + offset as u32, &word.to_le_bytes());
        write(class.id.0, &[0; mock::world::CLASS_SIZE as usize]);
        set(DISPLAY + 4 * DISPLAY_DEPTH, 1);
        set(LAYOUT.class_check_offset, vm.class(class.id).check_offset as u32);
        set(LAYOUT.class_element, class.element.and_then(|(_, element)| element).map_or(0, |element| element.id.0));
        for (index, sup) in all.iter().filter(|sup| class.is_subtype_of(sup)).enumerate() {
            set(SUPERTYPES + 4 * index as i32, sup.id.0);
            set(vm.class(sup.id).check_offset, sup.id.0);
        }
        for (index, &declared) in vm.selectors.borrow().iter().enumerate() {
            set(VTABLE + 4 * index as i32, vm.select(class.id, declared).map_or(0, |method| method.0));
        }
    }
    // SAFETY: the entry of each method of the programs has just been written.
    |method| unsafe { *(method.0 as usize as *const u64) }
}

fn run(vm: &Mock, code: u64, first: i64, second: i64) -> Result<i64, Stub> {
    #[repr(C)]
    struct Outcome(i64, usize);
    const HEAP_SIZE: usize = 1 << 15;
    write(JAVA_HEAP.start as u32, &[0xab; HEAP_SIZE]);
    let mut thread = [0; 9];
    thread[..3].copy_from_slice(&[JAVA_HEAP.start, JAVA_HEAP.start + HEAP_SIZE, 1 << 10 | 1]);
    // SAFETY: the entry has this signature, and the code touches only the thread and the mapped regions.
    let Outcome(result, stub) = unsafe {
        let entry: extern "C" fn(*mut usize, i64, i64, u64) -> Outcome = std::mem::transmute(ENTRY as usize);
        entry(thread.as_mut_ptr(), first, second, code)
    };
    if stub == 0 { Ok(result) } else { Err(vm.stubs.borrow()[stub - 1]) }
}

fn compare(oracle: &str, vm: &Mock, features: Features) {
    let entry_of = load(vm, features);
    let speculates = vm.trapped.len() < 2;
    for line in oracle.lines() {
        let [name, first, second, result] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let expected = result.parse().map_err(|_| match result {
            _ if speculates => Stub::UncommonTrap,
            "ArithmeticException" => Stub::ThrowArithmetic,
            "NullPointerException" => Stub::ThrowNullPointer,
            "ClassCastException" => Stub::ThrowClassCast,
            "ArrayStoreException" => Stub::ThrowArrayStore,
            "ArrayIndexOutOfBoundsException" => Stub::ThrowIndexOutOfBounds,
            other => panic!("no stub throws {other}"),
        });
        // Without the instruction, the library's own code needs a real VM.
        if name == "fused" && !features.fma {
            continue;
        }
        // An implicit check would fault, and this process has no handler for that.
        if !(speculates && matches!(result, "ArithmeticException" | "NullPointerException")) {
            let actual = run(vm, entry_of(vm.named("Programs", name)), first.parse().unwrap(), second.parse().unwrap());
            assert_eq!(actual, expected, "{line}");
        }
    }
}

/// One test, since the addresses are the process's.
#[test]
fn results_agree_with_java() {
    for start in [STUBS as usize, CLASSES as usize, METHODS as usize, CARD_TABLE.start, JAVA_HEAP.start] {
        map(start, REGION);
    }
    map(POLLING_PAGE, PAGE);
    let oracle = sources::run_on_java("Programs");
    assert!(oracle.lines().count() > 10_000);
    let host = Features {
        sse4_2: is_x86_feature_detected!("sse4.2"),
        popcnt: is_x86_feature_detected!("popcnt"),
        lzcnt: is_x86_feature_detected!("lzcnt"),
        bmi: is_x86_feature_detected!("bmi2"),
        fma: is_x86_feature_detected!("fma"),
        ..Features::default()
    };
    use TrapReason::*;
    let all_checks =
        vec![NullCheck, RangeCheck, DivideByZero, TypeCheck, TypeProfile, LoopPredicate, LoopRange, Intrinsic];
    for profile in [Profile::Absent, Profile::Even] {
        for trapped in [vec![TypeProfile], all_checks.clone()] {
            for features in [host, Features { sse4_2: true, ..Features::default() }] {
                let mut vm = Mock { profile, trapped: trapped.clone(), ..Mock::default() };
                let class = |name: &str| -> ClassId { vm.world.load(name.as_bytes()).unwrap().id };
                vm.seen = if profile == Profile::Even && trapped.len() > 1 {
                    vec![class("Programs$Square"), class("Programs$Line")]
                } else {
                    Vec::new()
                };
                compare(&oracle, &vm, features);
            }
        }
    }
}
