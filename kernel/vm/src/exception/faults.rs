//! The exceptions that bytecodes throw, with the messages that `java` gives them.

use crate::prelude::*;

impl Thread {
    pub fn throw_null_pointer(&mut self) -> Thrown {
        self.throw_without_message(throws::NULL_POINTER)
    }

    pub fn throw_division_by_zero(&mut self) -> Thrown {
        self.throw(throws::ARITHMETIC, "/ by zero")
    }

    pub fn throw_index_out_of_bounds(&mut self, index: i32, length: i32) -> Thrown {
        self.throw(throws::ARRAY_INDEX_OUT_OF_BOUNDS, format_args!("Index {index} out of bounds for length {length}"))
    }

    pub fn throw_class_cast(&mut self, from: ClassRef, to: ClassRef) -> Thrown {
        let whereabouts = from.whereabouts_with(self, to);
        self.throw(throws::CLASS_CAST, format_args!("class {from} cannot be cast to class {to} {whereabouts}"))
    }

    pub fn throw_array_store(&mut self, value: ClassRef) -> Thrown {
        self.throw(throws::ARRAY_STORE, value)
    }
}
