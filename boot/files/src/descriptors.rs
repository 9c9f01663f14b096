//! The guest's table of open files. A request holds its file, so closing one never disturbs a call in progress.

use crate::{fail, open_file::OpenFile, view::Visibility};
use hotplate_protocol::{Errno, Fd};
use std::{
    io,
    os::fd::{AsFd, BorrowedFd},
    sync::{Arc, Mutex},
};

const STANDARD_STREAMS: [&str; 3] = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];

pub(crate) struct Descriptors(Mutex<Table>);

struct Table {
    files: Vec<Option<Arc<OpenFile>>>,
    /// Never holds the number of a standard stream, so that no file receives what is meant for one.
    free: Vec<usize>,
}

impl Descriptors {
    pub fn with_standard_streams() -> io::Result<Self> {
        let adopt = |(stream, path): (BorrowedFd<'_>, &str)| {
            Ok(Some(Arc::new(OpenFile::new(stream.try_clone_to_owned()?, path.into(), Visibility::Device))))
        };
        let (input, output, error) = (io::stdin(), io::stdout(), io::stderr());
        let streams = [input.as_fd(), output.as_fd(), error.as_fd()];
        let files = streams.into_iter().zip(STANDARD_STREAMS).map(adopt).collect::<io::Result<_>>()?;
        Ok(Self(Mutex::new(Table { files, free: Vec::new() })))
    }

    pub fn empty_standard_input(&self) -> io::Result<()> {
        let file = std::fs::File::open("/dev/null")?;
        let empty = OpenFile::new(file.into(), STANDARD_STREAMS[0].into(), Visibility::Device);
        self.0.lock().unwrap().files[0] = Some(Arc::new(empty));
        Ok(())
    }

    /// The stream that a path such as `/dev/stdin` names.
    pub fn standard_stream(&self, path: &[u8]) -> Option<Arc<OpenFile>> {
        let number = STANDARD_STREAMS.iter().position(|name| name.as_bytes() == path)?;
        self.get(Fd(number as i32)).ok()
    }

    pub fn get(&self, fd: Fd) -> io::Result<Arc<OpenFile>> {
        self.0.lock().unwrap().files.get(fd.0 as usize).cloned().flatten().map_or_else(|| fail(Errno::EBADF), Ok)
    }

    pub fn count(&self) -> usize {
        self.0.lock().unwrap().files.iter().flatten().count()
    }

    pub fn add(&self, file: Arc<OpenFile>) -> Fd {
        let mut table = self.0.lock().unwrap();
        let number = table.free.pop().unwrap_or_else(|| {
            table.files.push(None);
            table.files.len() - 1
        });
        table.files[number] = Some(file);
        Fd(number as i32)
    }

    pub fn remove(&self, fd: Fd) -> io::Result<()> {
        let number = fd.0 as usize;
        let mut table = self.0.lock().unwrap();
        let Some(file) = table.files.get_mut(number).and_then(Option::take) else { return fail(Errno::EBADF) };
        if number >= STANDARD_STREAMS.len() {
            table.free.push(number);
        }
        // Closing can be slow, so it happens outside the lock.
        drop(table);
        drop(file);
        Ok(())
    }
}
