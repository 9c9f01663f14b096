//! The QEMU process: its command line, its lifetime and its last words.

use crate::{
    Accel, Error, Machine, Model,
    mailbox::{self, Mailbox},
    serial::Serial,
    symbols,
};
use hotplate_protocol::channel::{CRASH_PORT, PORT, RAMDISK_GRAIN};
use std::{
    env, fs,
    io::{self, Read},
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    path::{self, Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::{self, JoinHandle},
};

const PROGRAM: &str = "qemu-system-x86_64";
/// How much is kept of QEMU's output.
const KEPT_OUTPUT: u64 = 64 << 10;

pub struct Qemu {
    process: Process,
    complaints: JoinHandle<String>,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process has already been waited for.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Qemu {
    pub fn start(mut command: Command, channel: UnixStream, uart: UnixStream) -> Result<Self, Error> {
        // In a group of its own QEMU gets no signals from the terminal: the launcher decides what they mean.
        command.process_group(0).stdin(OwnedFd::from(channel)).stdout(OwnedFd::from(uart)).stderr(Stdio::piped());
        let mut process = Process(command.spawn()?);
        let complaints = collect(process.0.stderr.take().expect("the stream is piped"))?;
        Ok(Self { process, complaints })
    }

    /// Says why QEMU has closed the channel although the kernel has not asked to exit.
    pub fn post_mortem(mut self, kernel: &Path, serial: &Serial) -> io::Result<Error> {
        let status = self.process.0.wait()?;
        let (uart, complaints) = (serial.log(), self.complaints.join().unwrap_or_default());
        Ok(Error(if !uart.is_empty() {
            symbols::annotate(&uart, kernel)
        } else if status.success() && complaints.is_empty() {
            "the machine has stopped without an exit status: a triple fault, or QEMU was told to quit".into()
        } else {
            format!("QEMU has ended ({status})\n{complaints}").trim_end().into()
        }))
    }
}

fn collect(mut stream: impl Read + Send + 'static) -> io::Result<JoinHandle<String>> {
    thread::Builder::new().spawn(move || {
        let mut kept = Vec::new();
        // A stream that fails has simply ended.
        let _ = stream.by_ref().take(KEPT_OUTPUT).read_to_end(&mut kept);
        let _ = io::copy(&mut stream, &mut io::sink());
        String::from_utf8_lossy(&kept).into_owned()
    })
}

fn find_program(name: &str) -> Option<PathBuf> {
    let found = env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file());
    path::absolute(found?).ok()
}

/// Without hardware support `/dev/kvm` may still open, and is then far slower than TCG.
fn has_fast_kvm() -> bool {
    let has_flag = || {
        let lines = io::BufRead::lines(io::BufReader::new(fs::File::open("/proc/cpuinfo").ok()?));
        let flags = lines.map_while(Result::ok).find(|line| line.starts_with("flags"))?;
        Some(flags.split_whitespace().any(|flag| flag == "vmx" || flag == "svm"))
    };
    has_flag() == Some(true) && fs::File::options().read(true).write(true).open("/dev/kvm").is_ok()
}

impl Accel {
    /// QEMU's name for the accelerator that this comes to on this host.
    pub fn name_in_effect(self) -> &'static str {
        if self == Self::Kvm || self == Self::Auto && has_fast_kvm() { "kvm" } else { "tcg" }
    }
}

pub fn command(machine: &Machine, mailbox: Option<&Mailbox>) -> Result<Command, Error> {
    let missing = || Error(format!("{PROGRAM} is not on the PATH; install it with: sudo apt install qemu-system-x86"));
    let qemu = find_program(PROGRAM).ok_or_else(missing)?;
    // Through util-linux's `setpriv`, Linux kills QEMU when this thread ends, even if that is by SIGKILL.
    let mut command = match find_program("setpriv") {
        Some(setpriv) => {
            let mut command = Command::new(setpriv);
            command.args(["--pdeathsig", "KILL"]).arg(qemu);
            command
        }
        None => Command::new(qemu),
    };

    let (model, serial_device) = match machine.model {
        Model::Microvm => (
            "microvm,acpi=off,pic=off,pit=off,rtc=off,x-option-roms=off,auto-kernel-cmdline=off",
            "virtio-serial-device",
        ),
        Model::Q35 => ("q35,sata=off,smbus=off,smm=off,vmport=off", "virtio-serial-pci"),
    };
    let accel = machine.accel.name_in_effect();
    let cpu = if accel == "kvm" { "host" } else { "max" };
    command.args(["-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"]);
    command.args(["-machine", model, "-accel", accel, "-cpu", cpu]);
    command.args(["-smp", &machine.cpus.to_string(), "-m", &format!("{}M", machine.memory.div_ceil(1 << 20))]);
    if mailbox.is_some() || machine.ramdisk.is_some() {
        add_memory_nodes(&mut command, machine, mailbox)?;
    }
    command.args(["-chardev", "socket,id=uart,fd=1", "-serial", "chardev:uart"]);
    command.args(["-device", &format!("isa-debug-exit,iobase={CRASH_PORT:#x}")]);
    command.args(["-global", "virtio-mmio.force-legacy=off", "-chardev", "socket,id=channel,fd=0"]);
    command.args(["-device", &format!("{serial_device},max_ports={}", PORT + 1)]);
    command.args(["-device", &format!("virtserialport,chardev=channel,nr={PORT}")]);
    // `-kernel` takes its argument as it is, commas included.
    command.arg("-kernel").arg(&machine.kernel);
    if let Some(socket) = &machine.gdb {
        let device = format!("socket,id=gdb,server=on,wait=off,path={}", escaped(socket));
        command.args(["-S", "-chardev", &device, "-gdb", "chardev:gdb"]);
    }
    command.args(&machine.extra_arguments);
    Ok(command)
}

/// As the value of an option, which a single comma would end.
fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace(',', ",,")
}

/// Files become memory nodes, between two of plain memory. `-initrd` would copy the ramdisk; this way it costs only
/// the pages that are touched.
fn add_memory_nodes(command: &mut Command, machine: &Machine, mailbox: Option<&Mailbox>) -> Result<(), Error> {
    const PLAIN: &str = "memory-backend-ram";
    let file = |path: &Path, share| format!("memory-backend-file,share={share},mem-path={}", escaped(path));
    let end = |nodes: &[(String, u64)]| nodes.iter().map(|(_, size)| size).sum::<u64>();
    let mut nodes = vec![(PLAIN.to_owned(), mailbox::ADDRESS)];
    nodes.extend(mailbox.map(|mailbox| (file(&mailbox.path, "on"), RAMDISK_GRAIN)));
    if let Some(ramdisk) = &machine.ramdisk {
        let length = ramdisk.metadata()?.len();
        command.args(["-append", &format!("ramdisk={}+{length}", end(&nodes))]);
        nodes.push((file(ramdisk, "off"), length));
    }
    let rest = machine.memory.next_multiple_of(1 << 20).checked_sub(end(&nodes)).filter(|&size| size > 0);
    nodes.push((PLAIN.into(), rest.ok_or_else(|| Error("the machine has too little memory for its ramdisk".into()))?));
    for (node, (backend, size)) in nodes.into_iter().enumerate() {
        command.args(["-object", &format!("{backend},id=node{node},size={size}")]);
        command.args(["-numa", &format!("node,memdev=node{node}")]);
    }
    Ok(())
}
