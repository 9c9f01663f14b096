//! Relations between types, which may load classes. Any class fits an interface: calls check that at run time.
//!
//! The VM is never asked about the class that is being verified, since its loader may not know it by name.

use super::types::{OBJECT, Type};
use super::{Checked, Failure, Hierarchy, MethodVerifier, require};
use crate::{Access, MemberRef, to_string_lossy};

impl<'a, H: Hierarchy<'a>> MethodVerifier<'a, '_, H> {
    fn superclass(&mut self, class: &[u8]) -> Checked<'a, H, Option<&'a [u8]>> {
        match class {
            OBJECT => Ok(None),
            _ if class == self.class.name => Ok(self.class.super_name),
            _ => self.hierarchy.superclass(class).map_err(Failure::Vm),
        }
    }

    fn is_interface(&mut self, class: &[u8]) -> Checked<'a, H, bool> {
        if class == self.class.name {
            return Ok(self.class.access.contains(Access::INTERFACE));
        }
        self.hierarchy.is_interface(class).map_err(Failure::Vm)
    }

    /// Whether `ancestor` is `class` or one of its superclasses.
    pub(super) fn extends(&mut self, mut class: &'a [u8], ancestor: &[u8]) -> Checked<'a, H, bool> {
        while class != ancestor {
            let Some(parent) = self.superclass(class)? else { return Ok(false) };
            class = parent;
        }
        Ok(true)
    }

    pub(super) fn is_assignable(&mut self, from: Type<'a>, to: Type<'a>) -> Checked<'a, H, bool> {
        Ok(match (from, to) {
            _ if from == to => true,
            (_, Type::Top) | (Type::Null, Type::Object(..) | Type::PrimitiveArray(..)) => true,
            (Type::Object(from, depth), Type::Object(to, wanted)) if depth == wanted => {
                to == OBJECT || self.is_interface(to)? || self.extends(from, to)?
            }
            // With more dimensions than wanted, what has to fit the class is itself an array.
            (Type::Object(_, depth) | Type::PrimitiveArray(_, depth), Type::Object(to, wanted)) => {
                depth > wanted && matches!(to, OBJECT | b"java/lang/Cloneable" | b"java/io/Serializable")
            }
            _ => false,
        })
    }

    /// The most exact type that both are assignable to.
    pub(super) fn join(&mut self, a: Type<'a>, b: Type<'a>) -> Checked<'a, H, Type<'a>> {
        Ok(match (a.as_object(), b.as_object()) {
            _ if a == b => a,
            (Some(_), None) if b == Type::Null => a,
            (None, Some(_)) if a == Type::Null => b,
            (Some((a, depth)), Some((b, other))) if depth == other => {
                Type::Object(self.common_superclass(a, b)?, depth)
            }
            (Some((_, depth)), Some((_, other))) => Type::Object(OBJECT, depth.min(other)),
            _ => Type::Top,
        })
    }

    fn common_superclass(&mut self, mut a: &'a [u8], b: &'a [u8]) -> Checked<'a, H, &'a [u8]> {
        while a != OBJECT && !self.extends(b, a)? {
            a = self.superclass(a)?.unwrap_or(OBJECT);
        }
        Ok(a)
    }

    /// A protected member of a superclass in another package may only be used on an instance of this class.
    pub(super) fn check_protected(&mut self, member: MemberRef<'a>, receiver: Type<'a>) -> Checked<'a, H> {
        let (this, holder) = (self.class.name, self.class.pool.class_name(member.class));
        let is_array_clone = receiver.component().is_some() && (holder, member.name) == (OBJECT, b"clone");
        let is_exempt = receiver == self.this_type() || receiver == Type::Null || is_array_clone || holder == this;
        if is_exempt
            || !self.extends(this, holder)?
            || !self.hierarchy.is_protected_elsewhere(holder, member.name, member.descriptor).map_err(Failure::Vm)?
        {
            return Ok(());
        }
        require!(
            receiver != Type::OBJECT && self.is_assignable(receiver, self.this_type())?,
            "Bad access to the protected member {} through {receiver}",
            to_string_lossy(member.name)
        );
        Ok(())
    }
}
