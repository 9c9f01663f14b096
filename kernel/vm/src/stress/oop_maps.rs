//! Holds a method's oop maps against its bytecode, which the register allocator never sees: whatever the interpreter
//! would take for a reference must be in the map, and no number may be.

use crate::{compiled::method_of, map::Map, prelude::*};
use hotplate_classfile::{FrameTypes, Kind};
use hotplate_code::OopMap;
use hotplate_jit::{Compiled, Location, MethodId};

pub fn verify(root: MethodRef, Compiled { buffer, debug, .. }: &Compiled) {
    let maps: Map<u32, &OopMap> = buffer.oop_maps.iter().map(|(offset, map)| (*offset, map)).collect();
    let mut types: Map<MethodId, FrameTypes> = Map::default();
    let spill_area = -(buffer.frame_size as i32)..-8;
    for site in &debug.sites {
        let wrong =
            |problem: core::fmt::Arguments| -> ! { panic!("the oop map of {root} at {:#x} {problem}", site.offset) };
        let map = maps.get(&site.offset).unwrap_or_else(|| wrong(format_args!("is missing")));
        if let Some(slot) = map.slots.iter().find(|slot| !spill_area.contains(slot)) {
            wrong(format_args!("names the slot {slot}, which is outside the frame"));
        }
        let check = |location: Location, is_reference: bool| {
            let is_named = match location {
                Location::Frame(offset) => map.slots.contains(&offset),
                Location::Register(number) => map.registers >> number & 1 != 0,
                _ => return,
            };
            match (is_reference, is_named) {
                (true, false) => wrong(format_args!("lacks the reference in {location:?}")),
                (false, true) => wrong(format_args!("names the number in {location:?}")),
                _ => {}
            }
        };
        let objects = &debug.objects[site.objects[0] as usize..site.objects[1] as usize];
        let fields = objects.iter().flat_map(|object| &object.fields);
        fields.for_each(|&(_, ty, location)| check(location, ty == JavaType::Reference));
        for scope in debug.scopes_at(site) {
            let method = method_of(scope.method);
            let (code, pool) = (method.code().expect("a scope has code"), method.pool());
            let types = types
                .entry(scope.method)
                .or_insert_with(|| FrameTypes::compute(code, pool, method.descriptor, method.is_static()));
            let frame = types.at(code, pool, scope.bci).expect("compiled code stops only where bytecode can");
            let slots = scope.locals.iter().zip(frame.locals).chain(scope.stack.iter().zip(frame.stack));
            for (&location, slot) in slots {
                slot.kind().inspect(|&kind| check(location, kind == Kind::Reference));
            }
            scope.monitors.iter().for_each(|&location| check(location, true));
        }
    }
}
