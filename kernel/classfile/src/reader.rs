//! A cursor over big-endian data. Running out of bytes is an error, never a panic.

use crate::{Bci, CpIndex};

/// The data ended too early.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Truncated;

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        self.rest.split_off(..length).ok_or(Truncated)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (first, rest) = self.rest.split_first_chunk().ok_or(Truncated)?;
        self.rest = rest;
        Ok(*first)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Truncated> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64, Truncated> {
        self.array().map(u64::from_be_bytes)
    }

    #[inline]
    pub fn index(&mut self) -> Result<CpIndex, Truncated> {
        self.u16().map(CpIndex)
    }

    #[inline]
    pub fn bci(&mut self) -> Result<Bci, Truncated> {
        self.u16().map(Bci)
    }

    /// A 16-bit count, then that many entries of one size.
    #[inline]
    pub fn table(&mut self, entry_size: usize) -> Result<&'a [u8], Truncated> {
        let count = self.u16()?;
        self.bytes(usize::from(count) * entry_size)
    }
}
