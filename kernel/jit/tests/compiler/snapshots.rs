//! The optimized graphs of `java/Cases.java`. Each test shows where an optimization fires, and where it must not.

use crate::mock::{self, Mock, Profile};
use hotplate_jit::{Assumption, Features, Task, TrapReason, compile, optimized_graph};
use insta::assert_snapshot;

fn vm(profile: Profile, trapped: &[TrapReason]) -> Mock {
    let vm = Mock { profile, trapped: trapped.to_vec(), ..Mock::default() };
    for class in ["Cases$Bird", "Cases$Dog"] {
        vm.world.load(class.as_bytes()).unwrap();
    }
    vm
}

fn graphs(vm: &Mock, methods: &[&str]) -> String {
    let graph = |name| optimized_graph(vm, mock::task(vm.named("Cases", name))).unwrap();
    methods.iter().map(|name| format!("# {name}\n{}", graph(name))).collect()
}

macro_rules! snapshots {
    ($($test:ident: $($profile:ident $trapped:tt $methods:tt),+;)*) => {$(
        #[test]
        fn $test() {
            assert_snapshot!([$(graphs(&vm(Profile::$profile, &$trapped), &$methods)),+].join("\n"));
        }
    )*};
}

snapshots! {
    folding: Even [] ["folds", "keepsFloats"];
    load_elimination: Even [] ["forwardsLoads", "keepsLoads"];
    dead_stores: Even [] ["overwrites", "mayBeSeen"];
    type_checks: Even [] ["dropsChecks", "keepsChecks"];
    hoisting: Even [] ["hoists", "staysInLoop"], Even [TrapReason::LoopPredicate] ["hoists"];
    hoisted_division: Even [] ["dividesOnce"], Even [TrapReason::LoopPredicate] ["dividesOnce"];
    range_checks: Even [] ["counted", "predicated", "scaled", "notCounted"], Even [TrapReason::LoopRange] ["predicated"];
    unrolling: Absent [] ["unrolled"], FallThrough [TrapReason::Unreached] ["retreats", "storesThenLeaves"],
        Even [] ["unrolled", "flattened", "onlyShort"];
    division: Even [] ["byConstant", "byVariable"], Even [TrapReason::DivideByZero] ["byVariable"];
    selects: Even [] ["selects", "selectsField", "keepsBranch"];
    jump_threading: Even [] ["threads", "threadsTwice", "compares", "keepsPhi"];
    zeroing: Even [] ["clones", "zeroes"];
    card_marks: Even [] ["fresh", "stale", "swaps"];
    pruning: FallThrough [] ["branches"], FallThrough [TrapReason::Unreached] ["branches"];
    class_hierarchy: Even [] ["eyes", "legs", "wings", "age", "callsLocked"];
    constant_fields: Even [] ["captured", "escaped"];
    scalar_replacement: Even [] ["replaced", "merged"];
    late_allocation: Even [] ["waits", "leaks"];
    boxes: Even [] ["unboxed", "sameBox"];
    merged_locks: Even [] ["locksTwice", "trapsBetweenLocks"];
    reflection: Even [] ["knowsCaller", "asksForCaller", "modifiers"], Even [TrapReason::Intrinsic] ["modifiers"];
    referents: Even [] ["awaits"];
    handlers: Even [] ["catches", "catchesOwn"], FallThrough [] ["catches"];
}

#[test]
fn type_profiles() {
    let with = |trapped: &[TrapReason]| {
        let mut vm = vm(Profile::Even, trapped);
        vm.seen = ["Cases$Bird", "Cases$Dog"].map(|name| vm.world.load(name.as_bytes()).unwrap().id).into();
        graphs(&vm, &["legs"])
    };
    assert_snapshot!([with(&[]), with(&[TrapReason::TypeProfile])].join("\n"));
}

#[test]
fn on_stack_replacement() {
    let vm = vm(Profile::Even, &[]);
    let method = vm.named("Cases", "counted");
    let task = Task { osr: mock::loop_headers(&vm, method).pop(), ..mock::task(method) };
    assert_snapshot!(optimized_graph(&vm, task).unwrap());
}

#[test]
fn only_devirtualizing_by_hierarchy_makes_an_assumption() {
    let vm = vm(Profile::Even, &[]);
    let assumptions = |name| compile(&vm, mock::task(vm.named("Cases", name))).unwrap().assumptions;
    let (context, eyes) = (vm.world.load(b"Cases$Animal").unwrap().id, vm.named("Cases$Animal", "eyes"));
    assert_eq!(assumptions("eyes"), [Assumption::UniqueMethod { context, declared: eyes, target: eyes }]);
    assert_eq!(assumptions("legs"), []);
}

#[test]
fn vectors() {
    let vm = vm(Profile::Absent, &[]);
    let graph = |name, is_emulated| {
        let task = mock::task(vm.named("Cases", name));
        optimized_graph(&vm, Task { features: Features { avx2: true, is_emulated, ..task.features }, ..task }).unwrap()
    };
    assert_snapshot!(graph("axpy", false));
    assert!(![graph("axpy", true), graph("dot", false)].concat().contains("VectorLoop"));
}
