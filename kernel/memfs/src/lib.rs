//! Files in memory, for a machine that has booted from an ISO and has no launcher to ask.
//!
//! It answers the same [`Request`]s with Linux's meanings, for one user who may do anything. It has no symbolic links,
//! pipes, watchers or extended attributes.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod node;
mod open_file;
mod tree;

pub use node::Device;

use alloc::{borrow::Cow, sync::Arc, vec, vec::Vec};
use hotplate_protocol::{
    Errno, Fd, Figure, Mount, Reply, Request, Space, Target, Timestamp, access,
    bundle::{TEMPORARY_FOLDER, USER, WORKING_DIRECTORY},
    open,
};
use node::{Contents, Entries, Node, Shared};
use open_file::OpenFile;
use tree::Tree;

const DEVICES: [(&str, Device); 7] = [
    ("/dev/stdin", Device::Terminal),
    ("/dev/stdout", Device::Terminal),
    ("/dev/stderr", Device::Terminal),
    ("/dev/null", Device::Null),
    ("/dev/zero", Device::Zero),
    ("/dev/random", Device::Random),
    ("/dev/urandom", Device::Random),
];
const STANDARD_STREAMS: usize = 3;
const UMASK: u32 = 0o022;
const BLOCK_SIZE: u64 = 4096;

/// What the machine says at each request.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    pub now: Timestamp,
    pub total_memory: usize,
    /// How much more the files may take.
    pub room: usize,
}

pub struct FileSystem {
    tree: Tree,
    descriptors: Vec<Option<Shared<OpenFile>>>,
}

impl FileSystem {
    /// Each file comes with its absolute path, and a folder without contents. The folders on the way are made too.
    pub fn new(files: impl IntoIterator<Item = (&'static str, Option<&'static [u8]>)>, now: Timestamp) -> Self {
        let mut this = Self { tree: Tree::new(), descriptors: Vec::new() };
        let folder = || Contents::Folder(Entries::new());
        let files = files.into_iter().chain([WORKING_DIRECTORY, TEMPORARY_FOLDER].map(|path| (path, None)));
        let files = files.map(|(path, bytes)| (path, bytes.map_or_else(folder, |bytes| Contents::File(bytes.into()))));
        for (path, contents) in files.chain(DEVICES.map(|(path, device)| (path, Contents::Device(device)))) {
            // What is there already stays.
            for (end, _) in path.match_indices('/') {
                let _ = this.tree.create(&path.as_bytes()[..end], folder(), 0o755, now);
            }
            let mode = if let Contents::Folder(_) = contents { 0o755 } else { 0o644 };
            let _ = this.tree.create(path.as_bytes(), contents, mode, now);
        }
        for (path, _) in &DEVICES[..STANDARD_STREAMS] {
            let stream = this.open(path.as_bytes(), open::READ_WRITE, 0, now).expect("the device was just made");
            this.descriptors.push(Some(stream));
        }
        this
    }

    /// Reading and writing a device is left to the caller.
    pub fn device(&self, fd: Fd) -> Option<Device> {
        if let Contents::Device(device) = self.node(fd).ok()?.lock().contents { Some(device) } else { None }
    }

    fn file(&self, fd: Fd) -> Result<Shared<OpenFile>, Errno> {
        self.descriptors.get(fd.0 as usize).cloned().flatten().ok_or(Errno::EBADF)
    }

    fn node(&self, fd: Fd) -> Result<Shared<Node>, Errno> {
        Ok(self.file(fd)?.lock().node.clone())
    }

    fn target(&self, target: &Target) -> Result<Shared<Node>, Errno> {
        match target {
            Target::Path { path, .. } => self.tree.find(path),
            Target::Open(fd) => self.node(*fd),
        }
    }

    fn add(&mut self, file: Shared<OpenFile>) -> u64 {
        let free = (STANDARD_STREAMS..).find(|&number| self.descriptors.get(number).is_none_or(Option::is_none));
        let number = free.expect("the range has no end");
        self.descriptors.resize(self.descriptors.len().max(number + 1), None);
        self.descriptors[number] = Some(file);
        number as u64
    }

    fn open(&mut self, path: &[u8], flags: i32, mode: u32, now: Timestamp) -> Result<Shared<OpenFile>, Errno> {
        let has = |flag| flags & flag != 0;
        let node = match self.tree.find(path) {
            Ok(_) if has(open::CREATE) && has(open::EXCLUSIVE) => Err(Errno::EEXIST),
            Err(Errno::ENOENT) if has(open::CREATE) => {
                self.tree.create(path, Contents::File(Cow::Borrowed(&[])), mode & !UMASK, now)
            }
            found => found,
        }?;
        match &mut *node.lock() {
            Node { contents: Contents::Folder(_), .. } if has(open::WRITE_ONLY | open::READ_WRITE) => {
                Err(Errno::EISDIR)
            }
            other if has(open::DIRECTORY) => other.entries().map(drop),
            file @ Node { contents: Contents::File(_), .. } if has(open::TRUNCATE) => file.resize(0, 0, now).map(drop),
            _ => Ok(()),
        }?;
        Ok(Arc::new(spin::Mutex::new(OpenFile { node, path: tree::absolute(path)?, flags, position: 0 })))
    }

    pub fn serve(
        &mut self,
        request: &Request,
        input: &[u8],
        output: &mut [u8],
        around: Surroundings,
    ) -> Result<Reply, Errno> {
        let (done, now) = (|()| Reply::Done, around.now);
        match request {
            Request::Open { path, flags, mode } => {
                self.open(path, *flags, *mode, now).map(|it| Reply::Number(self.add(it)))
            }
            Request::Close { fd } => self.file(*fd).map(|_| self.descriptors[fd.0 as usize] = None).map(done),
            Request::Duplicate { fd } => self.file(*fd).map(|file| Reply::Number(self.add(file))),
            Request::Read { fd, offset } => self.file(*fd)?.lock().read(output, *offset).map(Reply::Number),
            Request::Write { fd, offset } => self.file(*fd)?.lock().write(input, *offset, around).map(Reply::Number),
            Request::Seek { fd, to } => self.file(*fd)?.lock().seek(*to).map(Reply::Number),
            Request::Truncate { fd, length } => {
                self.node(*fd)?.lock().resize(*length, around.room, now).map(|_| Reply::Done)
            }
            Request::Stat { path, .. } => Ok(Reply::Stat(self.tree.find(path)?.lock().stat())),
            Request::StatOpen { fd } => Ok(Reply::Stat(self.node(*fd)?.lock().stat())),
            Request::Available { fd } => {
                Ok(Reply::Number(self.node(*fd)?.lock().size().saturating_sub(self.file(*fd)?.lock().position)))
            }
            Request::List { fd } => Ok(Reply::Names(self.node(*fd)?.lock().entries()?.keys().cloned().collect())),
            Request::PathOf { fd } => Ok(Reply::Bytes(self.file(*fd)?.lock().path.clone())),
            Request::IsAppending { fd } => Ok(Reply::Number(self.file(*fd)?.lock().is_appending().into())),
            Request::IsTerminal { fd } => Ok(Reply::Number((self.device(*fd) == Some(Device::Terminal)).into())),
            // There is no disk to reach, no other process to keep out, and no wait to interrupt.
            Request::Sync { fd, .. } | Request::Lock { fd, .. } | Request::Interrupt { fd } => {
                self.file(*fd).map(|_| Reply::Done)
            }

            Request::MakeDirectory { path, mode } => {
                self.tree.create(path, Contents::Folder(Entries::new()), mode & !UMASK, now).map(|_| Reply::Done)
            }
            Request::RemoveDirectory { path } => self.tree.remove(path, true).map(done),
            Request::Unlink { path } => self.tree.remove(path, false).map(done),
            Request::Rename { from, to } => self.tree.rename(from, to).map(done),
            Request::HardLink { existing, link } => match self.tree.find(existing)? {
                folder if folder.lock().is_folder() => Err(Errno::EPERM),
                node => self.tree.link(link, node).map(done),
            },
            Request::ReadLink { path } => self.tree.find(path).and(Err(Errno::EINVAL)),
            Request::RealPath { path } => self.tree.find(path).and(tree::absolute(path)).map(Reply::Bytes),
            Request::Access { path, mode } => {
                let is_executable = self.tree.find(path)?.lock().stat.mode & 0o111 != 0;
                if mode & access::EXECUTE == 0 || is_executable { Ok(Reply::Done) } else { Err(Errno::EACCES) }
            }
            Request::SetMode { file, mode } => self.change(file, |stat| stat.mode = mode & 0o7777),
            Request::SetOwner { file, user, group } => self.change(file, |stat| {
                (stat.user, stat.group) = (user.unwrap_or(stat.user), group.unwrap_or(stat.group))
            }),
            Request::SetTimes { file, accessed, modified } => self.change(file, |stat| {
                (stat.accessed, stat.modified) = (accessed.unwrap_or(stat.accessed), modified.unwrap_or(stat.modified));
            }),
            Request::Space { path } => {
                let [total, free] = [around.total_memory, around.room].map(|bytes| bytes as u64 / BLOCK_SIZE);
                let longest_name = tree::LONGEST_NAME as u64;
                self.tree
                    .find(path)
                    .map(|_| Reply::Space(Space { block_size: BLOCK_SIZE, total, free, available: free, longest_name }))
            }
            Request::Mounts => {
                let [device, directory, file_system, options] = ["memory", "/", "memfs", "rw"].map(Vec::from);
                Ok(Reply::Mounts(vec![Mount { device, directory, file_system, options }]))
            }

            Request::NameOf { id, .. } => (*id == 0).then(|| Reply::Bytes(USER.into())).ok_or(Errno::ENOENT),
            Request::IdOf { name, .. } => (name == USER.as_bytes()).then_some(Reply::Number(0)).ok_or(Errno::ENOENT),
            Request::Figure(Figure::OpenFiles) => Ok(Reply::Number(self.descriptors.iter().flatten().count() as u64)),
            Request::Figure(Figure::MaxOpenFiles) => Ok(Reply::Number(i32::MAX as u64)),
            Request::Figure(_) => Ok(Reply::Number(0)),
            _ => Err(Errno::ENOTSUP),
        }
    }

    fn change(&self, file: &Target, change: impl FnOnce(&mut hotplate_protocol::Stat)) -> Result<Reply, Errno> {
        change(&mut self.target(file)?.lock().stat);
        Ok(Reply::Done)
    }
}
