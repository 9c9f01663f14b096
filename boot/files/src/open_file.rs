//! The operations on an open file.

use crate::{
    bytes, fail, system,
    view::{View, Visibility},
    waiting::Waiting,
};
use hotplate_protocol::{Errno, LockKind, Position, Stat};
use nix::{fcntl::FcntlArg, libc};
use rustix::{
    event::PollFlags,
    fs::{self, Mode, Timestamps, XattrFlags},
    termios::{self, LocalModes, OptionalActions},
};
use std::{
    fs::File,
    io::{self, ErrorKind, Seek, SeekFrom},
    os::fd::{AsFd, BorrowedFd, OwnedFd},
    path::PathBuf,
};

/// Linux's limit on the list of a file's extended attributes.
const MAX_ATTRIBUTE_LIST: usize = 64 << 10;

pub(crate) struct OpenFile {
    pub file: File,
    pub path: PathBuf,
    pub visibility: Visibility,
    pub waiting: Waiting,
}

impl AsFd for OpenFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl OpenFile {
    pub fn new(file: OwnedFd, path: PathBuf, visibility: Visibility) -> Self {
        Self { file: file.into(), path, visibility, waiting: Waiting::default() }
    }

    /// Linux lets a descriptor that is open only for reading change its file's metadata; the view does not.
    fn changeable(&self) -> io::Result<&File> {
        if self.visibility == Visibility::Writable { Ok(&self.file) } else { fail(Errno::EROFS) }
    }

    /// Blocks even on an inherited stream that someone has made non-blocking.
    fn transfer(&self, ready: PollFlags, mut attempt: impl FnMut() -> rustix::io::Result<usize>) -> io::Result<usize> {
        loop {
            match attempt() {
                Err(rustix::io::Errno::INTR) => {}
                Err(rustix::io::Errno::AGAIN) => self.await_ready(ready)?,
                result => return Ok(result?),
            }
        }
    }

    pub fn read(&self, output: &mut [u8], offset: Option<u64>) -> io::Result<usize> {
        // Nothing could interrupt the read itself.
        if offset.is_none() && !output.is_empty() {
            self.await_ready(PollFlags::IN)?;
        }
        self.transfer(PollFlags::IN, || match offset {
            Some(offset) => rustix::io::pread(self, &mut *output, offset),
            None => rustix::io::read(self, &mut *output),
        })
    }

    pub fn write(&self, input: &[u8], offset: Option<u64>) -> io::Result<usize> {
        let mut written = 0;
        while written < input.len() {
            let attempt = self.transfer(PollFlags::OUT, || match offset {
                Some(offset) => rustix::io::pwrite(self, &input[written..], offset + written as u64),
                None => rustix::io::write(self, &input[written..]),
            });
            match attempt {
                Err(error) if written > 0 && matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    break;
                }
                count => written += count?,
            }
        }
        Ok(written)
    }

    pub fn stat(&self) -> io::Result<Stat> {
        system::stat(&self.file)
    }

    pub fn seek(&self, to: Position) -> io::Result<u64> {
        (&self.file).seek(match to {
            Position::Start(offset) => SeekFrom::Start(offset),
            Position::Current(offset) => SeekFrom::Current(offset),
            Position::End(offset) => SeekFrom::End(offset),
        })
    }

    pub fn truncate(&self, length: u64) -> io::Result<()> {
        self.file.set_len(length)
    }

    pub fn sync(&self, metadata: bool) -> io::Result<()> {
        if metadata { self.file.sync_all() } else { self.file.sync_data() }
    }

    pub fn available(&self) -> io::Result<u64> {
        let metadata = self.file.metadata()?;
        if !metadata.is_file()
            && let Ok(count) = rustix::io::ioctl_fionread(self)
        {
            return Ok(count);
        }
        Ok(metadata.len().saturating_sub((&self.file).stream_position()?))
    }

    pub fn list(&self, view: &View) -> io::Result<Vec<Vec<u8>>> {
        let mut names = Vec::new();
        if view.visibility(&self.path) == Visibility::Passage {
            names.extend(view.ways_from(&self.path).map(bytes));
        }
        if self.visibility != Visibility::Passage {
            for entry in fs::Dir::read_from(self)? {
                names.push(entry?.file_name().to_bytes().to_vec());
            }
            names.retain(|name| name != b"." && name != b"..");
        }
        Ok(names)
    }

    pub fn lock(&self, kind: LockKind, start: u64, length: u64) -> io::Result<()> {
        let kind = match kind {
            LockKind::Shared => libc::F_RDLCK,
            LockKind::Exclusive => libc::F_WRLCK,
            LockKind::Unlocked => libc::F_UNLCK,
        };
        let lock = libc::flock {
            l_type: kind as i16,
            l_whence: libc::SEEK_SET as i16,
            l_start: start as i64,
            l_len: length as i64,
            l_pid: 0,
        };
        match nix::fcntl::fcntl(self, FcntlArg::F_SETLK(&lock)) {
            Err(nix::Error::EACCES) => fail(Errno::EAGAIN),
            result => Ok(result.map(drop)?),
        }
    }

    pub fn is_appending(&self) -> io::Result<bool> {
        Ok(fs::fcntl_getfl(self)?.contains(fs::OFlags::APPEND))
    }

    pub fn is_terminal(&self) -> bool {
        termios::isatty(self)
    }

    pub fn set_echo(&self, echo: bool) -> io::Result<bool> {
        let mut settings = termios::tcgetattr(self)?;
        let was_on = settings.local_modes.contains(LocalModes::ECHO);
        settings.local_modes.set(LocalModes::ECHO, echo);
        termios::tcsetattr(self, OptionalActions::Now, &settings)?;
        Ok(was_on)
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        Ok(fs::fchmod(self.changeable()?, Mode::from_bits_truncate(mode))?)
    }

    pub fn set_owner(&self, user: Option<u32>, group: Option<u32>) -> io::Result<()> {
        std::os::unix::fs::fchown(self.changeable()?, user, group)
    }

    pub fn set_times(&self, times: &Timestamps) -> io::Result<()> {
        Ok(fs::futimens(self.changeable()?, times)?)
    }

    pub fn attribute(&self, name: &[u8], output: &mut [u8]) -> io::Result<usize> {
        Ok(fs::fgetxattr(self, name, output)?)
    }

    pub fn set_attribute(&self, name: &[u8], value: &[u8]) -> io::Result<()> {
        Ok(fs::fsetxattr(self.changeable()?, name, value, XattrFlags::empty())?)
    }

    pub fn remove_attribute(&self, name: &[u8]) -> io::Result<()> {
        Ok(fs::fremovexattr(self.changeable()?, name)?)
    }

    pub fn attribute_names(&self) -> io::Result<Vec<Vec<u8>>> {
        let mut list = vec![0u8; MAX_ATTRIBUTE_LIST];
        let length = fs::flistxattr(self, &mut list[..])?;
        Ok(list[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(<[u8]>::to_vec).collect())
    }
}
