//! The runtime, class loading, compilation, operating-system and diagnostic beans.

use super::{statistic, unsupported};
use crate::{
    log,
    natives::{
        processes::OWN_ID,
        system::{host_figure, nothing_to_do, vm_arguments},
    },
    prelude::*,
};
use core::time::Duration;
use hotplate_protocol::{Figure, FlagSlot, Flags, LogTag};

natives! {
    "sun/management/VMManagementImpl" {
        "getVersion0" => |t: &mut Thread| t.new_string(INTERFACE_VERSION),
        "initOptionalSupportFields" => declare_support,
        "getProcessId" => |_: &mut Thread| OWN_ID as i32,
        "getVmArguments0" => vm_arguments,
        "getStartupTime" => |_: &mut Thread| (platform().wall_time() - uptime()).as_millis() as i64,
        "getUptime0" => |_: &mut Thread| uptime().as_millis() as i64,
        "getAvailableProcessors" => |_: &mut Thread| platform().cpu_count() as i32,
        "getTotalCompileTime" => |_: &mut Thread| statistic(|all| all.compile_time.as_millis() as i64),
        "getTotalClassCount" => |_: &mut Thread| loaded_classes() + unloaded_classes(),
        "getUnloadedClassCount" => |_: &mut Thread| unloaded_classes(),
        "getVerboseClass" => |_: &mut Thread| log::is_on(LogTag::Class),
        "getVerboseGC" => |_: &mut Thread| log::is_on(LogTag::Gc),
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass" => |_: &mut Thread, on| log::turn(LogTag::Class, on),
    }
    "sun/management/MemoryImpl" {
        "setVerboseGC" => |_: &mut Thread, _: Obj, on| log::turn(LogTag::Gc, on),
    }
    "jdk/internal/platform/CgroupMetrics" {
        "isUseContainerSupport" => |_: &mut Thread| false,
    }
    "com/sun/management/internal/OperatingSystemImpl" {
        "initialize0" => nothing_to_do,
        "getTotalMemorySize0" => |_: &mut Thread| platform().physical_memory().total as i64,
        "getFreeMemorySize0" => |_: &mut Thread| platform().physical_memory().free as i64,
        "getCommittedVirtualMemorySize0" => |_: &mut Thread| super::memory::committed() as i64,
        // The kernel does not swap.
        "getTotalSwapSpaceSize0" => |_: &mut Thread| 0_i64,
        "getFreeSwapSpaceSize0" => |_: &mut Thread| 0_i64,
        "getOpenFileDescriptorCount0" => |t: &mut Thread| host_figure(t, Figure::OpenFiles),
        "getMaxFileDescriptorCount0" => |t: &mut Thread| host_figure(t, Figure::MaxOpenFiles),
        "getProcessCpuTime0" => |_: &mut Thread| platform().cpu_time(None).as_nanos() as i64,
        // The VM is all that runs on its machine.
        "getProcessCpuLoad0" => cpu_load,
        "getCpuLoad0" => cpu_load,
    }
    "com/sun/management/internal/HotSpotDiagnostic" {
        "dumpHeap0" => |t: &mut Thread| unsupported(t, "heap dumps"),
    }
    // No flag is writable, so the library never sets one.
    "com/sun/management/internal/Flag" {
        "initialize" => nothing_to_do,
        "getInternalFlagCount" => |_: &mut Thread| Flags::NAMES.len() as i32,
        "getAllFlagNames" => |t: &mut Thread| {
            t.new_object_array(vm().universe.known().string, Flags::NAMES, |t, name| t.new_string(name))
        },
        "getFlags" => describe_flags,
    }
}

/// That of the JDK's interface between these beans and a VM.
const INTERFACE_VERSION: &str = "3.0";

fn declare_support(t: &mut Thread) -> Result<()> {
    let class = t.boot_class("sun/management/VMManagementImpl")?;
    let features = "compTimeMonitoring objectMonitorUsage synchronizerUsage currentThreadCpuTime otherThreadCpuTime \
                    threadAllocatedMemory threadContentionMonitoring";
    for feature in features.split(' ') {
        class.set_static(t, &format!("{feature}Support"), true);
    }
    Ok(())
}

fn uptime() -> Duration {
    platform().monotonic_time() - vm().started
}

/// Since it was last asked for.
fn cpu_load(_: &mut Thread) -> f64 {
    let now = (uptime(), platform().cpu_time(None));
    let then = statistic(|all| core::mem::replace(&mut all.last_load_sample, now));
    let available = now.0.saturating_sub(then.0).max(Duration::from_nanos(1)) * platform().cpu_count() as u32;
    now.1.saturating_sub(then.1).div_duration_f64(available).min(1.0)
}

fn loaded_classes() -> i64 {
    vm().classes.all.lock().iter().filter(|class| !class.is_array()).count() as i64
}

fn unloaded_classes() -> i64 {
    vm().classes.metaspace.unloaded_classes.load(Relaxed) as i64
}

fn flag_value(flags: &Flags, name: &str) -> Option<String> {
    flags.clone().slot(name).map(|slot| match slot {
        FlagSlot::Switch(on) => format!("{on}"),
        FlagSlot::Number(number, _) => format!("{number}"),
        FlagSlot::Choice(choice) => choice.current().into(),
    })
}

/// Fills in the named flags, or all. Returns how many of them exist.
fn describe_flags(t: &mut Thread, names: Option<Obj>, flags: Obj) -> Result<i32> {
    let names: Vec<String> = match names {
        Some(names) => names.objects(t).into_iter().flatten().map(|name| name.to_text(t)).collect(),
        None => Flags::NAMES.iter().map(|&name| name.into()).collect(),
    };
    let origins = t.boot_class("com/sun/management/VMOption$Origin")?;
    origins.initialize(t)?;
    let mut count = 0;
    for (index, name) in names.iter().enumerate() {
        let Some(value) = flag_value(&vm().config.flags, name) else { continue };
        let is_default = flag_value(&Flags::default(), name).as_ref() == Some(&value);
        let origin: Option<Obj> = origins.get_static(t, if is_default { "DEFAULT" } else { "VM_CREATION" });
        let arguments =
            [t.new_string(name)?.into(), t.new_string(&value)?.into(), false.into(), true.into(), origin.into()];
        let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
        let flag = t.construct("com/sun/management/internal/Flag", descriptor, &arguments)?;
        flags.set_element(t, index, Some(flag));
        count += 1;
    }
    Ok(count)
}
