//! `redefine`.

use super::{Console, Outcome, World};
use crate::{class, files, prelude::*};
use hotplate_console::record;

const MAX_CLASS_FILE: usize = 16 << 20;

pub fn redefine(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    let (t, path) = (world.running()?, &arguments[0]);
    if path.ends_with(".java") {
        return Err("the guest has no javac; compile it on the host, and give the class file".into());
    }
    let bytes = t.blocked(|| files::read(path, MAX_CLASS_FILE));
    let bytes = bytes.map_err(|errno| format!("cannot read {path}: {errno}"))?;
    let class = class::redefine(t, &bytes).map_err(|cause| format!("{path}: {cause}"))?;
    record!(console.report, "redefined" { class } => "redefined {class}");
    Ok(())
}
