//! Calls to the host. `boot/machine/tests/kernel/host.rs` says what its descriptors do.

use crate::{in_parallel, spawn};
use alloc::{format, vec, vec::Vec};
use hotplate_platform::platform;
use hotplate_protocol::{Errno, Fd, Request};

pub const PATTERN: Fd = Fd(3);
pub const SCRATCH: Fd = Fd(4);

pub fn pattern(offset: usize) -> u8 {
    (offset % 251) as u8
}

pub fn read(fd: Fd, offset: usize, output: &mut [u8]) -> Result<usize, Errno> {
    Ok(platform().call(&Request::Read { fd, offset: Some(offset as u64) }, &[], output)?.number()? as usize)
}

pub fn write(fd: Fd, offset: usize, input: &[u8]) {
    let reply = platform().call(&Request::Write { fd, offset: Some(offset as u64) }, input, &mut []);
    assert_eq!(reply.unwrap().number(), Ok(input.len() as u64));
}

pub fn print(text: &str) {
    write(Fd::STDOUT, 0, text.as_bytes());
}

pub fn wall_time() {
    print(&format!("{}", platform().wall_time().as_secs()));
}

pub fn big_calls() {
    const SIZE: usize = (5 << 20) + 3;
    let input: Vec<u8> = (0..SIZE).map(pattern).collect();
    write(SCRATCH, 0, &input);
    // A short read leaves the rest of the buffer alone.
    let mut output = vec![0xaa; SIZE + 2];
    assert_eq!(read(SCRATCH, 0, &mut output), Ok(SIZE));
    assert!(output[..SIZE] == input && output[SIZE..] == [0xaa; 2]);
    assert_eq!(read(Fd(99), 0, &mut output), Err(Errno::EBADF));

    // A request and a reply that are longer than a fragment.
    let path = &input[..200_000];
    assert!(platform().ask(&Request::RealPath { path: path.to_vec() }).unwrap().bytes().unwrap() == path);
}

/// Standard input has nothing until something is printed, and meanwhile holds up no other call.
pub fn concurrent_calls() {
    let reader = spawn(|| {
        let mut line = [0; 16];
        let length = read(Fd::STDIN, 0, &mut line).unwrap();
        assert_eq!(&line[..length], b"done");
    });
    in_parallel(16, |thread| {
        for round in 0..20 {
            let (offset, length) = (thread << 17, 1 + (thread * 7919 + round * 12_007) % 100_000);
            let (mut original, mut copy) = (vec![0; length], vec![0; length]);
            assert_eq!(read(PATTERN, offset + round, &mut original), Ok(length));
            assert_eq!(original[length - 1], pattern(offset + round + length - 1));
            write(SCRATCH, offset, &original);
            assert_eq!(read(SCRATCH, offset, &mut copy), Ok(length));
            assert!(copy == original);
        }
    });
    print("done");
    reader.join();
}
