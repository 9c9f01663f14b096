//! What descriptors share: a node, how it was opened, and a position.

use crate::{
    Surroundings,
    node::{Node, Shared},
};
use alloc::vec::Vec;
use hotplate_protocol::{Errno, Position, open};

pub struct OpenFile {
    pub node: Shared<Node>,
    pub path: Vec<u8>,
    pub flags: i32,
    pub position: u64,
}

impl OpenFile {
    pub fn is_appending(&self) -> bool {
        self.flags & open::APPEND != 0
    }

    pub fn read(&mut self, output: &mut [u8], offset: Option<u64>) -> Result<u64, Errno> {
        if self.flags & open::WRITE_ONLY != 0 {
            return Err(Errno::EBADF);
        }
        let count = self.node.lock().read(output, offset.unwrap_or(self.position))? as u64;
        self.position += if offset.is_none() { count } else { 0 };
        Ok(count)
    }

    pub fn write(&mut self, input: &[u8], offset: Option<u64>, around: Surroundings) -> Result<u64, Errno> {
        if self.flags & (open::WRITE_ONLY | open::READ_WRITE) == 0 {
            return Err(Errno::EBADF);
        }
        let mut node = self.node.lock();
        let size = node.size();
        let start = if self.is_appending() { size } else { offset.unwrap_or(self.position) };
        let end = start.checked_add(input.len() as u64).ok_or(Errno::EFBIG)?;
        node.resize(size.max(end), around.room, around.now)?[start as usize..end as usize].copy_from_slice(input);
        if offset.is_none() {
            self.position = end;
        }
        Ok(input.len() as u64)
    }

    pub fn seek(&mut self, to: Position) -> Result<u64, Errno> {
        let position = match to {
            Position::Start(offset) => Some(offset),
            Position::Current(distance) => self.position.checked_add_signed(distance),
            Position::End(distance) => self.node.lock().size().checked_add_signed(distance),
        };
        self.position = position.ok_or(Errno::EINVAL)?;
        Ok(self.position)
    }
}
