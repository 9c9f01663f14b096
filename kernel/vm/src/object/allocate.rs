//! Allocation from Rust: from the thread's buffer, then from the heap, then after a collection.

use super::Primitive;
use crate::{exception::OutOfMemory, gc, log, prelude::*, stress, vm::address_of};
use hotplate_heap::{LENGTH_OFFSET, Oop, ShapeKind, array_size};
use hotplate_protocol::LogTag;

/// A thread's first buffer is small, since most threads allocate little; each refill doubles it up to the second.
const BUFFER_SIZES: core::ops::RangeInclusive<usize> = 4 << 10..=256 << 10;
const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

impl Thread {
    /// A zeroed object of `size` bytes with its class set.
    pub fn allocate(&mut self, class: ClassRef, size: usize) -> Result<Obj> {
        let address = match self.bump(size) {
            Some(address) => address,
            None => self.allocate_slowly(size, class.shape.kind != ShapeKind::PrimitiveArray)?,
        };
        // SAFETY: these bytes were just allocated.
        unsafe {
            (address as *mut u8).write_bytes(0, size);
            (address as *mut u32).write(address_of(class));
        }
        if log::is_on(LogTag::Alloc) {
            self.defer_alloc_event(Oop(address as u32), size);
        }
        Ok(self.handle(Oop(address as u32)).expect("the heap does not begin at zero"))
    }

    fn bump(&self, size: usize) -> Option<usize> {
        let top = self.tlab_top.get();
        (top + size <= self.tlab_end.get()).then(|| self.tlab_top.replace(top + size))
    }

    #[cold]
    fn allocate_slowly(&mut self, size: usize, has_references: bool) -> Result<usize> {
        stress::before_allocating(self);
        let seen = gc::count();
        if let Some(address) = self.allocate_in_heap(size, has_references, false) {
            return Ok(address);
        }
        gc::collect_for(self, seen, size, |t, last_resort| t.allocate_in_heap(size, has_references, last_resort))
            .map_err(|kind| self.throw_out_of_memory(kind))
    }

    fn allocate_in_heap(&self, size: usize, has_references: bool, last_resort: bool) -> Option<usize> {
        let mut heap = vm().heap.lock();
        if !heap.is_large(size) {
            let preferred = (self.tlab_size.get() * 2).clamp(*BUFFER_SIZES.start(), *BUFFER_SIZES.end());
            if let Some(buffer) = heap.allocate_buffer(size, stress::buffer_size().unwrap_or(preferred).max(size)) {
                self.tlab_size.set(preferred);
                self.replace_buffer(buffer);
                return self.bump(size);
            }
            if !last_resort {
                return None;
            }
        }
        heap.allocate_large(size, has_references).inspect(|_| self.taken_bytes.set(self.taken_bytes.get() + size))
    }

    pub fn replace_buffer(&self, buffer: core::ops::Range<usize>) {
        self.taken_bytes.set(self.allocated_bytes() + buffer.len());
        self.tlab_top.set(buffer.start);
        self.tlab_end.set(buffer.end);
    }

    pub fn allocated_bytes(&self) -> usize {
        self.taken_bytes.get() - (self.tlab_end.get() - self.tlab_top.get())
    }

    /// Initializes the class and allocates an instance, as `new` does. No constructor runs.
    pub fn new_instance(&mut self, class: ClassRef) -> Result<Obj> {
        if class.access.intersects(Access::ABSTRACT | Access::INTERFACE) {
            return Err(self.throw(throws::INSTANTIATION_ERROR, class));
        }
        class.initialize(self)?;
        self.allocate(class, class.shape.size as usize)
    }

    /// Hands the object to the library's finalizer thread, if its class overrides `finalize`.
    pub fn register_finalizer(&mut self, object: Obj) -> Result<()> {
        if object.class(self).has_finalizer {
            self.call(vm().universe.known().finalizer_register.get(), &[object.into()])?;
        }
        Ok(())
    }

    /// `new`, then the constructor with this descriptor.
    pub fn construct(&mut self, class_name: &str, descriptor: &str, arguments: &[Value]) -> Result<Obj> {
        let class = self.boot_class(class_name)?;
        let object = self.new_instance(class)?;
        let arguments: Vec<Value> = core::iter::once(object.into()).chain(arguments.iter().copied()).collect();
        self.call(class.library_method("<init>", descriptor), &arguments)?;
        Ok(object)
    }

    /// `class` is the array's own class.
    pub fn new_array(&mut self, class: ClassRef, length: usize) -> Result<Obj> {
        if length > MAX_ARRAY_LENGTH {
            return Err(self.throw_out_of_memory(OutOfMemory::ArraySize));
        }
        let array = self.allocate(class, array_size(class.shape.element_shift, length as u32))?;
        // SAFETY: the array was just allocated, and no safepoint has passed.
        unsafe { (array.address(self, LENGTH_OFFSET) as *mut u32).write(length as u32) };
        Ok(array)
    }

    /// A length that Java code supplied.
    pub fn array_length(&mut self, length: i32) -> Result<usize> {
        usize::try_from(length).map_err(|_| self.throw(throws::NEGATIVE_ARRAY_SIZE, length))
    }

    /// As `multianewarray` does; `lengths` is outermost first.
    pub fn new_multi_array(&mut self, class: ClassRef, lengths: &[i32]) -> Result<Obj> {
        for &length in lengths {
            self.array_length(length)?;
        }
        let array = self.new_array(class, lengths[0] as usize)?;
        if let (Some(element), [_, inner @ ..]) = (class.element, lengths)
            && !inner.is_empty()
        {
            for index in 0..lengths[0] as usize {
                self.scope(|t| t.new_multi_array(element, inner).map(|row| array.set_element(t, index, Some(row))))?;
            }
        }
        Ok(array)
    }

    pub fn new_primitive_array<T: Primitive>(&mut self, elements: &[T]) -> Result<Obj> {
        let array = self.new_array(vm().universe.primitive_array(T::TYPE), elements.len())?;
        array.elements_mut(self).copy_from_slice(elements);
        Ok(array)
    }

    /// An array of `element`, with one object made from each item.
    pub fn new_object_array<T, O: Into<Option<Obj>>>(
        &mut self,
        element: ClassRef,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(&mut Self, T) -> Result<O>,
    ) -> Result<Obj> {
        let items = items.into_iter();
        let class = element.array_class(self)?;
        let array = self.new_array(class, items.len())?;
        for (index, item) in items.enumerate() {
            self.scope(|t| make(t, item).map(|object| array.set_element(t, index, object.into())))?;
        }
        Ok(array)
    }
}
