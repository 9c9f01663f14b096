//! `-XX:PlantedFault`: spoils the compiled code of each method that is named `victim`, for a stress mode to catch.

use crate::prelude::*;
use hotplate_code::RelocationKind;
use hotplate_jit::{Compiled, Location};
use hotplate_protocol::PlantedFault;

pub fn plant(method: MethodRef, Compiled { buffer, debug, .. }: &mut Compiled) {
    if method.name != b"victim" {
        return;
    }
    match vm().config.flags.planted_fault {
        PlantedFault::OopMap => buffer.oop_maps.iter_mut().for_each(|(_, map)| _ = map.slots.pop()),
        PlantedFault::FrameSize => buffer.frame_size += 8,
        PlantedFault::Scope => {
            debug.scopes.iter_mut().filter_map(|scope| scope.locals.last_mut()).for_each(|last| *last = Location::Dead);
        }
        PlantedFault::Poll => buffer.relocations.retain(|relocation| relocation.kind != RelocationKind::Poll),
        PlantedFault::None | PlantedFault::OpenWindow => {}
    }
}
