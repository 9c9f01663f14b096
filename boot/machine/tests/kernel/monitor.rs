//! What QEMU itself says of the kernel's mechanisms.

use crate::{
    harness::{machine, passes, run},
    host::TestHost,
};
use hotplate_machine::{Accel, Machine};
use std::{
    collections::HashSet,
    fs,
    io::{Read, Write},
    os::unix::net::UnixStream,
    sync::Arc,
    thread,
};

const PROMPT: &str = "(qemu) ";
const FIRST_CODE_PAGE: u64 = 0x0800_0000;

fn read_to_prompt(monitor: &mut UnixStream) -> String {
    let (mut text, mut buffer) = (Vec::new(), [0; 1 << 16]);
    while !text.ends_with(PROMPT.as_bytes()) {
        let count = monitor.read(&mut buffer).unwrap();
        assert!(count > 0, "the monitor has closed");
        text.extend(&buffer[..count]);
    }
    String::from_utf8(text).unwrap()
}

/// A 4 KB piece of a line of `info tlb`.
struct Page {
    address: u64,
    frame: u64,
    is_writable: bool,
    is_executable: bool,
}

/// A line reads `0000000000100000: 0000000000100000 XGPDACTUW`, where `X` is no-execute and `P` is 2 MB.
fn parse(line: &str) -> Option<impl Iterator<Item = Page>> {
    let [address, frame, flags] = line.split([':', ' ']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] else {
        return None;
    };
    let (address, frame) = (u64::from_str_radix(address, 16).ok()?, u64::from_str_radix(frame, 16).ok()?);
    let (is_writable, is_executable) = (flags.contains('W'), !flags.contains('X'));
    let offsets = (0..if flags.contains('P') { 2 << 20 } else { 4096 }).step_by(4096);
    Some(offsets.map(move |offset| Page {
        address: address + offset,
        frame: frame + offset,
        is_writable,
        is_executable,
    }))
}

fn register(dump: &str, name: &str) -> u64 {
    let value = dump.split_once(&format!("{name}=")).unwrap().1.split_whitespace().next().unwrap();
    u64::from_str_radix(value, 16).unwrap()
}

#[test]
fn no_frame_is_both_writable_and_executable() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("monitor");
    let arguments = ["-monitor".into(), format!("unix:{},server,nowait", socket.display()).into()];
    let machine = Machine { extra_arguments: arguments.into(), ..machine(2) };
    let host = Arc::new(TestHost::default());
    let running = thread::spawn({
        let host = host.clone();
        move || host.print(&format!("{:?}", run(&machine, "faults::write_code_and_idle", &host)))
    });
    assert_eq!(host.wait_for_output(), "idle");

    let mut monitor = UnixStream::connect(socket).unwrap();
    read_to_prompt(&mut monitor);
    let mut ask = |command: &str| {
        writeln!(monitor, "{command}").unwrap();
        read_to_prompt(&mut monitor)
    };
    let (mut pages, mut roots) = (Vec::new(), HashSet::new());
    for cpu in 0..2 {
        ask(&format!("cpu {cpu}"));
        // Both CPUs end up halted in long mode.
        let registers = std::iter::repeat_with(|| ask("info registers"))
            .find(|registers| registers.contains("HLT=1") && registers.contains("CS64"))
            .unwrap();
        assert!(register(&registers, "CR0") & 1 << 16 != 0, "CR0.WP is off");
        assert!(register(&registers, "EFER") & 1 << 11 != 0, "EFER.NXE is off");
        roots.insert(register(&registers, "CR3"));
        pages.extend(ask("info tlb").lines().filter_map(parse).flatten());
    }
    writeln!(monitor, "quit").unwrap();
    running.join().unwrap();

    assert_eq!(roots.len(), 2);
    assert!(pages.iter().any(|page| page.address == FIRST_CODE_PAGE && page.is_executable));
    assert!(pages.iter().all(|page| page.address >= 1 << 20));
    let executable: HashSet<_> = pages.iter().filter(|page| page.is_executable).map(|page| page.frame).collect();
    let both = pages.iter().find(|page| page.is_writable && executable.contains(&page.frame));
    assert_eq!(both.map(|page| page.address), None);
}

fn log(items: &str, cpus: u32, test: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let extra_arguments = vec!["-d".into(), items.into(), "-D".into(), log.clone().into()];
    passes(&Machine { accel: Accel::Tcg, extra_arguments, ..machine(cpus) }, test);
    fs::read_to_string(log).unwrap()
}

#[test]
fn each_stop_is_one_page_fault() {
    let log = log("int", 2, "faults::armed_poll");
    assert_eq!(log.lines().filter(|line| line.contains("v=0e") && line.contains("CR2=0000000003ff0000")).count(), 50);
}

#[test]
fn an_idle_machine_gets_no_ticks() {
    let log = log("int", 2, "threads::idle");
    let ticks = log.split("v=2f").nth(1).unwrap().matches("v=20").count();
    // The sleep's own, which may come early and again, and any that was already set.
    assert!((1..=6).contains(&ticks), "{ticks} ticks");
}

#[test]
fn the_tlb_is_flushed_until_the_working_set_fits() {
    let flushes = |test| log("mmu", 1, test).matches("CR3 update").count();
    let (small, large) = (flushes("memory::small_working_set"), flushes("memory::large_working_set"));
    // From 256 entries to 4096 is four doublings; booting may account for some of them.
    assert!(small <= 4 && small < large && large <= 12, "{small} and {large} flushes");
}
