//! The beans of `java.lang.management`. A feature that the VM lacks is reported as unsupported, or as -1 where the
//! bean's specification says so.

pub mod dump;
pub mod memory;
pub mod runtime;
pub mod threads;
pub mod usage;

use crate::{prelude::*, statistics::Statistics};

fn statistic<T>(read: impl FnOnce(&mut Statistics) -> T) -> T {
    read(&mut vm().statistics.lock())
}

fn unsupported(t: &mut Thread, feature: &str) -> Result<()> {
    Err(t.throw(throws::UNSUPPORTED_OPERATION, format_args!("Hotplate does not support {feature}")))
}
