//! The memory, memory pool and collector beans. The heap's pools and collectors have the names of HotSpot's serial ones.

use super::statistic;
use crate::{
    natives::system::nothing_to_do,
    prelude::*,
    statistics::{Pool, Total},
};
use hotplate_heap::SpaceUsage;
use hotplate_platform::{layout::VM_ARENA, sync::Mutex};

natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" => |t: &mut Thread| pool_beans(t, |_| true),
        "getMemoryManagers0" => |t: &mut Thread| manager_beans(t, |_| true),
        "getMemoryUsage0" => total_usage,
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => |t: &mut Thread, this: Obj| {
            let manager = Manager::of(t, this);
            pool_beans(t, |pool| manager.manages(pool))
        },
    }
    "sun/management/MemoryPoolImpl" {
        "getMemoryManagers0" => |t: &mut Thread, this: Obj| {
            let pool = pool_of(t, this);
            manager_beans(t, |manager| manager.manages(pool))
        },
        "getUsage0" => |t: &mut Thread, this: Obj| new_usage(t, usage(pool_of(t, this))),
        "getPeakUsage0" => peak_usage,
        "resetPeakUsage0" => reset_peak_usage,
        "getCollectionUsage0" => usage_after_collection,
    }
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |t: &mut Thread, this: Obj| collections(t, this).count as i64,
        "getCollectionTime" => |t: &mut Thread, this: Obj| collections(t, this).time.as_millis() as i64,
    }
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &mut Thread| 0,
        "fillGcAttributeInfo" => nothing_to_do,
        "getLastGcInfo0" => last_collection,
    }
    // The VM declares that it sends no notifications.
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        "setNotificationEnabled" => nothing_to_do,
    }
}

const HELPER: &str = "sun/management/ManagementFactoryHelper";
const NO_THRESHOLD: i64 = -1;

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Young,
    Full,
    Code,
    Metadata,
}

impl Manager {
    const ALL: [Self; 4] = [Self::Young, Self::Full, Self::Code, Self::Metadata];

    fn name(self) -> &'static str {
        ["Copy", "MarkSweepCompact", "CodeCacheManager", "Metaspace Manager"][self as usize]
    }

    fn of(t: &Thread, bean: Obj) -> Self {
        let name = bean_name(t, bean);
        Self::ALL.into_iter().find(|manager| manager.name() == name).expect("the VM made the bean")
    }

    fn manages(self, pool: Pool) -> bool {
        match self {
            Self::Young | Self::Full => pool.is_collected(self == Self::Full),
            Self::Code => pool == Pool::Code,
            Self::Metadata => pool == Pool::Metadata,
        }
    }
}

fn pool_name(pool: Pool) -> &'static str {
    ["Eden Space", "Survivor Space", "Tenured Gen", "CodeCache", "Metaspace"][pool as usize]
}

fn pool_of(t: &Thread, bean: Obj) -> Pool {
    let name = bean_name(t, bean);
    Pool::ALL.into_iter().find(|&pool| pool_name(pool) == name).expect("the VM made the bean")
}

fn bean_name(t: &Thread, bean: Obj) -> String {
    bean.object(t, "name").map(|name| name.to_text(t)).unwrap_or_default()
}

/// The one bean of each pool and each manager, by name.
#[derive(Default)]
pub struct MemoryBeans(Mutex<Vec<(String, Root)>>);

fn bean(t: &mut Thread, name: &str, make: impl FnOnce(&mut Thread, Value) -> Result<Value>) -> Result<Option<Obj>> {
    let beans = &vm().natives.memory_beans.0;
    let find =
        |t: &Thread| beans.lock().iter().find(|(other, _)| other == name).and_then(|(_, bean)| t.handle(bean.oop(t)));
    if find(t).is_none() {
        let text = t.new_string(name)?;
        // If two threads race, the first entry counts.
        let bean = make(t, text.into())?.object().expect("the library makes a bean");
        let entry = (name.into(), Root::new(t, bean));
        beans.lock().push(entry);
    }
    Ok(find(t))
}

fn pool_beans(t: &mut Thread, is_wanted: impl Fn(Pool) -> bool) -> Result<Obj> {
    let class = t.boot_class("java/lang/management/MemoryPoolMXBean")?;
    let pools: Vec<_> = Pool::ALL.into_iter().filter(|&pool| is_wanted(pool)).collect();
    t.new_object_array(class, pools, |t, pool| {
        bean(t, pool_name(pool), |t, name| {
            let descriptor = "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;";
            let arguments = [name, pool.is_heap().into(), NO_THRESHOLD.into(), NO_THRESHOLD.into()];
            t.call_static(HELPER, "createMemoryPool", descriptor, &arguments)
        })
    })
}

fn manager_beans(t: &mut Thread, is_wanted: impl Fn(Manager) -> bool) -> Result<Obj> {
    let class = t.boot_class("java/lang/management/MemoryManagerMXBean")?;
    let managers: Vec<_> = Manager::ALL.into_iter().filter(|&manager| is_wanted(manager)).collect();
    t.new_object_array(class, managers, |t, manager| {
        bean(t, manager.name(), |t, name| {
            if matches!(manager, Manager::Code | Manager::Metadata) {
                let descriptor = "(Ljava/lang/String;)Ljava/lang/management/MemoryManagerMXBean;";
                return t.call_static(HELPER, "createMemoryManager", descriptor, &[name]);
            }
            // A JDK may lack the module with the extended bean.
            let extended = "com/sun/management/internal/GarbageCollectorExtImpl";
            let factory = if Loader::boot().load(t, extended.as_bytes())?.is_some() { extended } else { HELPER };
            let descriptor = "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;";
            t.call_static(factory, "createGarbageCollector", descriptor, &[name, Value::NULL])
        })
    })
}

fn usage(pool: Pool) -> SpaceUsage {
    match pool {
        Pool::Code => {
            let usage = vm().code.cache.usage();
            let [used, committed, max] = [usage.used, usage.committed, usage.capacity].map(|bytes| bytes as usize);
            SpaceUsage { used, committed, max }
        }
        // The kernel heap counts only the pages that it has taken.
        Pool::Metadata => {
            let committed = platform().vm_arena().committed();
            SpaceUsage { used: committed, committed, max: VM_ARENA.len() }
        }
        _ => vm().heap.lock().usage()[pool as usize],
    }
}

pub(super) fn committed() -> usize {
    let heap = vm().heap.lock().capacity();
    heap + usage(Pool::Code).committed + usage(Pool::Metadata).committed
}

/// No pool has an initial size, which -1 says.
fn new_usage(t: &mut Thread, SpaceUsage { used, committed, max }: SpaceUsage) -> Result<Obj> {
    let arguments = [-1, used as i64, committed as i64, max as i64].map(Value::Long);
    t.construct("java/lang/management/MemoryUsage", "(JJJJ)V", &arguments)
}

fn total_usage(t: &mut Thread, _: Obj, of_heap: bool) -> Result<Obj> {
    let total = if of_heap {
        let heap = vm().heap.lock();
        SpaceUsage { used: heap.used(), committed: heap.capacity(), max: heap.max_capacity() }
    } else {
        let (a, b) = (usage(Pool::Code), usage(Pool::Metadata));
        SpaceUsage { used: a.used + b.used, committed: a.committed + b.committed, max: a.max + b.max }
    };
    new_usage(t, total)
}

fn peak_usage(t: &mut Thread, this: Obj) -> Result<Obj> {
    let pool = pool_of(t, this);
    let now = usage(pool);
    statistic(|all| all.note_usage(pool, now));
    new_usage(t, statistic(|all| all.peak_usage[pool as usize]))
}

fn reset_peak_usage(t: &mut Thread, this: Obj) {
    let pool = pool_of(t, this);
    let now = usage(pool);
    statistic(|all| all.peak_usage[pool as usize] = now);
}

fn usage_after_collection(t: &mut Thread, this: Obj) -> Result<Option<Obj>> {
    let pool = pool_of(t, this);
    let after = SpaceUsage { max: usage(pool).max, ..statistic(|all| all.usage_after_collection[pool as usize]) };
    pool.is_heap().then(|| new_usage(t, after)).transpose()
}

fn collections(t: &Thread, this: Obj) -> Total {
    let is_full = Manager::of(t, this) == Manager::Full;
    statistic(|all| if is_full { all.full_collections } else { all.young_collections })
}

/// `before` and `after` have a place for each pool. Collections do not record those outside the heap.
#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
fn last_collection(
    t: &mut Thread,
    builder: Obj,
    collector: Obj,
    _extras: i32,
    values: Obj,
    _types: Obj,
    before: Obj,
    after: Obj,
) -> Result<Option<Obj>> {
    let Total { count: count @ 1.., last, .. } = collections(t, collector) else { return Ok(None) };
    for (array, recorded) in [(before, last.before), (after, last.after)] {
        for (index, pool) in Pool::ALL.into_iter().enumerate() {
            let usage = new_usage(t, recorded.get(index).copied().unwrap_or_else(|| usage(pool)))?;
            array.set_element(t, index, Some(usage));
        }
    }
    let [start, end] = [last.start, last.end].map(|time| Value::Long(time.as_millis() as i64));
    let arguments = [builder.into(), Value::Long(count as i64), start, end, before.into(), after.into(), values.into()];
    let descriptor = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
                      [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    t.construct("com/sun/management/GcInfo", descriptor, &arguments).map(Some)
}
