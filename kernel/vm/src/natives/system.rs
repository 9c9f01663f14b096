//! The machine as `System` and `Runtime` show it: streams, clocks, memory, the environment and the exit.

use super::memory::new_direct_buffer;
use crate::{gc, prelude::*};
use hotplate_protocol::{Figure, Reply, Request};

natives! {
    "java/lang/System" {
        "setIn0" => |t: &mut Thread, stream| set_stream(t, "in", stream),
        "setOut0" => |t: &mut Thread, stream| set_stream(t, "out", stream),
        "setErr0" => |t: &mut Thread, stream| set_stream(t, "err", stream),
        "currentTimeMillis" => |_: &mut Thread| platform().wall_time().as_millis() as i64,
        "nanoTime" => |_: &mut Thread| platform().monotonic_time().as_nanos() as i64,
        "identityHashCode" => |t: &mut Thread, object: Option<Obj>| object.map_or(0, |object| object.identity_hash(t)),
    }
    "java/lang/Runtime" {
        "availableProcessors" => |_: &mut Thread| platform().cpu_count() as i32,
        "freeMemory" => free_memory,
        "totalMemory" => |_: &mut Thread| vm().heap.lock().capacity() as i64,
        "maxMemory" => |_: &mut Thread| vm().heap.lock().max_capacity() as i64,
        "gc" => gc::collect,
    }
    "java/lang/Shutdown" {
        "beforeHalt" => nothing_to_do,
        "halt0" => halt,
    }
    "java/lang/ProcessEnvironment" {
        "environ" => environment,
    }
    "java/util/TimeZone" {
        "getSystemTimeZoneID" => time_zone,
        // The fallback for a zone that the library does not know. With no offset either, it takes GMT.
        "getSystemGMTOffsetID" => |_: &mut Thread| Value::NULL,
    }
    "jdk/internal/misc/VM" {
        "initialize" => nothing_to_do,
        "getNanoTimeAdjustment" => nanoseconds_since,
        "getRuntimeArguments" => vm_arguments,
        "getuid" => |t: &mut Thread| host_figure(t, Figure::User),
        "geteuid" => |t: &mut Thread| host_figure(t, Figure::EffectiveUser),
        "getgid" => |t: &mut Thread| host_figure(t, Figure::Group),
        "getegid" => |t: &mut Thread| host_figure(t, Figure::EffectiveGroup),
    }
    "com/sun/security/auth/module/UnixSystem" {
        "getUnixInfo" => describe_user,
    }
    // There is no archive of shared class data, and none is being written.
    "jdk/internal/misc/CDS" {
        "isDumpingClassList0" => |_: &mut Thread| false,
        "isDumpingArchive0" => |_: &mut Thread| false,
        "isSharingEnabled0" => |_: &mut Thread| false,
        "initializeFromArchive" => nothing_to_do,
        "getRandomSeedForDumping" => |_: &mut Thread| 0_i64,
    }
    "jdk/internal/perf/Perf" {
        "createLong" => create_counter,
        "highResCounter" => |_: &mut Thread| (platform().monotonic_time() - vm().started).as_nanos() as i64,
        "highResFrequency" => |_: &mut Thread| NANOSECONDS_PER_SECOND,
    }
}

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

/// For a native that only tells the VM of something that it has no use for.
pub(super) fn nothing_to_do(_: &mut Thread) {}

fn set_stream(t: &mut Thread, name: &str, stream: Option<Obj>) -> Result<()> {
    t.boot_class("java/lang/System").map(|system| system.set_static(t, name, stream))
}

fn free_memory(_: &mut Thread) -> i64 {
    let heap = vm().heap.lock();
    (heap.capacity() - heap.used()) as i64
}

fn halt(_: &mut Thread, status: i32) {
    crate::launch::exit(status)
}

/// Names and values by turns.
fn environment(t: &mut Thread) -> Result<Obj> {
    let texts: Vec<_> = vm().config.environment.iter().flat_map(|(name, value)| [name, value]).collect();
    t.new_object_array(vm().universe.primitive_array(JavaType::Byte), texts, |t, text| t.new_primitive_array(text))
}

pub(super) fn vm_arguments(t: &mut Thread) -> Result<Obj> {
    t.new_object_array(vm().universe.known().string, &vm().config.vm_arguments, |t, option| t.new_string(option))
}

pub(super) fn host_figure(t: &mut Thread, figure: Figure) -> Result<i64> {
    let reply = t.blocked(|| platform().ask(&Request::Figure(figure))).and_then(Reply::number);
    reply.map(|number| number as i64).map_err(|errno| t.throw(throws::INTERNAL_ERROR, errno))
}

fn describe_user(t: &mut Thread, this: Obj) -> Result<()> {
    let (user, group) = (host_figure(t, Figure::User)?, host_figure(t, Figure::Group)?);
    let name = vm().config.platform_properties.iter().find(|(property, _)| property == "user.name");
    let name = name.map(|(_, name)| t.new_string(name)).transpose()?;
    let groups = t.new_primitive_array(&[group])?;
    this.set(t, "uid", user);
    this.set(t, "gid", group);
    this.set(t, "username", name);
    this.set(t, "groups", Some(groups));
    Ok(())
}

fn time_zone(t: &mut Thread) -> Result<Option<Obj>> {
    vm().config.time_zone.as_ref().map(|zone| t.new_string(zone)).transpose()
}

/// -1 asks the caller for a nearer origin.
fn nanoseconds_since(_: &mut Thread, origin_seconds: i64) -> i64 {
    let now = platform().wall_time();
    match (now.as_secs() as i64).checked_sub(origin_seconds) {
        Some(seconds) if seconds.unsigned_abs() < 1 << 32 => {
            seconds * NANOSECONDS_PER_SECOND + i64::from(now.subsec_nanos())
        }
        _ => -1,
    }
}

/// The library counts in these, and no tool outside reads them.
fn create_counter(t: &mut Thread, _: Obj, _name: Obj, _variability: i32, _units: i32, value: i64) -> Result<Obj> {
    new_direct_buffer(t, Box::into_raw(Box::new(value)) as usize, size_of::<i64>())
}
