//! Each thread compares a word of its own, and branches to the blob. Nothing faults.

use super::{Mechanism, poll_word, set_poll_words};
use crate::{
    prelude::*,
    safepoint::{ARMED, UNARMED},
    stubs::Stubs,
};
use hotplate_asm::PollForm;

pub struct Branch;

impl Mechanism for Branch {
    fn poll(&self, stubs: &Stubs) -> PollForm {
        let (loop_blob, return_blob) = (stubs.loop_poll.after_branch, stubs.return_poll.after_branch);
        PollForm::Branch { word: poll_word(), armed: ARMED as i32, loop_blob, return_blob }
    }

    fn arm(&self, threads: &[&Thread]) {
        set_poll_words(threads, ARMED);
    }

    fn disarm(&self, threads: &[&Thread]) {
        set_poll_words(threads, UNARMED);
    }
}
