//! The machine without a launcher, as GRUB boots it from an ISO. `docs/iso.md` is the manual.
//!
//! The ramdisk is then a [`Bundle`] with the configuration and the files. The firmware's tables and clocks say what
//! the launcher would, and the UART is the standard streams.

mod firmware;
mod line;
mod timers;

use crate::{clock, memory::files::is_in_file, platform::Metal, serial};
use alloc::{borrow::Cow, format};
use bootloader_api::BootInfo;
use core::{slice, time::Duration};
use firmware::Firmware;
use hotplate_memfs::{Device, FileSystem, Surroundings};
use hotplate_platform::{
    Platform,
    layout::JAVA_HEAP,
    sync::{Mutex, SpinLock},
};
use hotplate_protocol::{Errno, Reply, Request, Timestamp, bundle::Bundle, channel::Start};
use line::Line;
use rand_jitter::{JitterRng, rand_core::Rng};

/// Files leave this fraction of memory to everything else.
const KEPT_FROM_FILES: usize = 16;

static MACHINE: spin::Once<Machine> = spin::Once::new();

pub struct Machine {
    firmware: Firmware,
    files: SpinLock<FileSystem>,
    input: Line,
    /// Not every CPU has `rdrand`, and QEMU's default one does not.
    entropy: Mutex<JitterRng<fn() -> u64>>,
    /// The console has the terminal, so Java code finds its input at an end.
    has_console: bool,
}

pub fn machine() -> Option<&'static Machine> {
    MACHINE.get()
}

fn timestamp(time: Duration) -> Timestamp {
    Timestamp { seconds: time.as_secs() as i64, nanoseconds: time.subsec_nanos() }
}

/// None if the ramdisk is no bundle.
pub fn start(boot_info: &BootInfo) -> Option<Start> {
    let ramdisk = boot_info.ramdisk_addr.into_option()?;
    // SAFETY: the ramdisk is mapped for good. Only a boot image is ever changed, and nothing of that is kept here.
    let Bundle { mut config, files } =
        Bundle::decode(unsafe { slice::from_raw_parts(ramdisk as _, boot_info.ramdisk_len as usize) })?;
    serial::leave_out_marks();
    let firmware = Firmware::read(boot_info.rsdp_addr.into_option().expect("the firmware has no ACPI tables"));
    let (cpus, ticks_per_second, wall_time) = (firmware.cpus, timers::calibrate(firmware.timer), timers::read_date());
    let files =
        FileSystem::new(files.into_iter().map(|(path, bytes)| (path, bytes.map(|it| &**it))), timestamp(wall_time));
    if config.max_heap == 0 {
        let half = (Metal.physical_memory().free / 2) >> 20 << 20;
        config.max_heap = (half.min(JAVA_HEAP.len()) as u64).max(config.min_heap);
    }
    MACHINE.call_once(|| Machine {
        firmware,
        files: SpinLock::new(files),
        input: Line::default(),
        entropy: Mutex::new(JitterRng::new_with_timer(clock::ticks)),
        has_console: config.program.console_reads_input(),
    });
    Some(Start { cpus, ticks_per_second, wall_time, memory_is_zero: false, mailbox: None, config })
}

impl Machine {
    pub fn call(&self, request: &Request, input: &[u8], outputs: &mut [&mut [u8]]) -> Result<Reply, Errno> {
        let input = if is_in_file(input) { Cow::Owned(input.to_vec()) } else { Cow::Borrowed(input) };
        match (request, outputs) {
            (_, [output]) => self.serve(request, &input, output),
            (&Request::Read { fd, offset: Some(start) }, outputs) => {
                let read = |done, output: &mut &mut [u8]| {
                    Ok(done + self.serve(&Request::Read { fd, offset: Some(start + done) }, &[], output)?.number()?)
                };
                outputs.iter_mut().try_fold(0, read).map(Reply::Number)
            }
            _ => Err(Errno::EINVAL),
        }
    }

    fn serve(&self, request: &Request, input: &[u8], output: &mut [u8]) -> Result<Reply, Errno> {
        let device = match *request {
            Request::Read { fd, .. }
            | Request::Write { fd, .. }
            | Request::Available { fd }
            | Request::SetEcho { fd, .. } => self.files.with(|files| files.device(fd)),
            Request::Log => Some(Device::Terminal),
            Request::Entropy => Some(Device::Random),
            _ => None,
        };
        let Some(device) = device else {
            let memory = Metal.physical_memory();
            let room = memory.free.saturating_sub(memory.total / KEPT_FROM_FILES);
            let around = Surroundings { now: timestamp(clock::wall_time()), total_memory: memory.total, room };
            return self.files.with(|files| files.serve(request, input, output, around));
        };
        let has_input = device == Device::Terminal && !self.has_console;
        let count = match (request, device) {
            (Request::Write { .. } | Request::Log, Device::Terminal) => {
                serial::write(input);
                input.len()
            }
            (Request::Write { .. }, _) => input.len(),
            (&Request::SetEcho { echo, .. }, _) => self.input.set_echo(echo).into(),
            (Request::Available { .. }, _) if has_input => self.input.available(),
            (Request::Available { .. }, _) => 0,
            _ if has_input => self.input.read(output),
            (_, Device::Terminal | Device::Null) => 0,
            (_, Device::Zero) => {
                output.fill(0);
                output.len()
            }
            (_, Device::Random) => {
                self.entropy.lock().fill_bytes(output);
                output.len()
            }
        };
        Ok(Reply::Number(count as u64))
    }

    /// A machine that is off has no status, so the last line gives any but zero.
    pub fn exit(&self, status: i32) -> ! {
        if status != 0 {
            serial::write(format!("hotplate: exit status {}\n", status as u8).as_bytes());
        }
        self.power_off()
    }

    pub fn power_off(&self) -> ! {
        self.firmware.power_off()
    }
}
