//! `-XX:+VerifyCodeMemory`: the code heap, the two queues, the sizes of running frames, and the page permissions.

use crate::{
    compiled::inline_cache_stubs,
    prelude::*,
    stack::{FrameKind, Link},
};
use hotplate_code::Corruption;
use hotplate_platform::layout::CODE;
use hotplate_protocol::PlantedFault;

pub fn verify(t: &mut Thread) {
    let require = |outcome: core::result::Result<(), Corruption>| outcome.unwrap_or_else(|fault| panic!("{fault}"));
    // A safepoint begins by emptying this one.
    inline_cache_stubs().inspect(|queue| require(queue.verify()));
    t.at_safepoint("VerifyCodeMemory", |_, stopped| {
        require(vm().code.cache.verify());
        require(vm().interpreter.codelets().verify());
        stopped.threads().for_each(verify_frame_sizes);
        if vm().config.flags.planted_fault == PlantedFault::OpenWindow {
            // SAFETY: nothing is written, and the world is stopped.
            unsafe { platform().write_code(CODE.start..CODE.start + 1, &mut |_| verify_aliases()) };
        }
        verify_aliases();
        verify_permissions();
    });
    log!(CodeCache, "verified the code heap, the queues, the frames and the page permissions");
}

/// A compiled frame ends just where its callee's link does.
fn verify_frame_sizes(thread: &Thread) {
    for frame in thread.frames() {
        if let FrameKind::Compiled(compiled) = frame.kind() {
            let (real, recorded) = (frame.callee.link() as usize + size_of::<Link>(), compiled.stack_pointer());
            let [real, recorded] = [real, recorded].map(|end| frame.fp() - end);
            assert!(
                real == recorded,
                "a frame of {} has {real} bytes, and its blob says {recorded}",
                compiled.code.unit()
            );
        }
    }
}

fn verify_aliases() {
    assert!(!platform().has_writable_alias_of_code(), "code has a writable alias outside a write window");
}

fn verify_permissions() {
    for page in platform().mappings() {
        let is_code = CODE.contains(&page.range.start);
        assert!(!(page.writable && (page.executable || is_code)), "{:#x?} is code, and writable", page.range);
    }
}
