//! The platform takes over its process, so each test runs its scenario in a copy of this program.

use hotplate_files::{Files, View};
use hotplate_hosted::Linux;
use hotplate_platform::{
    Fault, FaultHandler, FaultKind, FileMapping,
    layout::{CODE, JAVA_HEAP, PAGE, POLLING_PAGE, STACK_GUARD},
    platform,
};
use hotplate_protocol::{Fd, Request, open};
use std::{env, ops::Range, process::Command, time::Duration};

const IN_CHILD: &str = "HOTPLATE_TEST_SCENARIO";
const RET: u8 = 0xc3;
/// Where the fault handler sends an expected fault: `mov eax, 77; ret`.
const HANDLER: usize = CODE.start + 0x800;
const HANDLED: u64 = 77;

/// Returns the child's status, standard output and standard error.
fn run(timeout: Option<Duration>, scenario: fn(Range<usize>)) -> (i32, Vec<u8>, String) {
    if env::var_os(IN_CHILD).is_none() {
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
        let output = child.env(IN_CHILD, "1").current_dir(&folder).output().unwrap();
        return (output.status.code().unwrap(), output.stdout, String::from_utf8_lossy(&output.stderr).into());
    }
    let linux =
        Linux::install(Files::new(View::new(&env::current_dir().unwrap()).unwrap()).unwrap(), None, 2, false).unwrap();
    let describe = |pc, out: &mut dyn std::fmt::Write| write!(out, "blob+{:#x}", pc - CODE.start).unwrap();
    platform().set_fault_handler(FaultHandler { redirect, describe });
    platform().commit_code(CODE.start..CODE.start + 2 * PAGE).unwrap();
    publish(HANDLER, &[0xb8, HANDLED as u8, 0, 0, 0, RET]);
    let entry = |scenario, stack| {
        // SAFETY: the argument is the function given below.
        let scenario = unsafe { std::mem::transmute::<usize, fn(Range<usize>)>(scenario) };
        scenario(stack);
        platform().exit(0);
    };
    platform().spawn(1 << 20, entry, scenario as usize).unwrap();
    linux.supervise(timeout)
}

/// Only faults in the first 0x100 bytes of code are expected.
fn redirect(fault: &mut Fault) -> bool {
    let expected = (CODE.start..CODE.start + 0x100).contains(&fault.pc) && fault.kind != FaultKind::Access(1);
    fault.pc = HANDLER;
    expected
}

fn publish(address: usize, code: &[u8]) {
    // SAFETY: the scenario's one thread is not running that code.
    unsafe { platform().write_code(address..address + code.len(), &mut |window| window.copy_from_slice(code)) }
}

fn call(address: usize, argument: usize) -> u64 {
    // SAFETY: each scenario's code follows the C convention, or is meant to end the process.
    unsafe { std::mem::transmute::<usize, extern "C" fn(usize) -> u64>(address)(argument) }
}

fn passes(scenario: fn(Range<usize>)) {
    let (status, _, report) = run(None, scenario);
    assert_eq!(status, 0, "{report}");
}

fn crashes(expected: &[&str], scenario: fn(Range<usize>)) {
    let (status, _, report) = run(None, scenario);
    assert_eq!(status, 125, "{report}");
    assert!(expected.iter().all(|text| report.contains(text)), "{report}");
}

/// `mov eax, [rdi]; ret`
const LOAD: [u8; 3] = [0x8b, 0x07, RET];

#[test]
fn a_store_to_code_faults() {
    crashes(&["page fault writing 0x8000800", "rip 0000000008000400", "blob+0x400"], |_| {
        // `mov [rdi], eax; ret`
        publish(CODE.start + 0x400, &[0x89, 0x07, RET]);
        call(CODE.start + 0x400, HANDLER);
    });
}

#[test]
fn a_jump_into_data_faults() {
    crashes(&["page fault executing 0x40000000"], |_| {
        platform().commit(JAVA_HEAP.start..JAVA_HEAP.start + PAGE).unwrap();
        // SAFETY: the page is committed.
        unsafe { *(JAVA_HEAP.start as *mut u8) = RET };
        call(JAVA_HEAP.start, 0);
    });
}

#[test]
fn the_write_window_closes() {
    passes(|_| {
        publish(CODE.start, &LOAD);
        let (across_pages, mut alias) = (CODE.start + PAGE - 1..CODE.start + PAGE + 1, 0);
        // SAFETY: nothing runs these bytes.
        unsafe { platform().write_code(across_pages, &mut |window| alias = window.as_ptr() as usize) };
        assert_eq!(call(CODE.start, alias), HANDLED);
    });
}

#[test]
fn expected_faults_are_redirected() {
    passes(|stack| {
        publish(CODE.start, &LOAD);
        assert_eq!(call(CODE.start, POLLING_PAGE), 0);
        platform().arm_polling_page(true);
        assert!(stack.len() >= 1 << 20 && stack.contains(&(&raw const stack as usize)));
        for address in [POLLING_PAGE, 8, stack.start - 4, stack.start - STACK_GUARD] {
            assert_eq!(call(CODE.start, address), HANDLED);
        }
        // `div edi; ret`
        publish(CODE.start, &[0xf7, 0xf7, RET]);
        assert_eq!(call(CODE.start, 0), HANDLED);
    });
}

#[test]
fn uncommitted_pages_come_back_as_zero() {
    passes(|_| {
        let page = JAVA_HEAP.end - PAGE..JAVA_HEAP.end;
        publish(CODE.start, &LOAD);
        platform().commit(page.clone()).unwrap();
        // SAFETY: the page is committed, and then only generated code reads it.
        unsafe {
            *(page.start as *mut u8) = 1;
            platform().uncommit(page.clone());
        }
        assert_eq!(call(CODE.start, page.start), HANDLED);
        platform().commit(page.clone()).unwrap();
        assert_eq!(call(CODE.start, page.start), 0);
    });
}

#[test]
fn a_panic_shows_rust_and_generated_frames() {
    extern "C" fn doomed() {
        panic!("on purpose");
    }
    crashes(&["on purpose", "doomed", "blob+0x416", "blob+0x409"], |_| {
        // Twice `push rbp; mov rbp, rsp; call`: to the second function, and then to `rdi`.
        publish(CODE.start + 0x400, &[0x55, 0x48, 0x89, 0xe5, 0xe8, 7, 0, 0, 0]);
        publish(CODE.start + 0x410, &[0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7]);
        call(CODE.start + 0x400, doomed as *const () as usize);
    });
}

#[test]
fn an_unexpected_stack_overflow_is_reported() {
    crashes(&["page fault writing"], |_| {
        // `call` itself.
        publish(CODE.start + 0x400, &[0xe8, 0xfb, 0xff, 0xff, 0xff]);
        call(CODE.start + 0x400, 0);
    });
}

#[test]
fn a_mapping_outlives_its_descriptor() {
    passes(|_| {
        std::fs::write("file", "abc").unwrap();
        let opened = platform().ask(&Request::Open { path: b"file".into(), flags: open::READ_WRITE, mode: 0 });
        let fd = Fd(opened.unwrap().number().unwrap() as i32);
        let address = platform().map_file(fd, 0, 3, FileMapping::Shared).unwrap();
        platform().ask(&Request::Close { fd }).unwrap();
        // SAFETY: the mapping is writable.
        unsafe { *(address as *mut u8) = b'A' };
        platform().sync_file(address..address + 3).unwrap();
        assert!(address >= JAVA_HEAP.end);
        assert_eq!(std::fs::read("file").unwrap(), b"Abc");
    });
}

#[test]
fn streams_and_status_are_the_process_s_own() {
    let (status, output, error) = run(None, |_| {
        for (fd, bytes) in [(Fd::STDOUT, &b"\0\xff\r\n"[..]), (Fd::STDERR, b"apart")] {
            platform().call(&Request::Write { fd, offset: None }, bytes, &mut []).unwrap();
        }
        platform().exit(42);
    });
    assert!(output.ends_with(b"\0\xff\r\n"));
    assert_eq!((status, error.as_str()), (42, "apart"));
}

#[test]
fn a_time_out_has_its_own_status() {
    let (status, _, error) = run(Some(Duration::from_millis(1)), |_| {
        loop {
            platform().wait(&0.into(), 0, None);
        }
    });
    assert_eq!((status, error.as_str()), (124, "hotplate: timed out\n"));
}
