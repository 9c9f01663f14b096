//! Finding the field or method that a name means, and checking its use (JVMS 5.4.3).
//!
//! Nothing here loads a class or throws, so the compiler can ask too.

use super::{Dispatch, method::quoted};
use crate::{object::RootCell, prelude::*};
use hotplate_classfile::InvokeKind;

type Linked<T> = core::result::Result<T, LinkError>;

/// An error that is not thrown yet.
pub struct LinkError {
    class: &'static str,
    message: String,
}

impl LinkError {
    pub fn new(class: &'static str, message: String) -> Self {
        Self { class, message }
    }

    pub fn throw(self, t: &mut Thread) -> Thrown {
        t.throw(self.class, self.message)
    }
}

fn incompatible<T>(message: String) -> Linked<T> {
    Err(LinkError::new(throws::INCOMPATIBLE_CLASS_CHANGE, message))
}

fn inaccessible<T>(accessor: ClassRef, access: Access, what: &str, member: String) -> Linked<T> {
    let modifiers = [(Access::PROTECTED, "protected "), (Access::PRIVATE, "private ")];
    let modifier = modifiers.iter().find(|(flag, _)| access.contains(*flag)).map_or("", |(_, word)| word);
    let message = format!("class {accessor} tried to access {modifier}{what} {member}");
    Err(LinkError::new(throws::ILLEGAL_ACCESS_ERROR, message))
}

/// What an invoke bytecode calls.
#[derive(Clone, Copy)]
pub struct CallTarget {
    pub method: MethodRef,
    pub dispatch: Dispatch,
    /// A last argument that `java.lang.invoke` asked for.
    pub appendix: Option<&'static RootCell>,
}

impl CallTarget {
    pub fn direct(method: MethodRef) -> Self {
        Self { method, dispatch: Dispatch::Direct, appendix: None }
    }
}

impl Class {
    pub fn lookup_field(&'static self, name: &[u8], descriptor: &[u8]) -> Linked<FieldRef> {
        self.find_field(name, descriptor).ok_or_else(|| LinkError::new(throws::NO_SUCH_FIELD, text(name)))
    }

    fn find_field(&'static self, name: &[u8], descriptor: &[u8]) -> Option<FieldRef> {
        let own = self.fields().iter().find(|f| f.name == name && f.descriptor == descriptor && f.info.is_some());
        own.or_else(|| {
            self.interfaces.iter().chain(&self.superclass).find_map(|parent| parent.find_field(name, descriptor))
        })
    }

    pub fn lookup_method(&'static self, name: &[u8], descriptor: &[u8], as_interface: bool) -> Linked<MethodRef> {
        match (as_interface, self.is_interface()) {
            (true, false) => return incompatible(format!("Found class {self}, but interface was expected")),
            (false, true) => return incompatible(format!("Found interface {self}, but class was expected")),
            _ => {}
        }
        let is_inherited = |method: &MethodRef| {
            method.holder == self
                || !method.is_constructor()
                    && (!as_interface || method.access.contains(Access::PUBLIC) && !method.is_static())
        };
        let found = self.ancestors().find_map(|class| class.declared_method(name, descriptor)).filter(is_inherited);
        found
            .or_else(|| self.most_specific(name, descriptor).min_by_key(|method| method.is_abstract()))
            .ok_or_else(|| LinkError::new(throws::NO_SUCH_METHOD, quoted(Some(self), name, descriptor)))
    }

    /// What the interfaces give a class that has no such method: the one default, or else an abstract method.
    pub(super) fn inherited_method(&'static self, name: &[u8], descriptor: &[u8]) -> Linked<Option<MethodRef>> {
        let mut defaults = self.most_specific(name, descriptor).filter(|method| !method.is_abstract());
        match (defaults.next(), defaults.next()) {
            (Some(one), Some(other)) => incompatible(format!("Conflicting default methods: {one} {other}")),
            (only, _) => Ok(only.or_else(|| self.most_specific(name, descriptor).next())),
        }
    }

    /// The declaration, if `name` is a method of `MethodHandle` or `VarHandle` that takes any signature.
    pub fn polymorphic_method(&'static self, name: &[u8]) -> Option<MethodRef> {
        let is_handle = matches!(self.name, b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle");
        let methods = if is_handle && self.loader.is_boot() { self.methods() } else { &[] };
        methods.iter().find(|method| method.name == name && method.access.contains(Access::NATIVE | Access::VARARGS))
    }
}

impl Field {
    /// `accessor` is None for trusted code.
    pub fn check_use(&self, accessor: Option<ClassRef>, named: ClassRef, as_static: bool) -> Linked<()> {
        if let Some(accessor) = accessor.filter(|accessor| !accessor.can_access_member(named, self.holder, self.access))
        {
            return inaccessible(accessor, self.access, "field", format!("{}.{}", self.holder, text(self.name)));
        }
        if self.is_static() != as_static {
            let expected = if as_static { "static" } else { "non-static" };
            return incompatible(format!("Expected {expected} field {named}.{}", text(self.name)));
        }
        accessor.map_or(Ok(()), |accessor| {
            vm().classes.constraints.impose(accessor.loader, self.holder.loader, self.descriptor)
        })
    }

    pub fn check_store(&self, writer: MethodRef) -> Linked<()> {
        let initializer: &[u8] = if self.is_static() { b"<clinit>" } else { b"<init>" };
        let cause = match () {
            () if !self.is_final() => return Ok(()),
            () if writer.holder != self.holder => {
                format!("a different class ({}) than the field's declaring class", writer.holder)
            }
            () if writer.name != initializer && writer.source.version.major >= 53 => {
                format!("a different method ({}) than the initializer method {} ", text(writer.name), text(initializer))
            }
            () => return Ok(()),
        };
        let kind = if self.is_static() { "static" } else { "non-static" };
        let message =
            format!("Update to {kind} final field {}.{} attempted from {cause}", self.holder, text(self.name));
        Err(LinkError::new(throws::ILLEGAL_ACCESS_ERROR, message))
    }
}

impl Method {
    /// How to call this method, which was found through the class `named`. `accessor` is None for trusted code.
    pub fn link_call(
        &'static self,
        accessor: Option<ClassRef>,
        named: ClassRef,
        kind: InvokeKind,
    ) -> Linked<CallTarget> {
        let is_array_clone = named.is_array() && self.name == b"clone";
        let is_denied =
            |accessor: &ClassRef| !is_array_clone && !accessor.can_access_member(named, self.holder, self.access);
        if let Some(accessor) = accessor.filter(is_denied) {
            return inaccessible(accessor, self.access, "method", self.quoted());
        }
        if self.is_static() != (kind == InvokeKind::Static) {
            let expected = if self.is_static() { "Expecting non-static" } else { "Expected static" };
            return incompatible(format!("{expected} method {}", self.quoted()));
        }
        if let Some(accessor) = accessor {
            vm().classes.constraints.impose(accessor.loader, self.holder.loader, self.descriptor)?;
        }
        match kind {
            InvokeKind::Special => self.select_special(accessor, named).map(CallTarget::direct),
            _ => Ok(CallTarget { method: self, dispatch: self.dispatch(), appendix: None }),
        }
    }

    /// `super.m()` looks from the caller's own superclass, whichever superclass it names, and passes static methods by.
    fn select_special(&'static self, accessor: Option<ClassRef>, named: ClassRef) -> Linked<MethodRef> {
        let parent = accessor.filter(|&caller| caller != named).and_then(|caller| caller.superclass);
        let looks_again = !self.is_constructor() && !named.is_interface();
        let start = parent.filter(|parent| looks_again && parent.is_subtype_of(named)).unwrap_or(named);
        let below = start.ancestors().take_while(|&class| class != named);
        let mut declared = below.filter_map(|class| class.declared_method(self.name, self.descriptor));
        let mut method = declared.find(|method| !method.is_static()).unwrap_or(self);
        if method.holder.is_interface() && method.holder != start {
            method = start.inherited_method(self.name, self.descriptor)?.unwrap_or(self);
        }
        if method.is_abstract() { Err(LinkError::new(throws::ABSTRACT_METHOD, method.quoted())) } else { Ok(method) }
    }
}
