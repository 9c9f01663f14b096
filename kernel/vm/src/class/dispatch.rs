//! Which method a receiver runs (JVMS 5.4.6).
//!
//! A class's methods have slots in the vtable. An interface's have selectors, and each class keeps a table from
//! selector to method that is filled as calls miss in it, so loading a class costs nothing for its interfaces.

use super::{Domain, LinkError};
use crate::{
    prelude::*,
    vm::{address_of, at_address},
};
use core::{
    slice,
    sync::atomic::{AtomicU32, AtomicU64},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dispatch {
    Direct,
    /// The method is at this offset in the receiver's class.
    Virtual(u32),
    /// The method is in the receiver's interface table, under this selector.
    Interface(u32),
}

pub enum SelectError {
    NotImplemented(ClassRef),
    Abstract,
    NotPublic(MethodRef),
    Link(LinkError),
}

impl SelectError {
    pub fn throw(self, t: &mut Thread, receiver: ClassRef, declared: MethodRef) -> Thrown {
        let holder = declared.holder;
        match self {
            Self::NotImplemented(interface) => t.throw(
                throws::INCOMPATIBLE_CLASS_CHANGE,
                format_args!("Class {receiver} does not implement the requested interface {interface}"),
            ),
            Self::Abstract => t.throw(
                throws::ABSTRACT_METHOD,
                format_args!(
                    "Receiver class {receiver} does not define or inherit an implementation of the resolved method {} of {} {holder}.",
                    super::method::quoted(None, declared.name, declared.descriptor).replacen('\'', "'abstract ", 1),
                    if holder.is_interface() { "interface" } else { "abstract class" },
                ),
            ),
            Self::Link(error) => error.throw(t),
            Self::NotPublic(method) => t.throw(throws::ILLEGAL_ACCESS_ERROR, method.quoted()),
        }
    }
}

/// What a selector stands for. The verifier lets any object through to `invokeinterface`, so a receiver's table gets
/// the selector only if the receiver implements the interface that the call names.
#[derive(Clone, Copy)]
pub struct InterfaceCall {
    pub named: ClassRef,
    pub method: MethodRef,
}

impl InterfaceCall {
    pub fn of(selector: u32) -> Self {
        vm().classes.selectors.lock()[selector as usize / 8 - 1]
    }

    pub(super) fn selector(self) -> u32 {
        let mut selectors = vm().classes.selectors.lock();
        let mut add = || {
            selectors.push(self);
            selectors.len() as u32 * 8
        };
        if self.named == self.method.holder {
            if self.method.selector.load(Relaxed) == 0 {
                self.method.selector.store(add(), Relaxed);
            }
            return self.method.selector.load(Relaxed);
        }
        let mut inherited = self.named.inherited_selectors.lock();
        inherited.iter().find(|(method, _)| *method == self.method).map(|&(_, selector)| selector).unwrap_or_else(
            || {
                let selector = add();
                inherited.push((self.method, selector));
                selector
            },
        )
    }

    pub fn select(self, receiver: ClassRef) -> core::result::Result<MethodRef, SelectError> {
        if receiver.is_subtype_of(self.named) {
            receiver.select(self.method)
        } else {
            Err(SelectError::NotImplemented(self.named))
        }
    }
}

/// The address of a mask, then a power of two of entries: a selector, with its method in the upper half.
#[repr(transparent)]
pub(super) struct InterfaceTable(AtomicU32);

impl InterfaceTable {
    pub fn empty(domain: &Domain) -> Self {
        Self(AtomicU32::new(Self::allocate(domain, 1, &[]).expect("nothing collides")))
    }

    /// None if two entries collide at this size.
    fn allocate(domain: &Domain, size: usize, entries: &[u64]) -> Option<u32> {
        let mut words = alloc::vec![0; 1 + size];
        words[0] = (size as u64 - 1) * 8;
        for &entry in entries {
            if core::mem::replace(&mut words[1 + Self::index(entry, size)], entry) != 0 {
                return None;
            }
        }
        Some(address_of(&domain.keep_slice(words)[0]))
    }

    fn index(entry: u64, size: usize) -> usize {
        (entry as u32 as usize / 8) % size
    }

    /// Writers hold the lock of the selectors. Readers take none, so an outgrown table stays.
    fn insert(&self, domain: &Domain, selector: u32, method: MethodRef) {
        let entry = u64::from(method.address()) << 32 | u64::from(selector);
        let words = self.0.load(Acquire) as usize as *const AtomicU64;
        // SAFETY: `allocate` made this table.
        let slots = unsafe { slice::from_raw_parts(words.add(1), (*words).load(Relaxed) as usize / 8 + 1) };
        match slots[Self::index(entry, slots.len())].compare_exchange(0, entry, Release, Relaxed) {
            Err(other) if other != entry => {
                let entries: Vec<u64> =
                    slots.iter().map(|s| s.load(Relaxed)).filter(|&e| e != 0).chain([entry]).collect();
                let table = (1..).find_map(|doublings| Self::allocate(domain, slots.len() << doublings, &entries));
                self.0.store(table.expect("distinct selectors part at some size"), Release);
            }
            _ => {}
        }
    }
}

pub(super) fn may_take_vtable_slot(access: Access) -> bool {
    !access.intersects(Access::STATIC | Access::PRIVATE)
}

impl Method {
    /// How a virtual or interface call of this method finds its target.
    pub fn dispatch(&'static self) -> Dispatch {
        if self.holder.is_interface() && may_take_vtable_slot(self.access) {
            return Dispatch::Interface(InterfaceCall { named: self.holder, method: self }.selector());
        }
        let is_final = self.access.contains(Access::FINAL) || self.holder.access.contains(Access::FINAL);
        if self.vtable_offset == 0 || is_final { Dispatch::Direct } else { Dispatch::Virtual(self.vtable_offset) }
    }

    fn is_inherited_everywhere(&self) -> bool {
        self.access.intersects(Access::PUBLIC | Access::PROTECTED)
    }
}

impl Class {
    pub(super) fn vtable(&self) -> &[AtomicU32] {
        let first = (self.address() as usize + Self::VTABLE as usize) as *const AtomicU32;
        // SAFETY: `place_with_vtable` left room for every slot.
        unsafe { slice::from_raw_parts(first, self.vtable_length.load(Relaxed) as usize) }
    }

    fn vtable_method(&self, index: usize) -> MethodRef {
        // SAFETY: slots hold methods.
        unsafe { at_address(self.vtable()[index].load(Relaxed)) }
    }

    /// Puts the class's own methods into its vtable. They must stay where they are.
    pub(super) fn override_methods(&'static self, methods: &mut [Method]) -> core::result::Result<(), LinkError> {
        let inherited: Vec<MethodRef> = (0..self.vtable().len()).map(|index| self.vtable_method(index)).collect();
        for method in methods.iter_mut().filter(|method| may_take_vtable_slot(method.access) && method.name[0] != b'<')
        {
            let mut own_slot = None;
            for (index, old) in inherited.iter().enumerate() {
                if !old.matches(method.key, method.name, method.descriptor)
                    || !(old.is_inherited_everywhere() || old.holder.is_in_package_of(self))
                {
                    continue;
                }
                if old.access.contains(Access::FINAL) {
                    let message = format!("class {self} overrides final method {old}{}", text(old.descriptor));
                    return Err(LinkError::new(throws::INCOMPATIBLE_CLASS_CHANGE, message));
                }
                vm().classes.constraints.impose(self.loader, old.holder.loader, method.descriptor)?;
                self.vtable()[index].store(method.address(), Relaxed);
                // A method that widens a package's own needs a new slot too, for subclasses in other packages.
                if old.is_inherited_everywhere() || !method.is_inherited_everywhere() {
                    own_slot.get_or_insert(index);
                }
            }
            let index = own_slot.unwrap_or_else(|| self.vtable_length.fetch_add(1, Relaxed) as usize);
            self.vtable()[index].store(method.address(), Relaxed);
            method.vtable_offset = Self::VTABLE as u32 + 4 * index as u32;
        }
        Ok(())
    }

    /// What an instance of exactly this class runs for `declared`.
    pub fn select(&'static self, declared: MethodRef) -> core::result::Result<MethodRef, SelectError> {
        if !self.is_subtype_of(declared.holder) {
            return Err(SelectError::NotImplemented(declared.holder));
        }
        let selected = match declared.vtable_offset {
            0 if declared.holder.is_interface() && may_take_vtable_slot(declared.access) => {
                self.implementation(declared)?
            }
            0 => declared,
            offset => self.vtable_method((offset - Self::VTABLE as u32) as usize / 4),
        };
        if declared.holder.is_interface() {
            let (constraints, loader) = (&vm().classes.constraints, selected.holder.loader);
            constraints.impose(declared.holder.loader, loader, declared.descriptor).map_err(SelectError::Link)?;
        }
        if selected.is_abstract() { Err(SelectError::Abstract) } else { Ok(selected) }
    }

    fn implementation(&'static self, declared: MethodRef) -> core::result::Result<MethodRef, SelectError> {
        let candidates = self.ancestors().filter_map(|class| class.declared_method(declared.name, declared.descriptor));
        match candidates.into_iter().find(|method| may_take_vtable_slot(method.access)) {
            Some(method) if method.access.contains(Access::PUBLIC) => Ok(method),
            Some(method) => Err(SelectError::NotPublic(method)),
            None => {
                let inherited = self.inherited_method(declared.name, declared.descriptor);
                inherited.map_err(SelectError::Link)?.ok_or(SelectError::Abstract)
            }
        }
    }

    /// The maximally specific superinterface methods (JVMS 5.4.3.3).
    pub(super) fn most_specific(
        &'static self,
        name: &[u8],
        descriptor: &[u8],
    ) -> impl Iterator<Item = MethodRef> + use<> {
        let declared = self.all_interfaces.iter().filter_map(|interface| interface.declared_method(name, descriptor));
        let all: Vec<MethodRef> = declared.filter(|method| may_take_vtable_slot(method.access)).collect();
        let is_overridden =
            |method: MethodRef| all.iter().any(|&m| m != method && m.holder.is_subtype_of(method.holder));
        all.iter().copied().filter(|&method| !is_overridden(method)).collect::<Vec<_>>().into_iter()
    }

    /// Serves a miss in the interface table, so that the next call hits. None if the call has to throw.
    pub fn fill_interface_table(&'static self, selector: u32) -> Option<MethodRef> {
        let method = InterfaceCall::of(selector).select(self).ok()?;
        let _writer = vm().classes.selectors.lock();
        self.itable.insert(self.domain, selector, method);
        Some(method)
    }
}
