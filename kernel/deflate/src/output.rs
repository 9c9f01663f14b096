//! Compressed bits, until the caller has room for them.

use alloc::vec::Vec;

#[derive(Default)]
pub struct Output {
    pending: Vec<u8>,
    drained: usize,
    /// Fewer than eight, which do not make a byte yet.
    bits: u32,
    bit_count: u8,
}

impl Output {
    /// The lowest bit goes first.
    pub fn bits(&mut self, value: u16, count: u8) {
        self.bits |= u32::from(value) << self.bit_count;
        self.bit_count += count;
        while self.bit_count >= 8 {
            self.pending.push(self.bits as u8);
            self.bits >>= 8;
            self.bit_count -= 8;
        }
    }

    pub fn align(&mut self) {
        self.bits(0, (8 - self.bit_count) % 8);
    }

    /// The output is aligned.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.pending.extend(bytes);
    }

    pub fn stored_header_size(&self) -> usize {
        usize::from(self.bit_count + 3).div_ceil(8) + 4
    }

    pub fn stored_header(&mut self, length: usize, is_last: bool) {
        self.bits(is_last.into(), 3);
        self.align();
        self.bits(length as u16, 16);
        self.bits(!(length as u16), 16);
    }

    pub fn stored_block(&mut self, bytes: &[u8], is_last: bool) {
        self.stored_header(bytes.len(), is_last);
        self.bytes(bytes);
    }

    pub fn is_drained(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn drain(&mut self, room: &mut &mut [u8]) {
        let count = room.len().min(self.pending.len() - self.drained);
        let filled = room.split_off_mut(..count).expect("there is that much room");
        filled.copy_from_slice(&self.pending[self.drained..][..count]);
        self.drained += count;
        if self.drained == self.pending.len() {
            self.pending.clear();
            self.drained = 0;
        }
    }
}
