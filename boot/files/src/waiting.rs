//! Pipes and directory watchers, and waiting for any stream in a way that the guest can interrupt.

use crate::{fail, open_file::OpenFile, view::Visibility};
use hotplate_protocol::Errno;
use rustix::{
    event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd},
    fs::inotify::{self, CreateFlags, WatchFlags},
    pipe::PipeFlags,
};
use std::{
    io,
    os::fd::{AsRawFd, OwnedFd},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// How requests wait for one open file. This is the guest's choice, whatever mode the host's descriptor has.
#[derive(Default)]
pub(crate) struct Waiting {
    never: AtomicBool,
    /// Readable while an interrupt is pending. Most files never need one.
    interrupt: OnceLock<OwnedFd>,
}

fn poll(files: &mut [PollFd], timeout: Option<&Timespec>) -> io::Result<usize> {
    Ok(rustix::io::retry_on_intr(|| rustix::event::poll(files, timeout))?)
}

fn nameless(file: OwnedFd) -> OpenFile {
    OpenFile::new(file, "".into(), Visibility::Device)
}

/// The end to read, and the end to write.
pub(crate) fn pipe() -> io::Result<[OpenFile; 2]> {
    Ok(<[_; 2]>::from(rustix::pipe::pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK)?).map(nameless))
}

pub(crate) fn watcher() -> io::Result<OpenFile> {
    Ok(nameless(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?))
}

/// Waits until either has input, and returns how many do.
pub(crate) fn await_input(files: [&OpenFile; 2]) -> io::Result<usize> {
    poll(&mut files.map(|file| PollFd::new(file, PollFlags::IN)), None)
}

impl OpenFile {
    pub fn set_blocking(&self, blocking: bool) {
        self.waiting.never.store(!blocking, Relaxed);
    }

    fn interrupt_event(&self) -> io::Result<&OwnedFd> {
        let event = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        Ok(self.waiting.interrupt.get_or_init(|| event))
    }

    pub fn interrupt(&self) -> io::Result<()> {
        Ok(rustix::io::write(self.interrupt_event()?, &1u64.to_ne_bytes()).map(drop)?)
    }

    pub fn await_ready(&self, ready: PollFlags) -> io::Result<()> {
        if poll(&mut [PollFd::new(self, ready)], Some(&Timespec::default()))? > 0 {
            return Ok(());
        }
        if self.waiting.never.load(Relaxed) {
            return fail(Errno::EAGAIN);
        }
        let interrupt = self.interrupt_event()?;
        loop {
            let mut files = [PollFd::new(self, ready), PollFd::new(interrupt, PollFlags::IN)];
            poll(&mut files, None)?;
            if !files[0].revents().is_empty() {
                return Ok(());
            }
            // Of several waiters, the one that takes the interrupt gives up.
            if rustix::io::read(interrupt, &mut [0; 8]).is_ok() {
                return fail(Errno::EINTR);
            }
        }
    }

    /// Events name a folder's entries, so one that hides some cannot be watched.
    pub fn watch(&self, directory: &Self, events: u32) -> io::Result<i32> {
        if directory.visibility == Visibility::Passage {
            return fail(Errno::EACCES);
        }
        let events = WatchFlags::from_bits_truncate(events) & WatchFlags::ALL_EVENTS | WatchFlags::ONLYDIR;
        Ok(inotify::add_watch(self, format!("/proc/self/fd/{}", directory.file.as_raw_fd()), events)?)
    }

    pub fn stop_watching(&self, watch: i32) -> io::Result<()> {
        Ok(inotify::remove_watch(self, watch)?)
    }
}
