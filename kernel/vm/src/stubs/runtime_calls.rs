//! The one table through which generated code reaches Rust.
//!
//! Each function takes the thread and two words (`rsi`, `rdx`). Its result comes back in `rax`, and `edx` says
//! whether it threw. A reference travels as bits, so a function makes a handle of it first, or returns it last.

use super::{dispatch, polls, throw};
use crate::{
    compiled::{adapters, deoptimization, linking, policy, stubs as compiled},
    exception,
    interpreter::runtime as interpreter,
    prelude::*,
    stress::zap,
};

#[repr(C)]
struct Outcome {
    value: u64,
    threw: u64,
}

macro_rules! runtime_calls {
    ($($name:ident => $function:expr,)*) => {
        #[derive(Clone, Copy)]
        pub enum RuntimeCall {
            $($name,)*
        }

        pub(super) fn table() -> Box<[usize]> {
            Box::new([$({
                extern "sysv64" fn entry(t: &mut Thread, first: u64, second: u64) -> Outcome {
                    let function: fn(&mut Thread, u64, u64) -> Result<u64> = $function;
                    let result = t.scope(|t| function(t, first, second));
                    t.report_allocations();
                    Outcome { threw: result.is_err().into(), value: result.unwrap_or(0) }
                }
                entry as *const () as usize
            },)*])
        }
    };
}

runtime_calls! {
    Unwind => exception::unwind,
    StopAtLoopPoll => polls::stop_in_loop,
    StopAtReturnPoll => polls::stop_at_return,
    InlineCacheMiss => dispatch::fill_interface_table,

    ThrowStackOverflow => |t, _, _| Err(t.throw_stack_overflow()),
    ThrowNullPointer => |t, _, _| Err(t.throw_null_pointer()),
    ThrowArithmetic => |t, _, _| Err(t.throw_division_by_zero()),
    ThrowIndexOutOfBounds => |t, index, length| Err(t.throw_index_out_of_bounds(index as i32, length as i32)),
    ThrowClassCast => throw::class_cast,
    ThrowArrayStore => throw::array_store,
    ThrowAbstractMethod => throw::abstract_method,
    ThrowSelectionError => throw::selection_error,

    Prepare => interpreter::prepare,
    Resolve => interpreter::resolve,
    Allocate => interpreter::allocate,
    Lock => interpreter::lock,
    Unlock => interpreter::unlock,
    UnlockAtReturn => interpreter::unlock_at_return,
    CallNative => interpreter::call_native,
    HotMethod => policy::hot_method,
    HotLoop => policy::hot_loop,

    WrongMethod => adapters::find_right_entry,
    LinkCall => linking::link,
    NewInstance => compiled::new_instance,
    NewArray => compiled::new_array,
    NewMultiArray => compiled::new_multi_array,
    MonitorEnter => compiled::monitor_enter,
    MonitorExit => compiled::monitor_exit,
    SlowArrayCopy => compiled::slow_array_copy,
    RegisterFinalizer => compiled::register_finalizer,
    Throw => compiled::throw,

    UncommonTrap => deoptimization::uncommon_trap,
    DeoptimizeAfterCall => deoptimization::after_call,
    DeoptimizeToReexecute => deoptimization::to_reexecute,
    UnpackFrames => deoptimization::unpack,

    ZapDeadJavaLocals => zap::dead_java_locals,
    ZapDeadNativeLocals => zap::dead_native_locals,
}
