//! The `-XX:` options. One table declares each field, its name on the command line, its default and its limits.

use crate::SafepointPoll;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use serde::{Deserialize, Serialize};

/// Where the launcher stores a flag's value.
pub enum FlagSlot<'a> {
    Switch(&'a mut bool),
    Number(&'a mut u64, RangeInclusive<u64>),
    Choice(&'a mut dyn Choice),
}

/// A flag's value that is one of a few names.
pub trait Choice {
    fn names(&self) -> Vec<&'static str>;
    fn current(&self) -> &'static str;
    /// Returns false for an unknown name.
    fn choose(&mut self, name: &str) -> bool;
}

impl<'a> From<&'a mut bool> for FlagSlot<'a> {
    fn from(switch: &'a mut bool) -> Self {
        Self::Switch(switch)
    }
}

macro_rules! choices {
    ($($type:ty),*) => {$(
        impl<'a> From<&'a mut $type> for FlagSlot<'a> {
            fn from(choice: &'a mut $type) -> Self {
                Self::Choice(choice)
            }
        }

        impl Choice for $type {
            fn names(&self) -> Vec<&'static str> {
                Self::ALL.map(Self::name).into()
            }

            fn current(&self) -> &'static str {
                self.name()
            }

            fn choose(&mut self, name: &str) -> bool {
                Self::ALL.into_iter().find(|choice| choice.name() == name).map(|choice| *self = choice).is_some()
            }
        }
    )*};
}

choices!(SafepointPoll, PlantedFault);

/// A mistake that the VM makes on purpose, for a stress mode to catch. `docs/stress.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PlantedFault {
    None,
    OopMap,
    FrameSize,
    Scope,
    Poll,
    OpenWindow,
}

impl PlantedFault {
    const ALL: [Self; 6] = [Self::None, Self::OopMap, Self::FrameSize, Self::Scope, Self::Poll, Self::OpenWindow];

    const fn name(self) -> &'static str {
        ["none", "oop-map", "frame-size", "scope", "poll", "open-window"][self as usize]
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

    SafepointALot => safepoint_a_lot: bool = false;
    /// Here and below, zero is the mode's own pace.
    SafepointALotInterval => safepoint_a_lot_interval: u64 = 0, in 0..=INT_MAX;
    DeoptimizeALot => deoptimize_a_lot: bool = false;
    DeoptimizeALotInterval => deoptimize_a_lot_interval: u64 = 0, in 0..=INT_MAX;
    GCALot => gc_a_lot: bool = false;
    GCALotInterval => gc_a_lot_interval: u64 = 0, in 0..=INT_MAX;
    ZapDeadLocals => zap_dead_locals: bool = false;
    ZapDeadLocalsInterval => zap_dead_locals_interval: u64 = 0, in 0..=INT_MAX;
    VerifyBeforeGC => verify_before_gc: bool = false;
    VerifyAfterGC => verify_after_gc: bool = false;
    VerifyGCInterval => verify_gc_interval: u64 = 0, in 0..=INT_MAX;
    VerifyCodeMemory => verify_code_memory: bool = false;
    VerifyCodeMemoryInterval => verify_code_memory_interval: u64 = 0, in 0..=INT_MAX;
    StressSeed => stress_seed: u64 = 0, in 0..=u64::MAX;
    PlantedFault => planted_fault: PlantedFault = PlantedFault::None;
}

impl Flags {
    /// Whether a stress mode changes when and why threads stop, collect and deoptimize.
    pub fn disturbs_program(&self) -> bool {
        self.safepoint_a_lot || self.deoptimize_a_lot || self.gc_a_lot || self.verify_code_memory
    }
}
