//! Hands the signals that ask this process to end to the guest, and notices a guest that does not take them.
//!
//! The guest's next request for a signal says that it has handled the last one, and whether it is now shutting down.

use std::{
    sync::{Condvar, Mutex},
    time::{Duration, Instant},
};

/// A guest that takes longer to handle a signal counts as hung.
const PATIENCE: Duration = Duration::from_secs(10);
/// A signal this soon after another is the same one: `timeout` sends it to the process and then to its group.
const ECHO: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Signals {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// When the signal came that the guest has not handled yet, or is shutting down for.
    open_since: Option<Instant>,
    waiting: Option<i32>,
    /// How many the guest has taken, and how many of those it has handled.
    taken: u64,
    handled: u64,
}

impl Signals {
    pub fn forward(&self, signal: i32) -> bool {
        let mut state = self.state.lock().unwrap();
        if let Some(since) = state.open_since {
            return since.elapsed() < ECHO;
        }
        (state.open_since, state.waiting) = (Some(Instant::now()), Some(signal));
        self.changed.notify_all();
        let handled = state.handled;
        !self.changed.wait_timeout_while(state, PATIENCE, |state| state.handled == handled).unwrap().1.timed_out()
    }

    pub fn next(&self, is_shutting_down: bool) -> i32 {
        let mut state = self.state.lock().unwrap();
        if state.handled != state.taken {
            state.handled = state.taken;
            state.open_since = state.open_since.filter(|_| is_shutting_down);
            self.changed.notify_all();
        }
        let mut state = self.changed.wait_while(state, |state| state.waiting.is_none()).unwrap();
        state.taken += 1;
        state.waiting.take().expect("the wait has ended")
    }
}
