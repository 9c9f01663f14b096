//! `-XX:GuaranteedSafepointInterval`: empty safepoints at a steady rate, so that any program has some to measure.

use crate::{log::fail, prelude::*, thread};
use core::time::Duration;
use hotplate_protocol::events::PERIODIC_SAFEPOINT;

const STACK_SIZE: usize = 64 << 10;

pub fn start_periodic_safepoints() {
    if vm().config.flags.guaranteed_safepoint_interval != 0
        && thread::spawn_service(STACK_SIZE, |t| t.recorded_as(|_| "periodic safepoints".into(), keep_stopping))
            .is_err()
    {
        fail(format_args!("the machine has too little memory for periodic safepoints; raise --mem"));
    }
}

fn keep_stopping(t: &mut Thread) {
    let interval = Duration::from_millis(vm().config.flags.guaranteed_safepoint_interval);
    loop {
        t.blocked(|| platform().sleep_urgently(interval));
        t.at_safepoint(PERIODIC_SAFEPOINT, |_, _| ());
    }
}
