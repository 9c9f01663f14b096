//! Where a frame holds references at one place in its code.
//!
//! A blob keeps an index, ascending by code offset, into a pool of 16-bit words. Neighbors that are equal share their
//! words. A slot appears once however often it was added, since a moving collector must not visit it twice.
//!
//! ```text
//! register mask | slot count | offset from rbp / 8 | ...
//! ```

use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};

const SLOT_SIZE: i32 = 8;

/// The registers and stack slots that hold references at one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct OopMap {
    /// Bit `n` stands for the register with number `n` in the instruction encoding.
    pub registers: u16,
    /// Byte offsets from `rbp`, each a multiple of 8.
    pub slots: Vec<i32>,
}

impl OopMap {
    /// A map with no references.
    pub fn new() -> Self {
        Self::default()
    }

    /// `number` is the register's in the instruction encoding.
    pub fn add_register(&mut self, number: u8) {
        self.registers |= 1 << number;
    }

    /// `rbp_offset` is a multiple of 8.
    pub fn add_slot(&mut self, rbp_offset: i32) {
        self.slots.push(rbp_offset);
    }
}

/// An oop map as a blob stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OopMapRef<'a> {
    registers: u16,
    slots: &'a [i16],
}

impl OopMapRef<'_> {
    /// As [`OopMap::registers`].
    pub fn register_mask(self) -> u16 {
        self.registers
    }

    /// The registers' numbers, ascending.
    pub fn registers(self) -> impl Iterator<Item = u8> {
        let mut rest = self.registers;
        core::iter::from_fn(move || {
            let number = rest.trailing_zeros() as u8;
            rest &= rest.checked_sub(1)?;
            Some(number)
        })
    }

    /// Byte offsets from `rbp`, ascending.
    pub fn slots(self) -> impl Iterator<Item = i32> {
        self.slots.iter().map(|&slot| i32::from(slot) * SLOT_SIZE)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct OopMapEntry {
    pub offset: u32,
    position: u32,
}

impl OopMapEntry {
    /// The index and the pool.
    pub fn tables(maps: &[(u32, OopMap)], code_size: u32) -> (Vec<Self>, Vec<i16>) {
        let mut maps: Vec<_> = maps.iter().collect();
        maps.sort_unstable_by_key(|(offset, _)| *offset);
        let (mut index, mut pool, mut slots) = (Vec::<Self>::with_capacity(maps.len()), Vec::new(), Vec::new());
        for &(offset, OopMap { registers, slots: ref rbp_offsets }) in maps {
            assert!(offset <= code_size, "the oop map at offset {offset} lies outside {code_size} bytes of code");
            slots.clear();
            slots.extend(rbp_offsets.iter().copied().map(pack_slot));
            slots.sort_unstable();
            slots.dedup();
            let previous = index.last().copied();
            let shared = previous.filter(|entry| entry.read(&pool) == OopMapRef { registers, slots: &slots });
            if previous.is_some_and(|entry| entry.offset == offset) {
                assert!(shared.is_some(), "offset {offset} has two different oop maps");
                continue;
            }
            index.push(Self { offset, position: shared.map_or(pool.len() as u32, |entry| entry.position) });
            if shared.is_none() {
                let count = u16::try_from(slots.len()).expect("an oop map has too many slots");
                pool.extend([registers as i16, count as i16]);
                pool.extend_from_slice(&slots);
            }
        }
        (index, pool)
    }

    #[inline]
    pub fn read(self, pool: &[i16]) -> OopMapRef<'_> {
        let words = &pool[self.position as usize..];
        OopMapRef { registers: words[0] as u16, slots: &words[2..][..usize::from(words[1] as u16)] }
    }
}

fn pack_slot(rbp_offset: i32) -> i16 {
    match i16::try_from(rbp_offset / SLOT_SIZE) {
        Ok(slot) if rbp_offset % SLOT_SIZE == 0 => slot,
        _ => panic!("an oop map's slot must be a multiple of 8 within 256 KB of rbp, not {rbp_offset}"),
    }
}
