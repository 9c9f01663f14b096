//! `universe`, `gc`, `maps` and `find`.

use super::{Console, Outcome, World, code_memory, threads};
use crate::{gc, prelude::*, safepoint::Safepoint, vm::address_of};
use core::ops::Range;
use hotplate_code::CodeAddr;
use hotplate_console::{Hex, record};
use hotplate_heap::{Collection, Report};
use hotplate_platform::{Mapping, layout::*};

const REGIONS: [(Range<usize>, &str); 9] = [
    (NULL_GUARD, "null guard"),
    (POLLING_PAGE..POLLING_PAGE + PAGE, "polling page"),
    (ARMED_PAGE..ARMED_PAGE + PAGE, "armed polling page"),
    (CPU_POLLING_PAGE..CPU_POLLING_PAGE + PAGE, "this CPU's polling page"),
    (CARD_TABLE, "card table"),
    (CODE, "generated code"),
    (KERNEL_HEAP, "kernel heap"),
    (COLLECTOR_TABLES, "collector's tables"),
    (JAVA_HEAP, "Java heap"),
];

pub fn universe(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    let out = &mut console.report;
    world.stopped(|t, _| {
        let heap = vm().heap.lock();
        let [used, committed, limit] = [heap.used(), heap.capacity(), heap.max_capacity()];
        drop(heap);
        record!(out, "universe" {
            used,
            committed,
            limit,
            collections: gc::count(),
            classes: vm().classes.all.lock().len(),
            unloaded_classes: vm().classes.metaspace.unloaded_classes.load(Relaxed),
            metadata: vm().classes.metaspace.used.load(Relaxed),
            kernel_heap: platform().vm_arena().committed(),
        } => {
            let [used, committed, limit, metadata, kernel_heap] = [used, committed, limit, metadata, kernel_heap].map(|bytes| bytes >> 10);
            out.text(format_args!("heap: {used}K used, {committed}K committed, {limit}K at most; {collections} collections"));
            out.text(format_args!("metadata: {metadata}K in {classes} classes, {unloaded_classes} unloaded; kernel heap: {kernel_heap}K committed"));
        });
        for class in vm().universe.classes() {
            record!(out, "class" { address: Hex(class.address().into()), name: format!("{class}") } => "class  {address} {name}");
        }
        for (role, object) in vm().universe.objects() {
            record!(out, "object" { address: Hex(object.oop(t).0.into()), class: format!("{}", object.class(t)), role } =>
                "object {address} {class}: {role}");
        }
    });
    Ok(())
}

pub fn collect(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    let (Report { used_before, used_after, capacity, .. }, time) = world.stopped(|t, stopped| {
        let start = platform().monotonic_time();
        let report = gc::collect_now(t, stopped, Collection { full: true, ..Collection::default() });
        (report, platform().monotonic_time() - start)
    });
    record!(console.report, "gc" { used_before, used_after, committed: capacity, microseconds: time.as_micros() as u64 } =>
        "full collection: {}K -> {}K of {}K in {microseconds} us", used_before >> 10, used_after >> 10, committed >> 10);
    Ok(())
}

fn region(address: usize) -> Option<&'static str> {
    REGIONS.into_iter().find(|(range, _)| range.contains(&address)).map(|(_, name)| name)
}

fn permissions(mapping: &Mapping) -> String {
    let letters = [(mapping.readable, 'r'), (mapping.writable, 'w'), (mapping.executable, 'x')];
    letters.into_iter().map(|(allowed, letter)| if allowed { letter } else { '-' }).collect()
}

/// Pages that come on demand leave many holes, so runs that are alike and lie close together share a line.
pub fn maps(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    let (mut mappings, out) = (world.blocked(|| platform().mappings()), &mut console.report);
    // Linux also lists what is only reserved.
    mappings.retain(|run| run.readable);
    let name = |run: &Mapping| region(run.range.start).map_or(run.name.clone(), String::from);
    let are_alike = |a: &Mapping, b: &Mapping| {
        b.range.start - a.range.end < STACK_GUARD && permissions(a) == permissions(b) && name(a) == name(b)
    };
    out.text(format_args!("{:>18} {:>18} {:<6} {:>9} {:>5}  what", "start", "end", "access", "mapped", "runs"));
    for alike in mappings.chunk_by(are_alike) {
        record!(out, "mapping" {
            start: Hex(alike[0].range.start as u64),
            end: Hex(alike[alike.len() - 1].range.end as u64),
            permissions: permissions(&alike[0]),
            bytes: alike.iter().map(|run| run.range.len()).sum::<usize>(),
            runs: alike.len(),
            name: name(&alike[0]),
        } => "{start:>18} {end:>18} {permissions:<6} {:>8}K {runs:>5}  {name}", bytes >> 10);
    }
    Ok(())
}

pub fn parse_address(typed: &str) -> Option<usize> {
    usize::from_str_radix(typed.strip_prefix("0x").unwrap_or(typed), 16).ok()
}

/// Never reads at the address, so any one is safe to ask about.
pub fn find(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    let typed = &arguments[0];
    let wanted = parse_address(typed).ok_or_else(|| format!("'{typed}' is no address; write one such as 0x8000040"))?;
    let owner = world.stopped(|t, stopped| {
        in_code(wanted)
            .or_else(|| in_metadata(wanted))
            .or_else(|| in_threads(t, stopped, wanted))
            .or_else(|| in_known_objects(t, wanted))
    });
    let mapping = world.blocked(|| platform().mappings()).into_iter().find(|run| run.range.contains(&wanted));
    record!(console.report, "address" {
        address: Hex(wanted as u64),
        region: region(wanted).or(mapping.as_ref().map(|run| &*run.name)).filter(|name| !name.is_empty()),
        permissions: mapping.as_ref().map(permissions),
        owner,
    } => {
        let parts = [owner.as_deref(), region, Some(permissions.as_deref().unwrap_or("not mapped"))];
        console.report.text(format_args!("{address}: {}", parts.into_iter().flatten().collect::<Vec<_>>().join("; ")));
    });
    Ok(())
}

fn in_code(address: usize) -> Option<String> {
    let pc = CodeAddr::from_pc(address).filter(|_| CODE.contains(&address))?;
    let blob = vm().code.cache.blobs().find(|blob| blob.block().contains(&pc))?;
    Some(match blob.contains(pc) {
        true => format!("{} {}", blob.kind(), code_memory::describe(pc)),
        false => format!("the header or tables of {} {}", blob.kind(), code_memory::name(blob)),
    })
}

/// The offset of `address` in `value`, if it is there.
fn within<T>(value: &T, address: usize) -> Option<usize> {
    address.checked_sub(address_of(value) as usize).filter(|&offset| offset < size_of::<T>())
}

/// Also names what generated code holds as a constant.
pub fn in_metadata(address: usize) -> Option<String> {
    let plus = |offset| if offset == 0 { String::new() } else { format!(" + {offset:#x}") };
    let in_class = |class: &ClassRef| {
        let in_method =
            |method: &Method| within(method, address).map(|offset| format!("method {method}{}", plus(offset)));
        let own = within(*class, address).map(|offset| format!("class {class}{}", plus(offset)));
        own.or_else(|| class.methods().iter().find_map(in_method))
    };
    KERNEL_HEAP.contains(&address).then(|| vm().classes.all.lock().iter().find_map(in_class))?
}

fn in_threads(t: &Thread, stopped: &Safepoint, address: usize) -> Option<String> {
    stopped
        .threads()
        .find_map(|thread| {
            let part = if let Some(offset) = within(thread, address) {
                format!("offset {offset:#x} in the record")
            } else if (thread.stack.start.saturating_sub(STACK_GUARD)..thread.stack.start).contains(&address) {
                "the stack guard".into()
            } else if thread.stack.contains(&address) {
                let holds = |frame: crate::stack::Frame| (frame.callee.link() as usize..frame.fp()).contains(&address);
                thread
                    .frames()
                    .position(holds)
                    .map_or("the stack".into(), |depth| format!("frame #{depth} on the stack"))
            } else if (thread.tlab_top.get()..thread.tlab_end.get()).contains(&address) {
                "the unused allocation buffer".into()
            } else {
                return None;
            };
            Some(format!("{part} of thread {} \"{}\"", thread.signal.id, threads::name(t, thread)))
        })
        .or_else(|| in_frames(t, stopped, address))
}

/// The heap cannot be parsed, so an object is recognized only if a frame or the universe refers to it.
fn in_frames(t: &Thread, stopped: &Safepoint, address: usize) -> Option<String> {
    let mut slots = Vec::new();
    stopped.threads().flat_map(Thread::frames).for_each(|frame| frame.find_references(&mut slots));
    // SAFETY: these slots of stopped frames hold references.
    let mut referents = slots.into_iter().filter_map(|slot| unsafe { Obj::in_slot(slot) });
    referents.find(|object| object.address(t, 0) == address).map(|object| object.describe(t))
}

fn in_known_objects(t: &Thread, address: usize) -> Option<String> {
    let (role, object) = vm().universe.objects().into_iter().find(|(_, object)| object.address(t, 0) == address)?;
    Some(format!("{}, {role}", object.describe(t)))
}
