//! Compiles the methods of `java.base`, and each of their loops for on-stack replacement. In a checked build the
//! verifier follows every pass, and the checker the register allocation.

use crate::mock::{self, Mock, Profile, sources};
use hotplate_jit::{Bailout, Features, Task, Vm, compile};
use std::panic::{AssertUnwindSafe, catch_unwind};

const EXPECTED: [Bailout; 3] = [
    Bailout("it is too long"),
    Bailout("its graph is too large"),
    Bailout("its operand stack is not empty at the loop"),
];

fn compile_library(profile: Profile, stride: usize) {
    let vm = Mock { profile, ..Mock::default() };
    let (mut compiled, mut failures) = (0, Vec::new());
    for name in sources::library_classes().iter().step_by(stride) {
        for (method, _) in vm.world.load(name).unwrap().methods().filter(|(_, method)| method.code.is_some()) {
            for osr in mock::loop_headers(&vm, method).into_iter().map(Some).chain([None]) {
                let mut task = Task { osr, ..mock::task(method) };
                if compiled % 4 == 0 {
                    task.features = Features::default();
                }
                let problem = match catch_unwind(AssertUnwindSafe(|| compile(&vm, task))) {
                    Ok(Ok(code)) => {
                        compiled += 1;
                        (!code.debug.sites.is_sorted_by(|a, b| a.offset < b.offset)).then_some("sites share an offset")
                    }
                    Ok(Err(bailout)) => (!EXPECTED.contains(&bailout)).then_some(bailout.0),
                    Err(_) => Some("panic"),
                };
                let method = vm.method(method).name.escape_ascii();
                failures
                    .extend(problem.map(|problem| format!("{}.{method} at {osr:?}: {problem}", name.escape_ascii())));
                assert!(failures.len() < 8, "{failures:#?}");
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
    assert!(compiled * stride > 30_000, "only {compiled} methods were compiled");
}

#[test]
fn a_sample_compiles_without_profiles() {
    compile_library(Profile::Absent, 7);
}

#[test]
fn a_sample_compiles_with_random_profiles() {
    compile_library(Profile::Random(1), 23);
}

#[test]
#[ignore = "takes minutes"]
fn all_of_it_compiles() {
    compile_library(Profile::Absent, 1);
    compile_library(Profile::Random(2), 1);
}
