//! The root of all the VM's state.

use crate::{
    class::{Classes, JdkImage},
    compiled::Compiler,
    console::OutputLine,
    gc::Collections,
    interpreter::Interpreter,
    invoke::Linkage,
    log,
    natives::NativeState,
    object::{Roots, Strings},
    prelude::*,
    recorder::Recorder,
    safepoint::Safepoints,
    statistics::Statistics,
    stress::Stress,
    stubs::{Code, Stubs},
    thread::{Monitors, Threads},
    universe::Universe,
};
use core::{ptr, sync::atomic::AtomicPtr, time::Duration};
use hotplate_heap::{Heap, HeapConfig};
use hotplate_platform::sync::Mutex;
use hotplate_protocol::VmConfig;

static VM: AtomicPtr<Vm> = AtomicPtr::new(ptr::null_mut());

pub struct Vm {
    pub config: VmConfig,
    pub started: Duration,
    pub log: log::Tags,
    pub output_line: OutputLine,
    pub heap: Mutex<Heap>,
    pub roots: Roots,
    pub strings: Strings,
    pub classes: Classes,
    pub universe: Universe,
    pub threads: Threads,
    pub monitors: Monitors,
    pub safepoints: Safepoints,
    pub code: Code,
    pub stubs: Stubs,
    pub interpreter: Interpreter,
    pub compiler: Compiler,
    pub linkage: Linkage,
    pub collections: Collections,
    pub natives: NativeState,
    pub recorder: Recorder,
    pub statistics: Mutex<Statistics>,
    /// From the end of start-up, if a stress mode is on.
    pub stress: spin::Once<Stress>,
}

#[inline]
pub fn vm() -> &'static Vm {
    // SAFETY: `create` leaks the VM before anything else runs.
    unsafe { &*VM.load(Relaxed) }
}

/// Builds the heap and generates the stubs and the interpreter. No class is loaded yet.
pub fn create(config: VmConfig) {
    let started = platform().monotonic_time();
    platform().vm_arena().open();
    let heap = new_heap(&config);
    let code = Code::new(config.flags.reserved_code_cache_size as usize, config.flags.safepoint_poll);
    let stubs = Stubs::generate(&code);
    let interpreter = Interpreter::generate(&code, &stubs);
    let vm = Vm {
        started,
        log: log::Tags::new(&config.log),
        output_line: OutputLine::default(),
        heap: Mutex::new(heap),
        roots: Roots::default(),
        strings: Strings::default(),
        classes: Classes::new(&config.java_home),
        universe: Universe::default(),
        threads: Threads::default(),
        monitors: Monitors::default(),
        safepoints: Safepoints::default(),
        code,
        stubs,
        interpreter,
        compiler: Compiler::default(),
        linkage: Linkage::default(),
        collections: Collections::default(),
        natives: NativeState::default(),
        recorder: Recorder::default(),
        statistics: Mutex::default(),
        stress: spin::Once::new(),
        config,
    };
    VM.store(Box::leak(Box::new(vm)), Release);
}

pub fn new_heap(config: &VmConfig) -> Heap {
    let max_young = Some(config.flags.max_new_size as usize).filter(|&size| size != 0);
    Heap::new(HeapConfig { min_size: config.min_heap as usize, max_size: config.max_heap as usize, max_young })
        .unwrap_or_else(|error| log::fail(format_args!("{error}")))
}

/// Takes up a VM from a boot image, and replaces all that belongs to one run.
///
/// # Safety
/// The image is in place, and `address` is its VM's.
pub unsafe fn revive(address: u32, config: VmConfig, heap: Heap) {
    let vm = address as usize as *mut Vm;
    // SAFETY: nothing uses the VM yet. The old values are not dropped, since what they own is gone.
    unsafe {
        (&raw mut (*vm).started).write(platform().monotonic_time());
        (&raw mut (*vm).log).write(log::Tags::new(&config.log));
        (&raw mut (*vm).heap).write(Mutex::new(heap));
        (&raw mut (*vm).classes.image).write(JdkImage::open(&config.java_home));
        (&raw mut (*vm).safepoints).write(Safepoints::default());
        (&raw mut (*vm).config).write(config);
        (*vm).code.bind_runtime_calls();
        // Like the classes of HotSpot's archive, the image's are no part of the metaspace. They are never unloaded.
        (*vm).classes.metaspace.used.store(0, Relaxed);
        (*vm).statistics.lock().forget_collections();
    }
    VM.store(vm, Release);
}

/// Metadata as generated code names it. The kernel heap lies below 2 GB.
pub fn address_of<T>(metadata: &T) -> u32 {
    ptr::from_ref(metadata) as usize as u32
}

/// # Safety
/// `address` is [`address_of`] a `T` that is never freed.
pub unsafe fn at_address<T>(address: u32) -> &'static T {
    // SAFETY: the caller's promise.
    unsafe { &*(address as usize as *const T) }
}

pub fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
