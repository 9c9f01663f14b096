//! Who answers the VM's requests: the launcher over the channel, or on an ISO the kernel itself.
//!
//! Either holds a lock that a fault on a mapped file would need, so buffers in mapped files go through copies.

use crate::{channel, memory::files::is_in_file, standalone};
use alloc::vec;
use hotplate_protocol::{Errno, Reply, Request};

/// The most that one call reads into a mapped file.
const MAX_COPIED_OUTPUT: usize = 1 << 20;

pub fn call(request: &Request, input: &[u8], output: &mut [u8]) -> Result<Reply, Errno> {
    if !is_in_file(output) {
        return call_scattered(request, input, &mut [output]);
    }
    let mut copy = vec![0; output.len().min(MAX_COPIED_OUTPUT)];
    let reply = call_scattered(request, input, &mut [&mut copy])?;
    let filled = reply.filled(copy.len());
    output[..filled].copy_from_slice(&copy[..filled]);
    Ok(reply)
}

/// Fills the buffers in order, and uses up the list of them. None is in a mapped file. Only a read with an offset has
/// more than one.
pub fn call_scattered(request: &Request, input: &[u8], output: &mut [&mut [u8]]) -> Result<Reply, Errno> {
    match standalone::machine() {
        Some(machine) => machine.call(request, input, output),
        None => channel::call(request, input, output),
    }
}

pub fn exit(status: i32) -> ! {
    match standalone::machine() {
        Some(machine) => machine.exit(status),
        None => channel::exit(status),
    }
}
