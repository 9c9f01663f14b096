//! Names: finding, making, moving and removing them. There are no symbolic links, so `..` is simply the parent.

use crate::node::{Contents, Entries, Node, Shared};
use alloc::{sync::Arc, vec::Vec};
use hotplate_protocol::{Errno, Stat, Timestamp, bundle::WORKING_DIRECTORY};

pub const LONGEST_NAME: usize = 255;

pub struct Tree {
    root: Shared<Node>,
    inodes: u64,
}

fn names(path: &[u8]) -> Result<Vec<&[u8]>, Errno> {
    let start = if path.first().ok_or(Errno::ENOENT)? == &b'/' { "" } else { WORKING_DIRECTORY };
    let mut names = Vec::new();
    for name in [start.as_bytes(), path].into_iter().flat_map(|part| part.split(|&byte| byte == b'/')) {
        match name {
            b"" | b"." => {}
            b".." => _ = names.pop(),
            _ if name.len() > LONGEST_NAME => return Err(Errno::ENAMETOOLONG),
            _ => names.push(name),
        }
    }
    Ok(names)
}

pub fn absolute(path: &[u8]) -> Result<Vec<u8>, Errno> {
    Ok([b"/".into(), names(path)?.join(&b'/')].concat())
}

impl Tree {
    pub fn new() -> Self {
        let root = Node { contents: Contents::Folder(Entries::new()), stat: Stat { mode: 0o755, ..Stat::default() } };
        Self { root: Arc::new(root.into()), inodes: 0 }
    }

    fn follow(&self, names: &[&[u8]]) -> Result<Shared<Node>, Errno> {
        names
            .iter()
            .try_fold(self.root.clone(), |node, &name| node.lock().entries()?.get(name).cloned().ok_or(Errno::ENOENT))
    }

    pub fn find(&self, path: &[u8]) -> Result<Shared<Node>, Errno> {
        self.follow(&names(path)?)
    }

    /// Lends the entries of the folder that holds a path's last name.
    fn in_parent<R>(&self, path: &[u8], action: impl FnOnce(&mut Entries, &[u8]) -> R) -> Result<R, Errno> {
        let names = names(path)?;
        let (name, parents) = names.split_last().ok_or(Errno::EBUSY)?;
        Ok(action(self.follow(parents)?.lock().entries()?, name))
    }

    pub fn link(&mut self, path: &[u8], node: Shared<Node>) -> Result<(), Errno> {
        if self.find(path).is_ok() {
            return Err(Errno::EEXIST);
        }
        self.in_parent(path, |entries, name| entries.insert(name.into(), node.clone()))?;
        node.lock().stat.links += 1;
        Ok(())
    }

    pub fn create(
        &mut self,
        path: &[u8],
        contents: Contents,
        mode: u32,
        now: Timestamp,
    ) -> Result<Shared<Node>, Errno> {
        self.inodes += 1;
        let times = Stat { accessed: now, modified: now, changed: now, created: Some(now), ..Stat::default() };
        let node = Arc::new(spin::Mutex::new(Node { contents, stat: Stat { mode, inode: self.inodes, ..times } }));
        self.link(path, node.clone()).map(|()| node)
    }

    pub fn remove(&mut self, path: &[u8], is_folder: bool) -> Result<(), Errno> {
        let node = self.find(path)?;
        match (node.lock().entries(), is_folder) {
            (Ok(_), false) => return Err(Errno::EISDIR),
            (Ok(entries), true) if !entries.is_empty() => return Err(Errno::ENOTEMPTY),
            (Err(error), true) => return Err(error),
            _ => {}
        }
        self.unlink(path, &node)
    }

    fn unlink(&mut self, path: &[u8], node: &Shared<Node>) -> Result<(), Errno> {
        self.in_parent(path, |entries, name| entries.remove(name))?;
        node.lock().stat.links -= 1;
        Ok(())
    }

    pub fn rename(&mut self, from: &[u8], to: &[u8]) -> Result<(), Errno> {
        let node = self.find(from)?;
        let is_folder = node.lock().is_folder();
        match self.find(to) {
            Ok(old) if Arc::ptr_eq(&old, &node) => return Ok(()),
            _ if is_folder && names(to)?.starts_with(&names(from)?) => return Err(Errno::EINVAL),
            Ok(_) => self.remove(to, is_folder)?,
            Err(_) => {}
        }
        self.link(to, node.clone())?;
        self.unlink(from, &node)
    }
}
