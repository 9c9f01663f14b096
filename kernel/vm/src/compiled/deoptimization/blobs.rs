//! The `DeoptimizationBlob` and the `UncommonTrapBlob`.

use crate::{
    prelude::*,
    stack::CompiledFrame,
    stubs::{Emit, RuntimeCall, Saving},
};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr};
use hotplate_jit::Resume;

pub struct Blobs {
    /// Called by compiled code, like a slow path.
    pub uncommon_trap: CodeAddr,
    /// These two take the place of an invalidated frame's return address.
    plain: CodeAddr,
    reexecute: CodeAddr,
    /// The `ExceptionBlob` comes here with the frame captured, and `rsp` below the frames to be.
    pub(super) with_exception: CodeAddr,
    /// The outermost unpacked frame returns here, to what is left of the compiled one.
    pub(super) leave: CodeAddr,
}

impl Blobs {
    pub fn generate() -> Self {
        let code = &vm().code;
        let mut a = Assembler::new();
        a.comment("pending exception; the other entries go on here");
        let unpack = a.here();
        a.call_rust(code, RuntimeCall::UnpackFrames);
        a.resume_as_told();

        let [plain, reexecute] = [RuntimeCall::DeoptimizeAfterCall, RuntimeCall::DeoptimizeToReexecute].map(|call| {
            let entry = a.offset();
            a.comment("returned to; looks as if the frame had called it");
            a.push(mem(rbp, CompiledFrame::ORIGINAL_PC));
            capture(&mut a, call);
            a.jump(unpack);
            entry
        });

        let leave = a.offset();
        a.leave();
        a.ret();
        let start = code.install(BlobKind::Deoptimization, "DeoptimizationBlob", a);

        let mut a = Assembler::new();
        capture(&mut a, RuntimeCall::UncommonTrap);
        a.jump_to(start.get());
        Self {
            uncommon_trap: code.install(BlobKind::UncommonTrap, "UncommonTrapBlob", a),
            plain: start + plain,
            reexecute: start + reexecute,
            with_exception: start,
            leave: start + leave,
        }
    }

    pub fn lazy_entry(&self, resume: Resume) -> CodeAddr {
        match resume {
            Resume::AfterCall => self.plain,
            Resume::Reexecute => self.reexecute,
        }
    }

    pub fn is_lazy_entry(&self, pc: CodeAddr) -> bool {
        pc == self.plain || pc == self.reexecute
    }
}

/// Saves the registers for `call`, which also gets `rax`, and makes room for the frames that it has sized.
fn capture(a: &mut Assembler, call: RuntimeCall) {
    a.enter_stub(Saving::AllRegisters);
    a.mov(Q, rsi, rax);
    a.call_rust(&vm().code, call);
    a.jump_to_if(Cond::Ne, vm().stubs.unwind_from_stub.get());
    a.mov(Q, rsp, rax);
}
