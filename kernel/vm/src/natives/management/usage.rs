//! What each thread has used: CPU time, bytes of the heap, and time spent waiting.

use super::statistic;
use crate::prelude::*;
use core::sync::atomic::AtomicBool;

// No time is spent in another mode than the user's, so that time is the total.
natives! {
    "sun/management/VMManagementImpl" {
        "isThreadCpuTimeEnabled" => |_: &mut Thread| !vm().natives.meters.hides_cpu_time.load(Relaxed),
        "isThreadAllocatedMemoryEnabled" => |_: &mut Thread| !vm().natives.meters.hides_allocation.load(Relaxed),
        "isThreadContentionMonitoringEnabled" => |_: &mut Thread| vm().natives.meters.times_contention(),
    }
    "sun/management/ThreadImpl" {
        "setThreadContentionMonitoringEnabled0" => |_: &mut Thread, on| {
            vm().natives.meters.times_contention.store(on, Relaxed)
        },
        // The library only ever resets those of all threads.
        "resetContentionTimes0" => reset_contention_times,
        "setThreadCpuTimeEnabled0" => |_: &mut Thread, on: bool| vm().natives.meters.hides_cpu_time.store(!on, Relaxed),
        "setThreadAllocatedMemoryEnabled0" => |_: &mut Thread, on: bool| {
            vm().natives.meters.hides_allocation.store(!on, Relaxed)
        },
        "getThreadTotalCpuTime0" => |t: &mut Thread, id| read(t, id, cpu_time),
        "getThreadUserCpuTime0" => |t: &mut Thread, id| read(t, id, cpu_time),
        "getThreadAllocatedMemory0" => |t: &mut Thread, id| read(t, id, Thread::allocated_bytes),
        "getThreadTotalCpuTime1" => |t: &mut Thread, ids, into| read_each(t, ids, into, cpu_time),
        "getThreadUserCpuTime1" => |t: &mut Thread, ids, into| read_each(t, ids, into, cpu_time),
        "getThreadAllocatedMemory1" => |t: &mut Thread, ids, into| read_each(t, ids, into, Thread::allocated_bytes),
        "getTotalThreadAllocatedMemory" => total_allocation,
    }
}

const CURRENT_THREAD: i64 = 0;
const NO_SUCH_THREAD: i64 = -1;

#[derive(Default)]
pub struct Meters {
    /// These two are always counted. Turning one off makes the library answer -1.
    hides_cpu_time: AtomicBool,
    hides_allocation: AtomicBool,
    times_contention: AtomicBool,
}

impl Meters {
    pub fn times_contention(&self) -> bool {
        self.times_contention.load(Relaxed)
    }
}

fn reset_contention_times(t: &mut Thread) {
    t.at_safepoint("reset usage", |_, stopped| {
        let all = stopped.threads().flat_map(|thread| [&thread.waits.blocked, &thread.waits.waited]);
        all.for_each(|delays| _ = delays.time.take());
    });
}

fn cpu_time(thread: &Thread) -> usize {
    (platform().cpu_time(Some(thread.stop.native())) - thread.initial_cpu_time).as_nanos() as usize
}

fn read(t: &mut Thread, id: i64, meter: fn(&Thread) -> usize) -> i64 {
    if id == CURRENT_THREAD {
        return meter(t) as i64;
    }
    let object = vm().threads.objects(t).into_iter().find(|thread| thread.get::<i64>(t, "tid") == id);
    let read = |object| t.handshake("read usage", object, |_, thread| meter(thread)).unwrap_or(0) as i64;
    object.map_or(NO_SUCH_THREAD, read)
}

fn read_each(t: &mut Thread, ids: Obj, into: Obj, meter: fn(&Thread) -> usize) {
    let values: Vec<i64> = Vec::from(ids.elements(t)).into_iter().map(|id| t.scope(|t| read(t, id, meter))).collect();
    into.elements_mut(t).copy_from_slice(&values);
}

fn total_allocation(t: &mut Thread) -> i64 {
    t.at_safepoint("read usage", |_, stopped| {
        let live: usize = stopped.threads().map(Thread::allocated_bytes).sum();
        (live + statistic(|all| all.allocated_by_ended_threads)) as i64
    })
}
