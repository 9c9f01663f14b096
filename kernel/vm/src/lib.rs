//! The Java virtual machine.
#![no_std]

use hotplate_protocol::{STATUS_FAILURE, VmConfig};

/// Runs the program and ends the machine with its status. The caller is any thread of the installed platform.
pub fn run(_config: VmConfig) -> ! {
    hotplate_platform::platform().exit(STATUS_FAILURE)
}
