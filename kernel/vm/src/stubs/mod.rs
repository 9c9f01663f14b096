//! Generated code that joins Java to Rust, and the faults that lead into it.

mod call_stub;
mod code;
mod dispatch;
mod emit;
mod fault;
mod polls;
mod runtime_calls;
pub mod symbols;
mod throw;

pub use code::{Code, Memory};
pub use dispatch::Convention;
pub use emit::{Emit, Saving, thread_field};
pub use fault::{divert, expected_at, install_fault_handler};
pub use runtime_calls::RuntimeCall;

use crate::stress::zap;
use hotplate_code::{CodeAddr, RelocationKind};
use polls::SafepointBlob;

/// What is generated before the interpreter. A stub that is "thrown to" is jumped to with a return address on
/// the stack, and throws in the frame that it belongs to.
pub struct Stubs {
    /// The `ExceptionBlob`. Thrown to, with the exception pending in the thread.
    pub unwind: CodeAddr,
    /// The same for a stub that still has its frame, and so its saved registers.
    pub unwind_from_stub: CodeAddr,
    /// Thrown to, with the exception in `eax`.
    pub rethrow: CodeAddr,
    pub throw_stack_overflow: CodeAddr,
    pub throw_null_at_call: CodeAddr,
    /// Both entries of an abstract method.
    pub throw_abstract_method: CodeAddr,
    /// The `compiled_entry` of a method that has not found its right one yet.
    pub wrong_method: CodeAddr,
    /// By [`Convention`]. The entries of a method that has been redefined.
    pub forward_to_replacement: [CodeAddr; 2],
    pub call_stub: CodeAddr,
    pub call_stub_return: CodeAddr,
    pub loop_poll: SafepointBlob,
    pub return_poll: SafepointBlob,
    /// `push sub; push super; call`. Pops both, keeps every register, and sets ZF for a secondary supertype.
    pub subtype_check: CodeAddr,
    /// By [`Convention`]. Entered as the method would be, with the receiver in `esi` and the selector in `eax`.
    pub inline_cache_miss: [CodeAddr; 2],
    /// With `-XX:+ZapDeadLocals`, compiled and native methods return through these.
    pub zap_dead_java_locals: CodeAddr,
    pub zap_dead_native_locals: CodeAddr,
}

impl Stubs {
    pub fn generate(code: &Code) -> Self {
        let [rethrow, unwind, unwind_from_stub] = throw::exception_blob(code);
        let thrower = |name, call| throw::throw_stub(code, unwind, name, call);
        let throw_incompatible = thrower("throw incompatible class change", RuntimeCall::ThrowSelectionError);
        let (call_stub, call_stub_return) = call_stub::generate(code);
        Self {
            unwind,
            unwind_from_stub,
            rethrow,
            throw_stack_overflow: thrower("throw stack overflow", RuntimeCall::ThrowStackOverflow),
            throw_null_at_call: thrower("throw null at call", RuntimeCall::ThrowNullPointer),
            throw_abstract_method: thrower("throw abstract method", RuntimeCall::ThrowAbstractMethod),
            wrong_method: crate::compiled::adapters::wrong_method_stub(code),
            forward_to_replacement: Convention::ALL
                .map(|convention| dispatch::forward_to_replacement(code, convention)),
            call_stub,
            call_stub_return,
            loop_poll: polls::loop_blob(code),
            return_poll: polls::return_blob(code),
            zap_dead_java_locals: zap::stub(code, "zap dead Java locals", RuntimeCall::ZapDeadJavaLocals),
            zap_dead_native_locals: zap::stub(code, "zap dead native locals", RuntimeCall::ZapDeadNativeLocals),
            subtype_check: dispatch::subtype_check(code),
            inline_cache_miss: Convention::ALL
                .map(|convention| dispatch::inline_cache_miss(code, convention, throw_incompatible)),
        }
    }

    /// Where the fault handler sends a thread that stops at such an instruction, if it is a poll.
    pub fn safepoint_blob_for(&self, kind: RelocationKind) -> Option<CodeAddr> {
        match kind {
            RelocationKind::Poll => Some(self.loop_poll.after_fault),
            RelocationKind::PollReturn { .. } => Some(self.return_poll.after_fault),
            _ => None,
        }
    }
}
