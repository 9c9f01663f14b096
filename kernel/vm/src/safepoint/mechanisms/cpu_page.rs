//! All threads load from one address, which each CPU maps in page tables of its own. The scheduler keeps a CPU's page
//! armed for as long as it runs an armed thread, so the request follows a thread that moves.

use super::Mechanism;
use crate::{prelude::*, stubs::Stubs};
use hotplate_asm::{PollForm, sign_extended};
use hotplate_platform::layout::CPU_POLLING_PAGE;

pub struct CpuPage;

impl Mechanism for CpuPage {
    fn poll(&self, _: &Stubs) -> PollForm {
        PollForm::Load(sign_extended(CPU_POLLING_PAGE as i32))
    }

    fn arm(&self, threads: &[&Thread]) {
        threads.iter().for_each(|thread| platform().arm_cpu_page(thread.stop.native(), true));
    }

    fn disarm(&self, threads: &[&Thread]) {
        threads.iter().for_each(|thread| platform().arm_cpu_page(thread.stop.native(), false));
    }

    fn armed_page(&self) -> Option<usize> {
        Some(CPU_POLLING_PAGE)
    }
}
