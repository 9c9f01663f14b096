//! Files and streams, served by the host with Linux's meanings and error numbers.
//!
//! Paths are the host's, as bytes; a relative one starts at the working directory.

use crate::Errno;
use alloc::vec::Vec;
use serde::{Deserialize, Serialize};

/// An open file of the guest. 0, 1 and 2 are the standard streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fd(pub i32);

impl Fd {
    pub const STDIN: Self = Self(0);
    pub const STDOUT: Self = Self(1);
    pub const STDERR: Self = Self(2);
}

/// The flags of [`Request::Open`], with Linux's values.
pub mod open {
    pub const READ_ONLY: i32 = 0;
    pub const WRITE_ONLY: i32 = 0o1;
    pub const READ_WRITE: i32 = 0o2;
    pub const CREATE: i32 = 0o100;
    pub const EXCLUSIVE: i32 = 0o200;
    pub const TRUNCATE: i32 = 0o1000;
    pub const APPEND: i32 = 0o2000;
    pub const SYNC_DATA: i32 = 0o10000;
    pub const SYNC: i32 = 0o4010000;
    pub const DIRECTORY: i32 = 0o200000;
}

/// The bits of [`Request::Access`], with Linux's values.
pub mod access {
    pub const EXISTS: u32 = 0;
    pub const EXECUTE: u32 = 1;
    pub const WRITE: u32 = 2;
    pub const READ: u32 = 4;
}

/// Bulk bytes travel beside a request, not inside it: `input` goes to the host, and the host fills `output`.
///
/// A request that names no reply gets `Done`. One that fills `output` replies with the count as a `Number`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[rustfmt::skip]
pub enum Request {
    /// Takes Linux's `O_*` flags. Replies with the descriptor as a `Number`.
    Open { path: Vec<u8>, flags: i32, mode: u32 },
    Close { fd: Fd },
    /// Fills `output`, from `offset` or else from the file's position.
    Read { fd: Fd, offset: Option<u64> },
    /// Writes all of `input`. Replies with the count as a `Number`.
    Write { fd: Fd, offset: Option<u64> },
    /// Replies with a `Stat`, as does the next.
    Stat { path: Vec<u8>, follow_links: bool },
    StatOpen { fd: Fd },

    /// Replies with a second descriptor for the same open file, as a `Number`.
    Duplicate { fd: Fd },
    /// Replies with the new position as a `Number`.
    Seek { fd: Fd, to: Position },
    Truncate { fd: Fd, length: u64 },
    Sync { fd: Fd, metadata: bool },
    /// Replies with the `Number` of bytes that can be read without blocking.
    Available { fd: Fd },
    /// Replies with the `Names` in an open directory, without `.` and `..`.
    List { fd: Fd },
    /// Replies with the path that the file had when it was opened, as `Bytes`.
    PathOf { fd: Fd },
    /// Changes an advisory lock. A `length` of zero has no end. A conflict gives `EAGAIN`.
    Lock { fd: Fd, kind: LockKind, start: u64, length: u64 },
    /// Replies with the `Number` 1 for a terminal, and 0 for anything else.
    IsTerminal { fd: Fd },
    /// Replies with the `Number` 1 if every write goes to the file's end, and 0 if not.
    IsAppending { fd: Fd },
    /// Turns a terminal's echo on or off. Replies with the `Number` 1 if it was on, or else 0.
    SetEcho { fd: Fd, echo: bool },

    MakeDirectory { path: Vec<u8>, mode: u32 },
    RemoveDirectory { path: Vec<u8> },
    Unlink { path: Vec<u8> },
    Rename { from: Vec<u8>, to: Vec<u8> },
    HardLink { existing: Vec<u8>, link: Vec<u8> },
    SymbolicLink { target: Vec<u8>, link: Vec<u8> },
    /// Replies with `Bytes`, as does the next.
    ReadLink { path: Vec<u8> },
    RealPath { path: Vec<u8> },
    /// Takes [`access`] bits.
    Access { path: Vec<u8>, mode: u32 },
    SetMode { file: Target, mode: u32 },
    /// `None` leaves a value as it is, here and in the next.
    SetOwner { file: Target, user: Option<u32>, group: Option<u32> },
    SetTimes { file: Target, accessed: Option<Timestamp>, modified: Option<Timestamp> },
    /// Replies with the `Space` of the file system that holds the path.
    Space { path: Vec<u8> },
    /// Replies with the `Mounts` that hold something the guest can see.
    Mounts,

    /// Fills `output` with an extended attribute. If `output` is empty, replies with the size that it needs.
    GetAttribute { fd: Fd, name: Vec<u8> },
    /// Sets an extended attribute to `input`.
    SetAttribute { fd: Fd, name: Vec<u8> },
    RemoveAttribute { fd: Fd, name: Vec<u8> },
    /// Replies with `Names`.
    ListAttributes { fd: Fd },

    /// Replies with `Bytes`, or `ENOENT`.
    NameOf { kind: Principal, id: u32 },
    /// Replies with a `Number`, or `ENOENT`.
    IdOf { kind: Principal, name: Vec<u8> },
    /// Fills all of `output` with random bytes.
    Entropy,
    /// Replies with a `Number`.
    Figure(Figure),

    /// Replies with a `Pipe`.
    NewPipe { blocking: bool },
    /// Without blocking, a read or write that would wait gives `EAGAIN`, or the count so far.
    SetBlocking { fd: Fd, blocking: bool },
    /// One read or write that waits for the file, now or later, gives `EINTR`, or the count so far.
    Interrupt { fd: Fd },
    /// Waits until either has input. Replies with the `Number` that do.
    AwaitInput([Fd; 2]),
    /// Replies with the `Number` of a descriptor that reads as Linux's `inotify` does.
    NewWatcher,
    /// Takes Linux's `IN_*` bits. Replies with the `Number` that the directory's events carry.
    Watch { watcher: Fd, directory: Fd, events: u32 },
    StopWatching { watcher: Fd, watch: i32 },

    /// Waits for `SIGHUP`, `SIGINT`, `SIGQUIT` or `SIGTERM`, and replies with its `Number`.
    /// Asking again says that it is handled.
    NextSignal { is_shutting_down: bool },
    /// Adds `input` to the log of `-Xlog`, which no descriptor reaches. Replies with the count as a `Number`.
    Log,
    /// Appends `input` to the recording of [`crate::events`].
    Record,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Target {
    Path { path: Vec<u8>, follow_links: bool },
    Open(Fd),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Position {
    Start(u64),
    Current(i64),
    End(i64),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum LockKind {
    Shared,
    Exclusive,
    Unlocked,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Principal {
    User,
    Group,
}

/// Of the process that serves the guest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Figure {
    User,
    EffectiveUser,
    Group,
    EffectiveGroup,
    OpenFiles,
    MaxOpenFiles,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Number(u64),
    Stat(Stat),
    Bytes(Vec<u8>),
    Names(Vec<Vec<u8>>),
    Space(Space),
    Mounts(Vec<Mount>),
    /// The end to read, and the end to write.
    Pipe([Fd; 2]),
}

/// A time relative to 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanoseconds: u32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Stat {
    pub mode: u32,
    pub size: u64,
    pub device: u64,
    pub inode: u64,
    pub links: u64,
    pub user: u32,
    pub group: u32,
    /// The device that a device file stands for.
    pub special_device: u64,
    pub accessed: Timestamp,
    pub modified: Timestamp,
    pub changed: Timestamp,
    /// Not every file system keeps it.
    pub created: Option<Timestamp>,
}

impl Stat {
    const TYPE_MASK: u32 = 0o170000;
    pub const CHARACTER_DEVICE: u32 = 0o020000;
    pub const DIRECTORY: u32 = 0o040000;
    pub const REGULAR: u32 = 0o100000;

    pub fn is_directory(&self) -> bool {
        self.mode & Self::TYPE_MASK == Self::DIRECTORY
    }

    pub fn is_regular(&self) -> bool {
        self.mode & Self::TYPE_MASK == Self::REGULAR
    }
}

/// The counts are in blocks.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Space {
    pub block_size: u64,
    pub total: u64,
    pub free: u64,
    /// What an unprivileged user may fill.
    pub available: u64,
    pub longest_name: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mount {
    pub device: Vec<u8>,
    pub directory: Vec<u8>,
    pub file_system: Vec<u8>,
    pub options: Vec<u8>,
}

macro_rules! reply_contents {
    ($($method:ident: $variant:ident($content:ty),)*) => {
        /// Each method unwraps one kind of reply, and gives `EIO` for any other.
        impl Reply {
            $(pub fn $method(self) -> Result<$content, Errno> {
                if let Self::$variant(content) = self { Ok(content) } else { Err(Errno::EIO) }
            })*
        }
    };
}

reply_contents! {
    number: Number(u64),
    stat: Stat(Stat),
    bytes: Bytes(Vec<u8>),
    names: Names(Vec<Vec<u8>>),
    space: Space(Space),
    mounts: Mounts(Vec<Mount>),
    pipe: Pipe([Fd; 2]),
}

/// Whatever answers requests. A call may block, and many threads call at once.
pub trait Host: Sync {
    fn call(&self, request: &Request, input: &[u8], output: &mut [u8]) -> Result<Reply, Errno>;

    /// Makes a request that has no bulk bytes.
    fn ask(&self, request: &Request) -> Result<Reply, Errno> {
        self.call(request, &[], &mut [])
    }
}
