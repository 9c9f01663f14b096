//! The kernel as the VM sees it, and the global allocator.

use crate::{
    clock::{self, Instant},
    cpu::{self, features, preemption},
    fault, host,
    memory::{self, code, files},
    serial,
    thread::{self, Thread, scheduler, stopping},
};
use alloc::vec::Vec;
use core::{ops::Range, sync::atomic::AtomicU32, time::Duration};
use hotplate_platform::{
    CpuFeatures, Exhausted, FaultHandler, FileMapping, Mapping, NativeThread, PhysicalMemory, Platform, Sampler,
    ThreadEntry,
    arenas::{Arenas, VmArena},
    heap::Backing,
    layout::{CARD_TABLE, COLLECTOR_TABLES, JAVA_HEAP, PAGE},
};
use hotplate_protocol::{Errno, Fd, Host, Reply, Request};

pub struct Metal;

#[global_allocator]
static HEAP: Arenas<Metal> = Arenas::new();

// SAFETY: only `HEAP` uses the range, and promised pages are there when they are touched.
unsafe impl Backing for Metal {
    fn commit(range: Range<usize>) -> Result<(), Exhausted> {
        memory::lock().promise(range)
    }

    #[inline]
    fn disable_preemption() {
        preemption::disable();
    }

    #[inline]
    fn enable_preemption() {
        preemption::enable();
    }
}

impl Host for Metal {
    fn call(&self, request: &Request, input: &[u8], output: &mut [u8]) -> Result<Reply, Errno> {
        host::call(request, input, output)
    }
}

fn assert_collectors(range: &Range<usize>) {
    memory::assert_pages_within(range, &[CARD_TABLE, COLLECTOR_TABLES, JAVA_HEAP]);
}

fn named(thread: NativeThread) -> &'static Thread {
    // SAFETY: `current_thread` made the name, and a thread is never destroyed.
    unsafe { &*(thread.get() as *const Thread) }
}

impl Platform for Metal {
    fn commit(&self, range: Range<usize>) -> Result<(), Exhausted> {
        assert_collectors(&range);
        memory::lock().promise(range)
    }

    unsafe fn uncommit(&self, range: Range<usize>) {
        assert_collectors(&range);
        memory::lock().release(range);
    }

    fn boot_image(&self) -> Range<usize> {
        memory::lock().ramdisk.clone()
    }

    unsafe fn move_from_boot_image(&self, pages: Range<usize>, start: usize) {
        memory::lock().adopt(pages, start);
    }

    fn vm_arena(&self) -> &dyn VmArena {
        &HEAP
    }

    fn commit_code(&self, range: Range<usize>) -> Result<(), Exhausted> {
        code::commit(range)
    }

    unsafe fn write_code(&self, range: Range<usize>, write: &mut dyn FnMut(&mut [u8])) {
        // SAFETY: the contracts are the same.
        unsafe { code::write(range, write) }
    }

    fn has_writable_alias_of_code(&self) -> bool {
        code::has_writable_alias()
    }

    fn arm_polling_page(&self, armed: bool) {
        memory::lock().arm_polling_page(armed);
    }

    fn arm_cpu_page(&self, thread: NativeThread, armed: bool) {
        stopping::arm_cpu_page(named(thread), armed);
    }

    fn interrupt(&self, thread: NativeThread) {
        stopping::interrupt(named(thread));
    }

    fn map_file(&self, fd: Fd, offset: u64, length: usize, mode: FileMapping) -> Result<usize, Errno> {
        files::map(fd, offset, length, mode)
    }

    fn sync_file(&self, range: Range<usize>) -> Result<(), Errno> {
        files::sync(range)
    }

    unsafe fn unmap_file(&self, range: Range<usize>) {
        files::unmap(range.start);
    }

    fn set_fault_handler(&self, handler: FaultHandler) {
        assert!(!fault::HANDLER.is_completed(), "the fault handler is already set");
        fault::HANDLER.call_once(|| handler);
    }

    fn start_sampling(&self, sampler: Sampler) {
        crate::sampling::SAMPLER.call_once(|| sampler);
    }

    fn set_sample_context(&self, context: usize) {
        scheduler::set_sample_context(context);
    }

    fn spawn(&self, stack_size: usize, entry: ThreadEntry, argument: usize) -> Result<(), Exhausted> {
        thread::spawn(stack_size, entry, argument)
    }

    fn wait(&self, word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
        scheduler::wait(word, expected, timeout.map_or(Instant::NEVER, Instant::after));
    }

    fn wake(&self, word: &AtomicU32, count: u32) {
        scheduler::wake(word, count);
    }

    fn wake_urgently(&self, word: &AtomicU32) {
        stopping::wake_urgently(word);
    }

    fn sleep_urgently(&self, time: Duration) {
        stopping::sleep_urgently(Instant::after(time));
    }

    fn current_thread(&self) -> NativeThread {
        // SAFETY: this is the platform.
        unsafe { NativeThread::new(core::ptr::from_ref(stopping::current()) as usize) }
    }

    fn hurry(&self, thread: NativeThread) -> bool {
        stopping::hurry(named(thread))
    }

    fn yield_now(&self) {
        scheduler::yield_now();
    }

    fn disable_preemption(&self) {
        preemption::disable();
    }

    fn enable_preemption(&self) {
        preemption::enable();
    }

    fn physical_memory(&self) -> PhysicalMemory {
        let memory = memory::lock();
        PhysicalMemory { total: memory.frames.total() * PAGE, free: memory.spare_frames() * PAGE }
    }

    fn cpu_count(&self) -> usize {
        cpu::all().len()
    }

    fn current_cpu(&self) -> u32 {
        cpu::Cpu::current().index() as u32
    }

    fn cpu_features(&self) -> CpuFeatures {
        features::get().for_generated_code
    }

    fn monotonic_time(&self) -> Duration {
        Duration::from_nanos(Instant::now().0)
    }

    fn cpu_time(&self, thread: Option<NativeThread>) -> Duration {
        scheduler::cpu_time(thread.map(named))
    }

    fn wall_time(&self) -> Duration {
        clock::wall_time()
    }

    fn read_terminal(&self, buffer: &mut [u8]) -> usize {
        serial::read(buffer)
    }

    fn write_terminal(&self, text: &str) {
        serial::write(text.as_bytes());
    }

    fn mappings(&self) -> Vec<Mapping> {
        memory::listing::mappings()
    }

    fn exit(&self, status: i32) -> ! {
        files::write_back_all();
        host::exit(status)
    }
}
