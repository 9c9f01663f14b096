//! The `-XX:` options. One table declares each field, its name on the command line, its default and its limits.

use crate::SafepointPoll;
use core::ops::RangeInclusive;
use serde::{Deserialize, Serialize};

/// Where the launcher stores a flag's value.
pub enum FlagSlot<'a> {
    Switch(&'a mut bool),
    Number(&'a mut u64, RangeInclusive<u64>),
    Poll(&'a mut SafepointPoll),
}

impl<'a> From<&'a mut bool> for FlagSlot<'a> {
    fn from(switch: &'a mut bool) -> Self {
        Self::Switch(switch)
    }
}

impl<'a> From<&'a mut SafepointPoll> for FlagSlot<'a> {
    fn from(poll: &'a mut SafepointPoll) -> Self {
        Self::Poll(poll)
    }
}

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident => $field:ident: $type:ty = $default:expr $(, in $limits:expr)?;)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub struct Flags {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Default for Flags {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Flags {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn slot(&mut self, name: &str) -> Option<FlagSlot<'_>> {
                match name {
                    $(stringify!($name) => Some(flags!(@slot &mut self.$field $(, $limits)?)),)*
                    _ => None,
                }
            }
        }
    };
    (@slot $field:expr) => { FlagSlot::from($field) };
    (@slot $field:expr, $limits:expr) => { FlagSlot::Number($field, $limits) };
}

const INT_MAX: u64 = i32::MAX as u64;

flags! {
    CompileThreshold => compile_threshold: u64 = 2000, in 0..=INT_MAX;
    BackEdgeThreshold => back_edge_threshold: u64 = 10000, in 0..=INT_MAX;
    BackgroundCompilation => background_compilation: bool = true;
    UseOnStackReplacement => use_on_stack_replacement: bool = true;
    Inline => inline: bool = true;
    ReservedCodeCacheSize => reserved_code_cache_size: u64 = 64 << 20, in 1 << 20..=128 << 20;
    /// Zero lets the collector choose.
    MaxNewSize => max_new_size: u64 = 0, in 0..=3 << 30;
    MaxMetaspaceSize => max_metaspace_size: u64 = 192 << 20, in 16 << 20..=512 << 20;
    /// Off, as it is in effect for HotSpot's serial collector.
    UseGCOverheadLimit => use_gc_overhead_limit: bool = false;
    MaxJavaStackTraceDepth => max_java_stack_trace_depth: u64 = 1024, in 0..=INT_MAX;
    /// With `--hosted` the default is [`SafepointPoll::HOSTED_DEFAULT`].
    SafepointPoll => safepoint_poll: SafepointPoll = SafepointPoll::CpuPage;
    SafepointTimeout => safepoint_timeout: bool = false;
    /// In milliseconds.
    SafepointTimeoutDelay => safepoint_timeout_delay: u64 = 10000, in 0..=INT_MAX;
    /// In milliseconds. Zero asks for none.
    GuaranteedSafepointInterval => guaranteed_safepoint_interval: u64 = 0, in 0..=INT_MAX;
    /// Only the Linux twin has a `perf` to tell.
    DumpPerfMapAtExit => dump_perf_map_at_exit: bool = false;
}
