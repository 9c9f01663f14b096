//! A file, a folder or a device. It lasts while it has a name or is open.

use alloc::{borrow::Cow, collections::BTreeMap, sync::Arc, vec::Vec};
use hotplate_protocol::{Errno, Stat, Timestamp};

/// Everything is reached through one `&mut FileSystem`, so nobody ever waits for these locks.
pub type Shared<T> = Arc<spin::Mutex<T>>;
pub type Entries = BTreeMap<Vec<u8>, Shared<Node>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Device {
    Null,
    Zero,
    Random,
    /// The standard streams.
    Terminal,
}

pub enum Contents {
    /// What came with the machine is copied only when it is changed.
    File(Cow<'static, [u8]>),
    Folder(Entries),
    Device(Device),
}

pub struct Node {
    pub contents: Contents,
    /// Without the type and the size, which follow from the contents.
    pub stat: Stat,
}

impl Node {
    pub fn entries(&mut self) -> Result<&mut Entries, Errno> {
        if let Contents::Folder(entries) = &mut self.contents { Ok(entries) } else { Err(Errno::ENOTDIR) }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.contents, Contents::Folder(_))
    }

    pub fn size(&self) -> u64 {
        if let Contents::File(bytes) = &self.contents { bytes.len() as u64 } else { 0 }
    }

    pub fn stat(&self) -> Stat {
        let kind = match self.contents {
            Contents::File(_) => Stat::REGULAR,
            Contents::Folder(_) => Stat::DIRECTORY,
            Contents::Device(_) => Stat::CHARACTER_DEVICE,
        };
        Stat { mode: kind | self.stat.mode, size: self.size(), ..self.stat }
    }

    pub fn read(&self, output: &mut [u8], offset: u64) -> Result<usize, Errno> {
        let Contents::File(bytes) = &self.contents else { return Err(Errno::EISDIR) };
        let rest = bytes.get(offset as usize..).unwrap_or_default();
        let count = rest.len().min(output.len());
        output[..count].copy_from_slice(&rest[..count]);
        Ok(count)
    }

    /// Gives the file this length, and lends its bytes. It may take up to `room` more memory.
    pub fn resize(&mut self, length: u64, room: usize, now: Timestamp) -> Result<&mut [u8], Errno> {
        let Contents::File(contents) = &mut self.contents else { return Err(Errno::EINVAL) };
        let length = length as usize;
        if !matches!(contents, Cow::Owned(bytes) if (bytes.len()..=bytes.capacity()).contains(&length)) {
            let (mut new, kept) = (Vec::new(), &contents[..contents.len().min(length)]);
            // Doubling keeps appends cheap, as long as there is room for that.
            let sizes = [length.max(2 * kept.len()), length];
            sizes.into_iter().find(|&size| size <= room && new.try_reserve_exact(size).is_ok()).ok_or(Errno::ENOSPC)?;
            new.extend_from_slice(kept);
            *contents = Cow::Owned(new);
        }
        let bytes = contents.to_mut();
        bytes.resize(length, 0);
        (self.stat.modified, self.stat.changed) = (now, now);
        Ok(bytes)
    }
}
