//! The bytecode verifier (JVMS 4.10).
//!
//! `structure` checks each instruction on its own. Then the types are followed through the code, with the rules in
//! `execute`: `stack_map` checks them against the frames that the class file declares, and `inference` works them
//! out for older files. The class must have passed [`ClassFile::parse`], and its superclasses must form no cycle.

mod execute;
mod frame;
mod inference;
mod stack_map;
mod structure;
mod subtyping;
mod types;

use crate::*;
use alloc::{format, string::String};
use frame::Frame;
use types::Type;

/// What the verifier asks about other classes. Each is named in internal form and is never an array; the VM loads
/// it with the loader of the class that is being verified, and does not link it.
pub trait Hierarchy<'a> {
    type Error;

    /// `java/lang/Object` for an interface, and None for `java/lang/Object`.
    fn superclass(&mut self, class: &[u8]) -> Result<Option<&'a [u8]>, Self::Error>;

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Self::Error>;

    /// Whether the member that a lookup from `class` finds is protected, and is declared in another run-time
    /// package than the class that is being verified. It is a method if the descriptor begins with `(`. False if
    /// there is no such member.
    fn is_protected_elsewhere(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> Result<bool, Self::Error>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerifyError<E> {
    /// The message of a `java.lang.VerifyError`: it names the class, the method, the bci and the cause.
    Rejected(String),
    /// The [`Hierarchy`] failed.
    Vm(E),
}

/// What the verifier needs of a class. A VM that has taken its [`ClassFile`] apart fills this in itself.
#[derive(Clone, Copy)]
pub struct Verifier<'a> {
    pub version: Version,
    pub pool: &'a ConstantPool,
    pub access: Access,
    /// As the constant pool has it, even for a hidden class.
    pub name: &'a [u8],
    pub super_name: Option<&'a [u8]>,
    /// The direct superinterfaces.
    pub interfaces: &'a [CpIndex],
}

impl ClassFile {
    /// Verifies every method.
    pub fn verify<'a, H: Hierarchy<'a>>(&'a self, hierarchy: &mut H) -> Result<(), VerifyError<H::Error>> {
        let Self { version, ref pool, access, ref interfaces, .. } = *self;
        let verifier = Verifier { version, pool, access, name: self.name(), super_name: self.super_name(), interfaces };
        self.methods.iter().try_for_each(|method| match &method.code {
            Some(code) => verifier.verify_method(
                hierarchy,
                method.access,
                pool.utf8(method.name),
                pool.utf8(method.descriptor),
                code,
            ),
            None => Ok(()),
        })
    }
}

impl<'a> Verifier<'a> {
    pub fn verify_method<H: Hierarchy<'a>>(
        &self,
        hierarchy: &mut H,
        access: Access,
        name: &'a [u8],
        descriptor: &'a [u8],
        code: &'a Code,
    ) -> Result<(), VerifyError<H::Error>> {
        let mut method = MethodVerifier { class: *self, hierarchy, access, name, descriptor, code, bci: Bci(0) };
        method.verify().map_err(|failure| match failure {
            Failure::Vm(error) => VerifyError::Vm(error),
            Failure::Invalid(cause) => {
                let [class, name, descriptor] = [self.name, name, descriptor].map(to_string_lossy);
                VerifyError::Rejected(format!("{cause} in {class}.{name}{descriptor} at bci {}", method.bci))
            }
        })
    }
}

/// A [`VerifyError`] that does not name its place yet.
enum Failure<E> {
    Invalid(String),
    Vm(E),
}

impl<E> From<String> for Failure<E> {
    fn from(cause: String) -> Self {
        Self::Invalid(cause)
    }
}

type Checked<'a, H, T = ()> = Result<T, Failure<<H as Hierarchy<'a>>::Error>>;

/// Rejects the method with the formatted cause.
macro_rules! reject {
    ($($cause:tt)+) => {
        return Err(alloc::format!($($cause)+).into())
    };
}

/// Rejects the method unless the condition holds.
macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {
        if !$condition {
            $crate::verify::reject!($($cause)+);
        }
    };
}
use {reject, require};

struct MethodVerifier<'a, 'h, H> {
    class: Verifier<'a>,
    hierarchy: &'h mut H,
    access: Access,
    name: &'a [u8],
    descriptor: &'a [u8],
    code: &'a Code,
    /// The place that an error names.
    bci: Bci,
}

impl<'a, H: Hierarchy<'a>> MethodVerifier<'a, '_, H> {
    fn verify(&mut self) -> Checked<'a, H> {
        let starts = self.check_structure()?;
        match self.class.version.major {
            ..50 => self.infer_types(),
            // Tools of that time did not all write stack maps, so JVMS allows this version a second try.
            50 => match self.check_against_stack_map(&starts) {
                Err(Failure::Invalid(_)) => self.infer_types(),
                result => result,
            },
            51.. => self.check_against_stack_map(&starts),
        }
    }

    fn this_type(&self) -> Type<'a> {
        Type::class(self.class.name)
    }

    fn entry_frame(&self) -> Frame<'a> {
        let mut frame = Frame::default();
        if !self.access.contains(Access::STATIC) {
            frame.is_this_uninitialized = self.name == b"<init>" && self.class.super_name.is_some();
            frame.locals.push(if frame.is_this_uninitialized { Type::UninitializedThis } else { self.this_type() });
        }
        frame.locals.extend(parameters(self.descriptor).flat_map(|parameter| Type::from_descriptor(parameter).slots()));
        frame
    }

    fn caught_type(&self, handler: &Handler) -> Type<'a> {
        handler.catch_type.map_or(Type::THROWABLE, |class| self.class_at(class))
    }

    fn class_at(&self, index: CpIndex) -> Type<'a> {
        Type::from_class_name(self.class.pool.class_name(index))
    }
}
