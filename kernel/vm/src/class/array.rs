//! Array classes, which the VM makes itself.

use super::{State, Type, loader::MAX_DIMENSIONS};
use crate::prelude::*;
use hotplate_classfile::array_dimensions;
use hotplate_heap::{Shape, ShapeKind};

impl Class {
    pub fn existing_array_class(&self) -> Option<ClassRef> {
        // SAFETY: `array_class` has stored a class of the same domain.
        Some(self.array.load(Acquire)).filter(|&array| array != 0).map(|array| unsafe { crate::vm::at_address(array) })
    }

    pub fn array_class(&'static self, t: &mut Thread) -> Result<ClassRef> {
        if let Some(array) = self.existing_array_class() {
            return Ok(array);
        }
        if array_dimensions(self.name) == MAX_DIMENSIONS {
            return Err(t.throw(throws::ILLEGAL_ARGUMENT, "an array has at most 255 dimensions"));
        }
        // Arrays are covariant: an array of each of the element's supertypes is a supertype.
        let others = self.all_supertypes().filter(|&supertype| supertype != self);
        let covariant = others.map(|supertype| supertype.array_class(t)).collect::<Result<Vec<_>>>()?;
        let depth = (!self.is_secondary()).then(|| (self.check_offset as usize - Self::SUPERTYPES as usize) / 4 + 1);
        let array = Self::new_array(t, Type::Class(self), depth, &covariant)?;
        _ = self.array.compare_exchange(0, array.address(), AcqRel, Acquire);
        Ok(self.existing_array_class().expect("this thread or another has just stored it"))
    }

    pub fn create_primitive_array(t: &mut Thread, element: JavaType) -> Result<ClassRef> {
        Loader::boot()
            .record(Self::new_array(t, Type::Primitive(element), Some(1), &[])?)
            .map_err(|error| error.throw(t))
    }

    fn new_array(t: &mut Thread, element: Type, depth: Option<usize>, covariant: &[ClassRef]) -> Result<ClassRef> {
        let mut name = alloc::vec![b'['];
        element.append_descriptor(&mut name);
        let (kind, element_class) = match element {
            Type::Primitive(_) => (ShapeKind::PrimitiveArray, None),
            Type::Class(class) => (ShapeKind::ObjectArray, Some(class)),
        };
        let element_shift = element.java_type().size().trailing_zeros() as u8;
        let shape = Shape { kind, element_shift, has_instances: false.into(), size: 0, references: Vec::new().leak() };
        let visibility = Access::PUBLIC | Access::PROTECTED | Access::PRIVATE;
        let like_element = |flags: fn(ClassRef) -> Access| {
            element_class.map_or(Access::PUBLIC, flags) & visibility | Access::ABSTRACT | Access::FINAL
        };
        let access = like_element(|class| class.access & Access::PUBLIC);
        let loader = element_class.map_or(Loader::boot(), |class| class.loader);
        let domain = element_class.map_or(loader.domain, |class| class.domain);
        let (object, interfaces) = vm().universe.array_supertypes();
        let class = Self {
            check_offset: Self::check_offset_for(depth),
            modifiers: like_element(|class| class.modifiers),
            element: element_class,
            element_type: element.java_type(),
            state: (State::Initialized as u8).into(),
            ..Self::new(domain.keep_slice(name), access, loader, domain, shape, Some(object), interfaces.into())
        };
        let class = class.place_with_vtable(0);
        class.record_supertypes([class, object].into_iter().chain(interfaces).chain(covariant.iter().copied()));
        class.publish(t)?;
        Ok(class)
    }
}
