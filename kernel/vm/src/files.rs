//! The files that the VM itself reads and writes.

use crate::{log::fail, prelude::*};
use hotplate_platform::FileMapping;
use hotplate_protocol::{Errno, Fd, Reply, Request, open};

/// The most that one request carries.
const PIECE: usize = 4 << 20;

/// A whole file that a user has named.
pub fn read(path: &str, limit: usize) -> core::result::Result<Vec<u8>, Errno> {
    let number = |reply| if let Reply::Number(number) = reply { Ok(number) } else { Err(Errno::EIO) };
    let request = Request::Open { path: path.into(), flags: open::READ_ONLY, mode: 0 };
    let file = File { fd: Fd(platform().ask(&request).and_then(number)? as i32), path: path.into() };
    let (mut bytes, mut piece) = (Vec::new(), alloc::vec![0; 64 << 10]);
    while bytes.len() <= limit {
        match platform().call(&Request::Read { fd: file.fd, offset: None }, &[], &mut piece).and_then(number)? {
            0 => return Ok(bytes),
            count => bytes.extend_from_slice(&piece[..count as usize]),
        }
    }
    Err(Errno::EFBIG)
}

/// One that the VM cannot go on without, so any failure ends the machine.
pub struct File {
    fd: Fd,
    path: String,
}

impl File {
    pub fn open(path: &str, flags: i32) -> Self {
        let mut file = Self { fd: Fd(-1), path: path.into() };
        file.fd = Fd(file.count(Request::Open { path: path.into(), flags, mode: 0o600 }, &[], &mut []) as i32);
        file
    }

    pub fn fail(&self, cause: impl core::fmt::Display) -> ! {
        fail(format_args!("{}: {cause}", self.path))
    }

    fn call(&self, request: Request, input: &[u8], output: &mut [u8]) -> Reply {
        platform().call(&request, input, output).unwrap_or_else(|errno| self.fail(errno))
    }

    fn count(&self, request: Request, input: &[u8], output: &mut [u8]) -> usize {
        let Reply::Number(count) = self.call(request, input, output) else { unreachable!("the reply is a number") };
        count as usize
    }

    fn size(&self) -> usize {
        let Reply::Stat(stat) = self.call(Request::StatOpen { fd: self.fd }, &[], &mut []) else {
            unreachable!("the reply to StatOpen is a Stat")
        };
        stat.size as usize
    }

    /// Fills `bytes`, from `offset` or else from the file's position.
    pub fn read(&self, bytes: &mut [u8], offset: Option<usize>) {
        let mut done = 0;
        while done < bytes.len() {
            let request = Request::Read { fd: self.fd, offset: offset.map(|offset| (offset + done) as u64) };
            let end = bytes.len().min(done + PIECE);
            match self.count(request, &[], &mut bytes[done..end]) {
                0 => self.fail("the file ends too early"),
                count => done += count,
            }
        }
    }

    pub fn read_all(&self) -> Vec<u8> {
        let mut bytes = alloc::vec![0; self.size()];
        self.read(&mut bytes, Some(0));
        bytes
    }

    pub fn write(&self, bytes: &[u8]) {
        for piece in bytes.chunks(PIECE) {
            self.call(Request::Write { fd: self.fd, offset: None }, piece, &mut []);
        }
    }

    /// The whole file, read on demand and mapped for good.
    pub fn map(&self) -> &'static [u8] {
        let size = self.size();
        let address =
            platform().map_file(self.fd, 0, size, FileMapping::ReadOnly).unwrap_or_else(|errno| self.fail(errno));
        // SAFETY: the mapping is never removed.
        unsafe { core::slice::from_raw_parts(address as *const u8, size) }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        let _: core::result::Result<_, Errno> = platform().call(&Request::Close { fd: self.fd }, &[], &mut []);
    }
}
