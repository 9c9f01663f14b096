//! Where a frame holds references at one place in its code.

use alloc::vec::Vec;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct OopMap {
    /// Bit `n` stands for the register with number `n` in the instruction encoding.
    pub registers: u16,
    /// Byte offsets from `rbp`, each a multiple of 8.
    pub slots: Vec<i32>,
}

impl OopMap {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add_register(&mut self, number: u8) {
        self.registers |= 1 << number;
    }

    pub fn add_slot(&mut self, rbp_offset: i32) {
        self.slots.push(rbp_offset);
    }
}
