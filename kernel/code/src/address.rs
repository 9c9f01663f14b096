//! Addresses of generated code. All of it lies below 2 GB, so an address fits an immediate and `rel32` always reaches.

use bytemuck::{Pod, Zeroable};
use core::{
    fmt,
    ops::{Add, Sub},
};

/// The bytes of a page, which is what memory is committed and protected in.
pub const PAGE: u32 = 4096;

/// An address in generated code. Code lies low, so that every call is a `rel32`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct CodeAddr(u32);

impl CodeAddr {
    /// Wraps an address.
    pub const fn new(address: u32) -> Self {
        Self(address)
    }

    /// The address that a machine word names, if it is low enough to be generated code.
    pub fn from_pc(pc: usize) -> Option<Self> {
        u32::try_from(pc).ok().map(Self)
    }

    /// The address as code holds it.
    pub const fn get(self) -> u32 {
        self.0
    }

    /// The address as a pointer holds it.
    pub const fn as_usize(self) -> usize {
        self.0 as usize
    }

    pub(crate) const fn align_up(self, alignment: u32) -> Self {
        Self(self.0.next_multiple_of(alignment))
    }

    /// How far `size` bytes must move up from here to lie within one page; 0 if they do, or never can.
    /// An emulator such as QEMU's TCG chains only the jumps that stay on their page.
    pub(crate) fn gap_to_fit_page(self, size: u32) -> u32 {
        let rest_of_page = self.align_up(PAGE) - self;
        if rest_of_page < size && size <= PAGE { rest_of_page } else { 0 }
    }
}

impl From<CodeAddr> for u32 {
    fn from(address: CodeAddr) -> Self {
        address.0
    }
}

impl Add<u32> for CodeAddr {
    type Output = Self;

    fn add(self, offset: u32) -> Self {
        Self(self.0 + offset)
    }
}

impl Sub<u32> for CodeAddr {
    type Output = Self;

    fn sub(self, offset: u32) -> Self {
        Self(self.0 - offset)
    }
}

impl Sub for CodeAddr {
    type Output = u32;

    fn sub(self, lower: Self) -> u32 {
        self.0 - lower.0
    }
}

impl fmt::Display for CodeAddr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#010x}", self.0)
    }
}

impl fmt::Debug for CodeAddr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
