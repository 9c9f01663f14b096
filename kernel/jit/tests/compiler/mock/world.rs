//! Classes, loaded on demand. Their ids are addresses, at which the native tests lay them out.

use super::sources;
use hotplate_classfile::{Access, ClassFile, JavaType, Method, descriptor_class};
use hotplate_jit::{ClassId, MethodId};
use std::cell::RefCell;
use std::collections::HashMap;

pub const CLASSES: u32 = 0x1000_0000;
pub const CLASS_SIZE: u32 = 1024;
pub const METHODS: u32 = 0x1800_0000;
const METHOD_SIZE: u32 = 8;
/// Each field takes a word of its own.
const FIELD_SIZE: i32 = 8;

/// An array's.
type Element = (JavaType, Option<&'static Class>);

pub struct Class {
    pub id: ClassId,
    pub name: Vec<u8>,
    /// Empty for an array.
    pub file: ClassFile,
    pub is_boot: bool,
    pub superclass: Option<&'static Class>,
    pub interfaces: Vec<&'static Class>,
    pub element: Option<Element>,
    pub depth: i32,
    first_method: u32,
    first_field: i32,
}

impl Class {
    pub fn is_interface(&self) -> bool {
        self.file.access.contains(Access::INTERFACE)
    }

    pub fn is_final(&self) -> bool {
        self.element.map_or(self.file.access.contains(Access::FINAL), |(_, class)| class.is_none_or(Class::is_final))
    }

    pub fn size(&self) -> i32 {
        self.field_offset(self.file.fields.len())
    }

    pub fn field_offset(&self, index: usize) -> i32 {
        self.first_field + FIELD_SIZE * index as i32
    }

    pub fn methods(&self) -> impl Iterator<Item = (MethodId, &Method)> {
        (self.first_method..).map(|index| MethodId(METHODS + METHOD_SIZE * index)).zip(&self.file.methods)
    }

    pub fn is_subtype_of(&self, other: &Self) -> bool {
        match (self.element, other.element) {
            (Some((_, Some(sub))), Some((_, Some(sup)))) => sub.is_subtype_of(sup),
            _ => {
                self.id == other.id || self.superclass.iter().chain(&self.interfaces).any(|up| up.is_subtype_of(other))
            }
        }
    }

    /// Searches the class, its superclasses, and then their interfaces.
    pub fn search<T>(&'static self, find: &impl Fn(&'static Self) -> Option<T>) -> Option<T> {
        let chain = || std::iter::successors(Some(self), |class| class.superclass);
        chain().find_map(find).or_else(|| chain().flat_map(|class| &class.interfaces).find_map(|up| up.search(find)))
    }

    pub fn find_method(&'static self, name: &[u8], descriptor: &[u8]) -> Option<MethodId> {
        self.search(&|class| {
            let pool = &class.file.pool;
            let mut methods = class.methods();
            methods.find(|(_, m)| pool.utf8(m.name) == name && pool.utf8(m.descriptor) == descriptor).map(|(id, _)| id)
        })
    }
}

#[derive(Default)]
pub struct World {
    pub classes: RefCell<Vec<&'static Class>>,
    by_name: RefCell<HashMap<Vec<u8>, Option<&'static Class>>>,
    methods: RefCell<Vec<(&'static Class, &'static Method)>>,
}

impl World {
    pub fn class(&self, id: ClassId) -> &'static Class {
        self.classes.borrow()[((id.0 - CLASSES) / CLASS_SIZE) as usize]
    }

    pub fn method(&self, id: MethodId) -> (&'static Class, &'static Method) {
        self.methods.borrow()[((id.0 - METHODS) / METHOD_SIZE) as usize]
    }

    pub fn load(&self, name: &[u8]) -> Option<&'static Class> {
        if let Some(&known) = self.by_name.borrow().get(name) {
            return known;
        }
        let class = self.define(name);
        self.by_name.borrow_mut().insert(name.to_vec(), class);
        class
    }

    fn define(&self, name: &[u8]) -> Option<&'static Class> {
        let [b'[', element @ ..] = name else {
            return sources::read(name).map(|(file, is_boot)| self.add(name, file, is_boot, None));
        };
        let class = descriptor_class(element).map_or(Some(None), |name| self.load(name).map(Some))?;
        Some(self.add(name, ClassFile::default(), true, Some((JavaType::from_descriptor(element[0]), class))))
    }

    pub fn add(&self, name: &[u8], file: ClassFile, is_boot: bool, element: Option<Element>) -> &'static Class {
        let super_name = if element.is_some() { Some(&b"java/lang/Object"[..]) } else { file.super_name() };
        let superclass = super_name.and_then(|name| self.load(name));
        let interfaces = file.interfaces.iter().filter_map(|&index| self.load(file.pool.class_name(index))).collect();
        let class: &'static Class = Box::leak(Box::new(Class {
            id: ClassId(CLASSES + CLASS_SIZE * self.classes.borrow().len() as u32),
            name: name.to_vec(),
            file,
            is_boot,
            superclass,
            interfaces,
            element,
            depth: superclass.map_or(0, |up| up.depth + 1),
            first_method: self.methods.borrow().len() as u32,
            first_field: superclass.map_or(hotplate_heap::HEADER_SIZE as i32, Class::size),
        }));
        self.classes.borrow_mut().push(class);
        self.methods.borrow_mut().extend(class.file.methods.iter().map(|method| (class, method)));
        self.by_name.borrow_mut().insert(name.to_vec(), Some(class));
        class
    }
}

/// The fuzzer makes a world for each input.
impl Drop for World {
    fn drop(&mut self) {
        for class in self.classes.take() {
            // SAFETY: `add` has leaked the box, and no test keeps a class beyond its world.
            drop(unsafe { Box::from_raw(std::ptr::from_ref(class).cast_mut()) });
        }
    }
}
