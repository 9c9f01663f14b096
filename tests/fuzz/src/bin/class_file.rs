//! Any bytes as a class file: parsed, verified, and compiled with the graph's verifier and the allocation's checker on.
#![no_main]

#[path = "../../../../kernel/jit/tests/compiler/mock/mod.rs"]
#[expect(dead_code, reason = "the compiler's tests use the rest")]
mod mock;

use hotplate_classfile::{ClassFile, FrameTypes, Hierarchy};
use hotplate_jit::{Features, Task, Vm, compile};
use mock::{Mock, Profile};

/// Before stack maps, so that changed code still has a chance with the verifier.
const OLD_VERSION: [u8; 4] = [0, 0, 0, 49];

struct Loader<'a>(&'a Mock);

impl<'a> Hierarchy<'a> for Loader<'_> {
    type Error = ();

    fn superclass(&mut self, class: &[u8]) -> Result<Option<&'a [u8]>, ()> {
        Ok(self.0.world.load(class).ok_or(())?.superclass.map(|parent| &parent.name[..]))
    }

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, ()> {
        Ok(self.0.world.load(class).ok_or(())?.is_interface())
    }

    fn is_protected_elsewhere(&mut self, _: &[u8], _: &[u8], _: &[u8]) -> Result<bool, ()> {
        Ok(false)
    }
}

fn check(bytes: &[u8]) -> Option<()> {
    let file = ClassFile::parse(bytes).ok()?;
    // The VM refuses these before it verifies: a class that could stand in for the library's, or is its own ancestor.
    if file.name().contains(&b'/') || file.super_name().is_none_or(|parent| parent == file.name()) {
        return None;
    }
    let profile = [Profile::Absent, Profile::Even, Profile::Random(bytes.len() as u64)][bytes.len() % 3];
    let vm = Mock { profile, ..Mock::default() };
    let name = file.name().to_vec();
    let class = vm.world.add(&name, file, false, None);
    class.file.verify(&mut Loader(&vm)).ok()?;
    for (method, _) in class.methods() {
        let info = vm.method(method);
        let Some(code) = info.code else { continue };
        // The collector reads interpreted frames by these.
        let types = FrameTypes::compute(code, info.pool, info.descriptor, info.access & 8 != 0);
        code.instructions().for_each(|instruction| drop(types.at(code, info.pool, instruction.bci)));
        // The interpreter asks only for a loop that it has reached.
        let loops = mock::loop_headers(&vm, method).into_iter().filter(|&bci| types.at(code, info.pool, bci).is_some());
        for osr in loops.map(Some).chain([None]) {
            let task = mock::task(method);
            let features = Features { avx2: true, is_emulated: bytes.len().is_multiple_of(2), ..task.features };
            drop(compile(&vm, Task { osr, features, ..task }));
        }
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if check(bytes).is_none() && bytes.len() > 8 {
        check(&[&bytes[..4], &OLD_VERSION, &bytes[8..]].concat());
    }
});
