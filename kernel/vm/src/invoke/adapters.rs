//! The `MethodHandlesAdapterBlob`: `invokeBasic` and the `linkTo*` methods, in both calling conventions.
//!
//! Each finds a method and jumps to it with the arguments where they are. `invokeBasic` takes it from its
//! receiver's lambda form. `linkTo*` take it from a `MemberName`: the last argument of an interpreted caller,
//! and in `ebx` from a compiled one.

use crate::{
    object::Offset,
    prelude::*,
    stubs::{Convention, Emit},
    vm::leak,
};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr, RelocationKind};
use hotplate_heap::CLASS_OFFSET;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    InvokeBasic,
    LinkToStatic,
    LinkToSpecial,
    LinkToVirtual,
    LinkToInterface,
}

/// By [`Convention`], then by [`Intrinsic`].
pub(super) type Entries = [[CodeAddr; 5]; 2];

impl Intrinsic {
    const ALL: [(Self, &[u8]); 5] = [
        (Self::InvokeBasic, b"invokeBasic"),
        (Self::LinkToStatic, b"linkToStatic"),
        (Self::LinkToSpecial, b"linkToSpecial"),
        (Self::LinkToVirtual, b"linkToVirtual"),
        (Self::LinkToInterface, b"linkToInterface"),
    ];

    /// For the declaration, or for one of its signatures.
    pub fn of(method: &Method) -> Option<Self> {
        let is_handle = method.is_native() && method.holder.name == b"java/lang/invoke/MethodHandle";
        Self::ALL.iter().find(|(_, name)| is_handle && *name == method.name).map(|&(intrinsic, _)| intrinsic)
    }

    /// A method for one signature of the declaration.
    pub fn method(self, t: &mut Thread, declared: MethodRef, descriptor: &[u8]) -> Result<MethodRef> {
        let offsets = Offsets::load(t)?;
        vm().linkage.adapters.call_once(|| generate(&offsets));
        let methods = &mut vm().linkage.intrinsics.lock()[self as usize];
        if let Some(method) = methods.get(descriptor) {
            return Ok(method);
        }
        let descriptor = &*descriptor.to_vec().leak();
        let method = leak(Method::new(declared.holder, declared.name, descriptor, declared.access - Access::VARARGS));
        method.interpreted_entry.set(adapter_entry(self, Convention::Interpreted));
        methods.insert(descriptor, method);
        Ok(method)
    }
}

/// For an intrinsic that some call has been linked to.
pub fn adapter_entry(intrinsic: Intrinsic, convention: Convention) -> CodeAddr {
    vm().linkage.adapters.get().expect("linking generates the blob")[convention as usize][intrinsic as usize]
}

struct Offsets {
    handle_form: i32,
    form_entry: i32,
    member_target: i32,
}

impl Offsets {
    fn load(t: &mut Thread) -> Result<Self> {
        let mut reference = |class, name| Ok(Offset::<Option<Obj>>::of(t.boot_class(class)?, name).get() as i32);
        Ok(Self {
            handle_form: reference("java/lang/invoke/MethodHandle", "form")?,
            form_entry: reference("java/lang/invoke/LambdaForm", "vmentry")?,
            member_target: Offset::<u32>::of(t.boot_class("java/lang/invoke/MemberName")?, "vmTarget").get() as i32,
        })
    }
}

fn generate(offsets: &Offsets) -> Entries {
    let mut a = Assembler::new();
    a.comment("a null receiver goes on here");
    a.jump_to(vm().stubs.throw_null_at_call.get());
    let entries = Convention::ALL.map(|convention| {
        Intrinsic::ALL.map(|(intrinsic, _)| {
            let entry = a.offset();
            adapter(&mut a, offsets, intrinsic, convention);
            entry
        })
    });
    let start = vm().code.install(BlobKind::MethodHandlesAdapter, "MethodHandlesAdapterBlob", a);
    entries.map(|entries| entries.map(|offset| start + offset))
}

fn adapter(a: &mut Assembler, offsets: &Offsets, intrinsic: Intrinsic, convention: Convention) {
    let (method, receiver, class) = (rbx, rsi, rax);
    let load_from_receiver = |a: &mut Assembler, to: Reg, offset: i32| {
        if convention == Convention::Interpreted {
            a.mov(D, rax, mem(method, Method::ARGUMENT_SLOTS));
            a.mov(D, receiver, indexed(rsp, rax, 8, 0));
        }
        a.relocation(RelocationKind::ImplicitCheck { continuation: 0 });
        a.mov(D, to, mem(receiver, offset));
    };
    if intrinsic == Intrinsic::InvokeBasic {
        load_from_receiver(a, rbx, offsets.handle_form);
        a.mov(D, rbx, mem(rbx, offsets.form_entry));
    } else if convention == Convention::Interpreted {
        a.pop(rax);
        a.pop(rbx);
        a.push(rax);
    }
    a.mov(D, method, mem(rbx, offsets.member_target));
    if !matches!(intrinsic, Intrinsic::InvokeBasic | Intrinsic::LinkToStatic) {
        load_from_receiver(a, class, CLASS_OFFSET as i32);
    }
    if matches!(intrinsic, Intrinsic::LinkToVirtual | Intrinsic::LinkToInterface) {
        dispatch(a, convention);
    }
    a.jump_indirect(convention.entry());
}

/// The method's own kind decides: a class can name an interface's method, and an interface one of `Object`'s.
fn dispatch(a: &mut Assembler, convention: Convention) {
    let (not_virtual, found) = (a.label(), a.label());
    a.mov(D, r10, mem(rbx, Method::VTABLE_OFFSET));
    a.test(D, r10, r10);
    a.jump_if(Cond::E, not_virtual);
    a.mov(D, rbx, indexed(rax, r10, 1, 0));
    a.jump(found);
    a.bind(not_virtual);
    a.mov(D, r11, mem(rbx, Method::SELECTOR));
    a.test(D, r11, r11);
    a.jump_if(Cond::E, found);
    a.look_up_interface(r11.into(), vm().stubs.inline_cache_miss[convention as usize]);
    a.bind(found);
}
