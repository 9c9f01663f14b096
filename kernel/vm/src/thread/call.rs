//! Calls from Rust into Java.

use super::STACK_BANG;
use crate::prelude::*;
use smallvec::SmallVec;

/// The call stub: (thread, method, argument slots, their count) -> the result's bits.
type CallStub = unsafe extern "sysv64" fn(*mut Thread, u32, *const u64, usize) -> u64;

impl Thread {
    /// What a stack bang does, for Rust code that may recurse as deep as a program likes.
    pub fn check_stack(&mut self) -> Result<()> {
        let here = 0u8;
        if (&raw const here as usize) < self.stack.start + STACK_BANG {
            Err(self.throw_stack_overflow())
        } else {
            Ok(())
        }
    }

    /// Runs exactly this method. The receiver is the first argument; the class is not initialized.
    pub fn call(&mut self, method: MethodRef, arguments: &[Value]) -> Result<Value> {
        self.check_stack()?;
        let mut slots = SmallVec::<u64, 16>::new();
        for &argument in arguments {
            if matches!(argument, Value::Long(_) | Value::Double(_)) {
                slots.push(0);
            }
            slots.push(argument.bits(self));
        }
        assert!(slots.len() == method.argument_slots as usize, "wrong arguments for {method}");
        // SAFETY: the stub has this signature, and the slots are the method's arguments.
        let bits = unsafe {
            let stub = core::mem::transmute::<usize, CallStub>(vm().stubs.call_stub.get() as usize);
            stub(self, method.address(), slots.as_ptr(), slots.len())
        };
        if self.pending_exception.oop().is_null() {
            Ok(Value::from_bits(self, method.result, bits))
        } else {
            Err(Thrown)
        }
    }

    /// Initializes a class of the boot loader, and calls a static method of it.
    pub fn call_static(&mut self, class: &str, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value> {
        let class = self.boot_class(class)?;
        class.initialize(self)?;
        self.call(class.library_method(name, descriptor), arguments)
    }

    /// Calls a library method as the receiver's class overrides it. `arguments` leaves out the receiver.
    pub fn call_virtual(&mut self, receiver: Obj, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value> {
        let class = receiver.class(self);
        let library_class = class.ancestors().find(|class| class.loader.is_boot()).expect("Object is a boot class");
        let declared = library_class.library_method(name, descriptor);
        let method = class.select(declared).map_err(|error| error.throw(self, class, declared))?;
        let arguments: SmallVec<Value, 8> = [receiver.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.call(method, &arguments)
    }
}
