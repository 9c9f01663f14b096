//! The thread bean: counts, dumps with their locks, and deadlocks.

use super::statistic;
use crate::{
    exception, gc,
    natives::{stack_trace_elements, thread::all_threads},
    prelude::*,
    safepoint::Safepoint,
    stack::JavaFrame,
    statistics::Delays,
    thread::Status,
};

natives! {
    "sun/management/VMManagementImpl" {
        "getTotalThreadCount" => |_: &mut Thread| statistic(|all| all.started_threads as i64),
        "getLiveThreadCount" => |_: &mut Thread| statistic(|all| all.live_threads as i32),
        "getPeakThreadCount" => |_: &mut Thread| statistic(|all| all.peak_threads as i32),
        "getDaemonThreadCount" => count_daemons,
    }
    "sun/management/ThreadImpl" {
        "getThreads" => all_threads,
        "resetPeakThreadCount0" => |_: &mut Thread| statistic(|all| all.peak_threads = all.live_threads),
        "getThreadInfo1" => fill_in_threads,
        "dumpThreads0" => dump_threads,
        "findMonitorDeadlockedThreads0" => |t: &mut Thread| deadlocked_threads(t, false),
        "findDeadlockedThreads0" => |t: &mut Thread| deadlocked_threads(t, true),
    }
}

const OWNABLE: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

fn count_daemons(t: &mut Thread) -> i32 {
    vm().threads.objects(t).into_iter().filter(|thread| thread.get(t, "daemon")).count() as i32
}

/// What a stopped thread is waiting for.
pub(super) struct Awaited {
    pub lock: Option<Obj>,
    owner: Option<Obj>,
}

impl Awaited {
    fn by(t: &Thread, stopped: &Safepoint, thread: &Thread, ownable: ClassRef) -> Self {
        if let Some((lock, owner)) = thread.awaited_monitor(t, stopped) {
            return Self { lock: Some(lock), owner };
        }
        let is_parked =
            |&object: &Obj| [Status::Parked as i32, Status::TimedParked as i32].contains(&status(t, object));
        let lock = thread.object.get(t).filter(is_parked).and_then(|object| object.object(t, "parkBlocker"));
        Self { lock, owner: lock.filter(|lock| lock.is_instance_of(t, ownable)).and_then(|lock| owner_of(t, lock)) }
    }
}

fn status(t: &Thread, thread: Obj) -> i32 {
    thread.get(t, vm().universe.known().thread_status)
}

fn owner_of(t: &Thread, synchronizer: Obj) -> Option<Obj> {
    synchronizer.object(t, "exclusiveOwnerThread")
}

pub(super) struct Snapshot {
    pub thread: Obj,
    pub status: i32,
    pub awaited: Awaited,
    blocked: Delays,
    waited: Delays,
    pub frames: Vec<JavaFrame>,
    /// Each with the depth of the frame that locked it.
    pub monitors: Vec<(Obj, usize)>,
    synchronizers: Vec<Obj>,
}

#[derive(Clone, Copy)]
pub(super) struct Detail {
    pub max_depth: i32,
    pub monitors: bool,
    pub synchronizers: bool,
}

/// One for each id, or else for each live thread.
pub(super) fn take_snapshots(t: &mut Thread, ids: Option<Obj>, detail: Detail) -> Result<Vec<Option<Snapshot>>> {
    let ownable = t.boot_class(OWNABLE)?;
    // A negative depth is no limit.
    let max_depth = detail.max_depth as usize;
    Ok(t.at_safepoint("dump threads", |t, stopped| {
        let synchronizers = if detail.synchronizers { gc::instances_of(t, stopped, ownable) } else { Vec::new() };
        let snapshot = |&(other, thread): &(&Thread, Obj)| {
            let awaited = Awaited::by(t, stopped, other, ownable);
            let mut monitors = if detail.monitors { other.locked_objects(t) } else { Vec::new() };
            monitors
                .retain(|&(object, depth)| depth < max_depth && !awaited.lock.is_some_and(|lock| lock.is(t, object)));
            let is_owned = |&lock: &Obj| owner_of(t, lock).is_some_and(|owner| owner.is(t, thread));
            Snapshot {
                thread,
                status: status(t, thread),
                awaited,
                blocked: other.waits.blocked.clone(),
                waited: other.waits.waited.clone(),
                frames: exception::capture(
                    other.java_frames().take(max_depth).inspect(|frame| t.hold_class(frame.method.holder)),
                ),
                monitors,
                synchronizers: synchronizers.iter().copied().filter(is_owned).collect(),
            }
        };
        let threads = java_threads(t, stopped);
        let with_id = |&id: &i64| threads.iter().find(|(_, thread)| thread.get::<i64>(t, "tid") == id);
        match ids {
            Some(ids) => ids.elements::<i64>(t).iter().map(|id| with_id(id).map(snapshot)).collect(),
            None => threads.iter().map(snapshot).map(Some).collect(),
        }
    }))
}

fn java_threads<'a>(t: &Thread, stopped: &'a Safepoint) -> Vec<(&'a Thread, Obj)> {
    stopped.threads().filter_map(|thread| Some((thread, thread.live_object(t)?))).collect()
}

fn milliseconds(delays: &Delays) -> Value {
    Value::Long(if vm().natives.meters.times_contention() { delays.time.get().as_millis() as i64 } else { -1 })
}

fn new_thread_info(t: &mut Thread, snapshot: Snapshot) -> Result<Obj> {
    let object = t.boot_class("java/lang/Object")?;
    let depths: Vec<i32> = snapshot.monitors.iter().map(|&(_, depth)| depth as i32).collect();
    let arguments = [
        snapshot.thread.into(),
        snapshot.status.into(),
        snapshot.awaited.lock.into(),
        snapshot.awaited.owner.into(),
        Value::Long(snapshot.blocked.count as i64),
        milliseconds(&snapshot.blocked),
        Value::Long(snapshot.waited.count as i64),
        milliseconds(&snapshot.waited),
        stack_trace_elements(t, &snapshot.frames)?.into(),
        t.new_object_array(object, snapshot.monitors, |_, (monitor, _)| Ok(monitor))?.into(),
        t.new_primitive_array(&depths)?.into(),
        t.new_object_array(object, snapshot.synchronizers, |_, synchronizer| Ok(synchronizer))?.into(),
    ];
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
                      [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    t.construct("java/lang/management/ThreadInfo", descriptor, &arguments)
}

fn dump_threads(t: &mut Thread, ids: Option<Obj>, monitors: bool, synchronizers: bool, max_depth: i32) -> Result<Obj> {
    let snapshots = take_snapshots(t, ids, Detail { max_depth, monitors, synchronizers })?;
    let class = t.boot_class("java/lang/management/ThreadInfo")?;
    t.new_object_array(class, snapshots, |t, snapshot| snapshot.map(|taken| new_thread_info(t, taken)).transpose())
}

fn fill_in_threads(t: &mut Thread, ids: Obj, max_depth: i32, result: Obj) -> Result<()> {
    let infos = dump_threads(t, Some(ids), false, false, max_depth)?.objects(t);
    infos.into_iter().enumerate().for_each(|(index, info)| result.set_element(t, index, info));
    Ok(())
}

/// Null if there is none.
fn deadlocked_threads(t: &mut Thread, with_synchronizers: bool) -> Result<Option<Obj>> {
    let snapshots = take_snapshots(t, None, Detail { max_depth: 0, monitors: false, synchronizers: false })?;
    let (threads, class) = (deadlocks(t, &snapshots, with_synchronizers), t.boot_class("java/lang/Thread")?);
    (!threads.is_empty()).then(|| t.new_object_array(class, threads, |_, (thread, _)| Ok(thread))).transpose()
}

/// The threads on a cycle of waits for locks, each with the owner that it waits for.
pub(super) fn deadlocks(t: &Thread, snapshots: &[Option<Snapshot>], with_synchronizers: bool) -> Vec<(Obj, Obj)> {
    let awaits_lock = |status: i32| match status {
        _ if status == Status::Parked as i32 || status == Status::TimedParked as i32 => with_synchronizers,
        _ => status == Status::Blocked as i32,
    };
    let waiters = snapshots.iter().flatten().filter(|snapshot| awaits_lock(snapshot.status));
    let waits: Vec<(Obj, Obj)> = waiters.filter_map(|waiter| Some((waiter.thread, waiter.awaited.owner?))).collect();
    let owner_awaited_by =
        |thread: &Obj| waits.iter().find(|(waiter, _)| waiter.is(t, *thread)).map(|&(_, owner)| owner);
    let is_on_cycle = |&&(waiter, owner): &&(Obj, Obj)| {
        core::iter::successors(Some(owner), owner_awaited_by).take(waits.len()).any(|thread| thread.is(t, waiter))
    };
    waits.iter().filter(is_on_cycle).copied().collect()
}
