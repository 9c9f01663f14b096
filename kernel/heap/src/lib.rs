#![no_std]

mod object;

pub use object::*;
