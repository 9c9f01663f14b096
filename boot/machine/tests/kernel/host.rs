//! A host with a few files in memory.
//!
//! Standard input repeats standard output, once there is some. Descriptor 3 is an endless pattern, and 4 is a file
//! that starts empty.

use hotplate_protocol::{Errno, Fd, Host, Reply, Request};
use std::sync::{Condvar, Mutex};

const PATTERN: Fd = Fd(3);
const SCRATCH: Fd = Fd(4);

#[derive(Default)]
pub struct TestHost {
    printed: Mutex<String>,
    has_printed: Condvar,
    pub scratch: Mutex<Vec<u8>>,
}

impl TestHost {
    pub fn wait_for_output(&self) -> String {
        self.has_printed.wait_while(self.printed.lock().unwrap(), |printed| printed.is_empty()).unwrap().clone()
    }

    /// Also ends [`TestHost::wait_for_output`].
    pub fn print(&self, text: &str) {
        self.printed.lock().unwrap().push_str(text);
        self.has_printed.notify_all();
    }
}

fn copy(from: &[u8], to: &mut [u8]) -> usize {
    let count = from.len().min(to.len());
    to[..count].copy_from_slice(&from[..count]);
    count
}

impl Host for TestHost {
    fn call(&self, request: &Request, input: &[u8], output: &mut [u8]) -> Result<Reply, Errno> {
        let number = match *request {
            Request::Read { fd: Fd::STDIN, .. } => copy(self.wait_for_output().as_bytes(), output),
            Request::Read { fd: PATTERN, offset: Some(offset) } => {
                output.iter_mut().zip(offset..).for_each(|(byte, offset)| *byte = (offset % 251) as u8);
                output.len()
            }
            Request::Read { fd: SCRATCH, offset: Some(offset) } => {
                copy(self.scratch.lock().unwrap().get(offset as usize..).unwrap_or_default(), output)
            }
            Request::Write { fd: Fd::STDOUT, .. } => {
                self.print(str::from_utf8(input).unwrap());
                input.len()
            }
            Request::Write { fd: SCRATCH, offset: Some(offset) } => {
                let mut file = self.scratch.lock().unwrap();
                let length = file.len().max(offset as usize + input.len());
                file.resize(length, 0);
                copy(input, &mut file[offset as usize..])
            }
            Request::Duplicate { fd } => fd.0 as usize,
            Request::Close { .. } | Request::Sync { .. } => return Ok(Reply::Done),
            Request::RealPath { ref path } => return Ok(Reply::Bytes(path.clone())),
            _ => return Err(Errno::EBADF),
        };
        Ok(Reply::Number(number as u64))
    }
}
