//! One page for all threads. Arming takes it away from every CPU, with a TLB shootdown.

use super::Mechanism;
use crate::{prelude::*, stubs::Stubs};
use hotplate_asm::{PollForm, absolute};
use hotplate_platform::layout::POLLING_PAGE;

pub struct GlobalPage;

impl Mechanism for GlobalPage {
    fn poll(&self, _: &Stubs) -> PollForm {
        PollForm::Load(absolute(POLLING_PAGE as u32))
    }

    fn arm(&self, _: &[&Thread]) {
        platform().arm_polling_page(true);
    }

    fn disarm(&self, _: &[&Thread]) {
        platform().arm_polling_page(false);
    }

    fn can_stop_one_thread(&self) -> bool {
        false
    }

    fn armed_page(&self) -> Option<usize> {
        Some(POLLING_PAGE)
    }
}
