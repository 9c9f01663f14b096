//! The kernel's tests. Each boots `kernel/metal/examples/selftest` in QEMU and names one of its functions.

mod harness;
mod host;
mod monitor;

use harness::{fails, machine, passes, passes_on_1_2_and_4_cpus, run};
use hotplate_machine::{Machine, Model, Outcome};
use std::{
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

#[test]
fn a_store_to_code_faults() {
    let report = ["page fault: store to protected address 0x8000ffe", "at 0x8000ffe test code"];
    fails(&machine(1), "faults::store_to_code", &report);
    fails(&machine(1), "faults::store_to_kernel_text", &["page fault: store to protected address"]);
}

#[test]
fn a_jump_into_data_faults() {
    fails(&machine(1), "faults::jump_into_data", &["page fault: jump to protected address", "jump_into_data"]);
}

#[test]
fn a_stack_ends_at_its_guard() {
    fails(&machine(2), "faults::stack_overflow", &["store to stack guard address", "recurse", "recurse", "recurse"]);
}

#[test]
fn expected_faults_go_on_where_the_handler_says() {
    passes(&machine(2), "faults::redirected");
}

#[test]
fn an_armed_poll_stops_another_thread() {
    passes_on_1_2_and_4_cpus("faults::armed_poll");
}

#[test]
fn a_panic_gives_registers_and_a_backtrace() {
    let report = ["faults.rs", "on purpose, number 7", "rax", "rip", "backtrace:", "panic::inner", "panic::outer"];
    for model in [Model::Microvm, Model::Q35] {
        fails(&Machine { model, ..machine(2) }, "faults::panic", &report);
    }
}

/// Each instruction takes a microsecond, so the firmware's timer has ticked before interrupts are on.
#[test]
fn a_tick_left_by_the_firmware_does_no_harm() {
    let extra_arguments = vec!["-icount".into(), "shift=10".into()];
    fails(&Machine { model: Model::Q35, extra_arguments, ..machine(1) }, "faults::panic", &["on purpose, number 7"]);
}

#[test]
fn a_dead_machine_is_an_error() {
    fails(&machine(1), "faults::triple_fault", &["triple fault"]);
    fails(&Machine { extra_arguments: vec!["-nonsense".into()], ..machine(1) }, "", &["QEMU has ended", "-nonsense"]);
    fails(&Machine { kernel: "-no,such=kernel".into(), ..machine(1) }, "", &["QEMU has ended", "-no,such=kernel"]);
    fails(&machine(9), "", &["1 to 8 CPUs"]);
    fails(&Machine { memory: 1 << 20, ..machine(1) }, "", &["at least 16 MB"]);
}

#[test]
fn a_machine_that_never_exits_times_out() {
    let machine = Machine { timeout: Some(Duration::from_millis(200)), ..machine(1) };
    assert_eq!(run(&machine, "faults::write_code_and_idle", &Arc::default()).unwrap(), Outcome::TimedOut);
}

#[test]
fn all_cpus_run_on_both_models() {
    for (model, cpus) in
        [(Model::Microvm, 1), (Model::Microvm, 3), (Model::Microvm, 8), (Model::Q35, 1), (Model::Q35, 6)]
    {
        let host = passes(&Machine { model, ..machine(cpus) }, "threads::all_cpus_run");
        assert_eq!(host.wait_for_output(), cpus.to_string());
    }
}

#[test]
fn preemption_keeps_vector_state() {
    passes_on_1_2_and_4_cpus("threads::vector_state");
}

#[test]
fn a_guard_puts_preemption_off() {
    passes(&machine(1), "threads::no_preemption");
}

#[test]
fn threads_wait_and_wake() {
    passes_on_1_2_and_4_cpus("threads::wait_and_wake");
}

#[test]
fn waits_time_out() {
    passes_on_1_2_and_4_cpus("threads::time_outs");
    passes(&Machine { model: Model::Q35, ..machine(2) }, "threads::time_outs");
}

#[test]
fn thousands_of_threads_run_and_reuse_stacks() {
    passes(&Machine { memory: 128 << 20, ..machine(2) }, "threads::many");
    passes(&machine(2), "threads::too_many");
}

#[test]
fn committed_memory_is_zero_on_demand() {
    for model in [Model::Microvm, Model::Q35] {
        passes(&Machine { model, memory: 5 << 30, ..machine(2) }, "memory::demand_zero");
    }
}

#[test]
fn commit_grants_only_what_there_is() {
    passes(&machine(1), "memory::accounted");
}

#[test]
fn mapped_files_are_read_on_demand() {
    passes_on_1_2_and_4_cpus("files::read");
}

#[test]
fn a_mapped_file_may_be_larger_than_memory() {
    passes(&machine(2), "files::larger_than_memory");
}

#[test]
fn shared_mappings_reach_the_file() {
    assert!(passes(&machine(2), "files::write").scratch.lock().unwrap().starts_with(b"exit"));
}

#[test]
fn calls_may_be_big() {
    for model in [Model::Microvm, Model::Q35] {
        passes(&Machine { model, ..machine(2) }, "host::big_calls");
    }
}

#[test]
fn a_blocked_call_holds_up_no_other() {
    passes_on_1_2_and_4_cpus("host::concurrent_calls");
    passes(&Machine { model: Model::Q35, ..machine(2) }, "host::concurrent_calls");
}

#[test]
fn the_wall_time_is_the_hosts() {
    let now = || UNIX_EPOCH.elapsed().unwrap().as_secs();
    let (machine, before) = (machine(1), now());
    let seen: u64 = passes(&machine, "host::wall_time").wait_for_output().parse().unwrap();
    // The guest's clock is behind by the time that the answer took to arrive.
    assert!((before - 1..=now()).contains(&seen));
}

#[test]
fn the_byte_routines_agree_with_loops() {
    passes(&machine(1), "bytes::agree_with_loops");
}
