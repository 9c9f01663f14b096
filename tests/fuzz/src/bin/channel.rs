//! Any bytes from the kernel to the launcher, over a real socket. The host behind it touches no file.
#![no_main]

use hotplate_machine::{Ending, Machine};
use hotplate_protocol::{Errno, Host, Reply, Request, VmConfig};
use std::{
    io::{self, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    sync::Arc,
};

struct Echo;

impl Host for Echo {
    fn call(&self, request: &Request, input: &[u8], _: &mut [u8]) -> Result<Reply, Errno> {
        if let Request::Close { .. } = request { Err(Errno::EBADF) } else { Ok(Reply::Number(input.len() as u64)) }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (ours, mut guest) = UnixStream::pair().unwrap();
    let endings = Machine::new("unused".into(), 1 << 20).serve(ours, &VmConfig::default(), Arc::new(Echo)).unwrap();
    guest.write_all(bytes).and_then(|()| guest.shutdown(Shutdown::Write)).unwrap();
    // The server closes the socket when its last thread has ended. Bytes that it has not read make that an error.
    let _ = io::copy(&mut guest, &mut io::sink());
    let has_panicked = |ending| matches!(ending, Ending::Broken(cause) if cause.contains("panicked"));
    assert!(!endings.iter().any(has_panicked));
});
