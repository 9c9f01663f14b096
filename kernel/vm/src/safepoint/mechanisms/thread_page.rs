//! Each thread loads through a pointer of its own. Arming points it at a page that is never mapped, so no page table
//! changes and no CPU is interrupted.

use super::{Mechanism, poll_word, set_poll_words};
use crate::{
    prelude::*,
    safepoint::{ARMED, UNARMED},
    stubs::Stubs,
};
use hotplate_asm::PollForm;

pub struct ThreadPage;

impl Mechanism for ThreadPage {
    fn poll(&self, _: &Stubs) -> PollForm {
        PollForm::LoadThrough(poll_word())
    }

    fn arm(&self, threads: &[&Thread]) {
        set_poll_words(threads, ARMED);
    }

    fn disarm(&self, threads: &[&Thread]) {
        set_poll_words(threads, UNARMED);
    }

    fn armed_page(&self) -> Option<usize> {
        Some(ARMED as usize)
    }
}
