//! The kernel's Linux twin: the same [`Platform`], made of `mmap`, signals, futexes and POSIX threads.

mod crash;
mod memory;
mod sampling;
mod signals;
mod threads;

use hotplate_files::Files;
use hotplate_platform::{
    CpuFeatures, Exhausted, FaultHandler, FileMapping, FloatFunctions, Mapping, NativeThread, PhysicalMemory, Platform,
    Sampler, ThreadEntry,
    arenas::{Arenas, VmArena},
};
use hotplate_protocol::{Errno, Fd, Host, Reply, Request, STATUS_TIMEOUT};
use memory::AddressSpace;
use std::{
    fs::File,
    io::{self, Read, Write},
    ops::Range,
    os::fd::AsFd,
    sync::{Mutex, OnceLock, atomic::AtomicU32},
    time::{Duration, Instant, SystemTime},
};

#[global_allocator]
static HEAP: Arenas<memory::HeapPages> = Arenas::new();
static LINUX: OnceLock<Linux> = OnceLock::new();

pub struct Linux {
    files: Files,
    memory: AddressSpace,
    boot_image: Range<usize>,
    fault_handler: OnceLock<FaultHandler>,
    cpus: usize,
    started: Instant,
    /// Where `perf` looks for the names of generated code.
    perf_map: Option<File>,
    /// What the console reads in place of standard input.
    script: OnceLock<Mutex<io::Cursor<String>>>,
}

impl Linux {
    /// Takes over the low 4 GB, the fault signals and panics, and becomes the process's platform.
    pub fn install(
        files: Files,
        boot_image: Option<File>,
        cpus: usize,
        writes_perf_map: bool,
    ) -> io::Result<&'static Self> {
        let memory = AddressSpace::reserve()?;
        let boot_image = boot_image.map_or(Ok(0..0), |file| memory::map_private_copy(&file))?;
        let perf_map =
            writes_perf_map.then(|| File::create_new(format!("/tmp/perf-{}.map", std::process::id()))).transpose()?;
        let (fault_handler, started, script) = (OnceLock::new(), Instant::now(), OnceLock::new());
        let linux =
            LINUX.get_or_init(|| Self { files, memory, boot_image, fault_handler, cpus, started, perf_map, script });
        signals::install()?;
        std::panic::set_hook(Box::new(crash::report_panic));
        hotplate_platform::install(linux);
        Ok(linux)
    }

    pub fn send_to_terminal(&self, script: &str) {
        self.script.get_or_init(|| Mutex::new(io::Cursor::new(script.into())));
    }

    /// Forwards the signals that ask the process to end, and ends it when the time is up.
    pub fn supervise(&'static self, timeout: Option<Duration>) -> ! {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        while let Some(signal) = signals::wait_for_termination(deadline) {
            // The status that a shell, and `java`, report for a signal.
            let end = move || self.exit(128 + signal);
            let forward = move || self.files.forward_signal(signal) || end();
            if std::thread::Builder::new().spawn(forward).is_err() {
                end();
            }
        }
        eprintln!("hotplate: timed out");
        self.exit(STATUS_TIMEOUT)
    }
}

fn fault_handler() -> Option<&'static FaultHandler> {
    LINUX.get()?.fault_handler.get()
}

impl Host for Linux {
    fn call(&self, request: &Request, input: &[u8], output: &mut [u8]) -> Result<Reply, Errno> {
        self.files.call(request, input, output)
    }
}

impl Platform for Linux {
    fn commit(&self, range: Range<usize>) -> Result<(), Exhausted> {
        memory::commit(range)
    }

    unsafe fn uncommit(&self, range: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { memory::uncommit(range) }
    }

    fn boot_image(&self) -> Range<usize> {
        self.boot_image.clone()
    }

    unsafe fn move_from_boot_image(&self, pages: Range<usize>, start: usize) {
        // SAFETY: the caller's promise.
        unsafe { memory::move_pages(pages, start) }
    }

    fn vm_arena(&self) -> &dyn VmArena {
        &HEAP
    }

    fn commit_code(&self, range: Range<usize>) -> Result<(), Exhausted> {
        self.memory.commit_code(range)
    }

    unsafe fn write_code(&self, range: Range<usize>, write: &mut dyn FnMut(&mut [u8])) {
        // SAFETY: the caller's promise.
        unsafe { self.memory.write_code(range, write) }
    }

    fn name_code(&self, range: Range<usize>, name: &str) {
        let line = format!("{:x} {:x} {}\n", range.start, range.len(), name.escape_debug());
        if let Some(Err(error)) = self.perf_map.as_ref().map(|mut map| map.write_all(line.as_bytes())) {
            eprintln!("hotplate: cannot write the map for perf: {error}");
        }
    }

    fn has_writable_alias_of_code(&self) -> bool {
        memory::has_writable_alias_of_code()
    }

    fn arm_polling_page(&self, armed: bool) {
        memory::arm_polling_page(armed);
    }

    fn arm_cpu_page(&self, _: NativeThread, _: bool) {
        panic!("a process has the same page tables on every CPU");
    }

    fn interrupt(&self, thread: NativeThread) {
        signals::interrupt(thread);
    }

    fn map_file(&self, fd: Fd, offset: u64, length: usize, mode: FileMapping) -> Result<usize, Errno> {
        memory::map_file(self.files.host_file(fd)?.as_fd(), offset, length, mode)
    }

    fn sync_file(&self, range: Range<usize>) -> Result<(), Errno> {
        memory::sync_file(range)
    }

    unsafe fn unmap_file(&self, range: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { memory::unmap(range) }
    }

    fn set_fault_handler(&self, handler: FaultHandler) {
        assert!(self.fault_handler.set(handler).is_ok(), "the fault handler is set once");
    }

    fn start_sampling(&self, sampler: Sampler) {
        sampling::start(sampler);
    }

    fn set_sample_context(&self, context: usize) {
        sampling::set_context(context);
    }

    fn spawn(&self, stack_size: usize, entry: ThreadEntry, argument: usize) -> Result<(), Exhausted> {
        threads::spawn(stack_size, entry, argument)
    }

    fn wait(&self, word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
        threads::wait(word, expected, timeout);
    }

    fn wake(&self, word: &AtomicU32, count: u32) {
        threads::wake(word, count);
    }

    fn wake_urgently(&self, word: &AtomicU32) {
        threads::wake(word, 1);
    }

    fn sleep_urgently(&self, time: Duration) {
        std::thread::sleep(time);
    }

    fn current_thread(&self) -> NativeThread {
        // SAFETY: this is the platform, and asking for the ID has no effect.
        unsafe { NativeThread::new(libc::gettid() as usize) }
    }

    // Linux neither takes advice on the order of threads nor tells who is on a CPU.
    fn hurry(&self, _: NativeThread) -> bool {
        true
    }

    fn yield_now(&self) {
        std::thread::yield_now();
    }

    // A process has no say in its preemption. Here that costs time, never correctness.
    fn disable_preemption(&self) {}
    fn enable_preemption(&self) {}

    fn physical_memory(&self) -> PhysicalMemory {
        // SAFETY: `sysconf` only reads.
        let bytes = |pages| unsafe { libc::sysconf(pages) } as usize * hotplate_platform::layout::PAGE;
        PhysicalMemory { total: bytes(libc::_SC_PHYS_PAGES), free: bytes(libc::_SC_AVPHYS_PAGES) }
    }

    fn cpu_count(&self) -> usize {
        self.cpus
    }

    fn current_cpu(&self) -> u32 {
        // SAFETY: asking has no effect.
        unsafe { libc::sched_getcpu() }.max(0) as u32
    }

    fn cpu_features(&self) -> CpuFeatures {
        CpuFeatures {
            sse4_2: is_x86_feature_detected!("sse4.2"),
            popcnt: is_x86_feature_detected!("popcnt"),
            lzcnt: is_x86_feature_detected!("lzcnt"),
            bmi: is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2"),
            avx2: is_x86_feature_detected!("avx2"),
            fma: is_x86_feature_detected!("fma"),
            is_emulated: false,
        }
    }

    fn float_functions(&self) -> Option<&'static FloatFunctions> {
        Some(&FloatFunctions {
            sin: |x| f64::from_bits(x).sin().to_bits(),
            cos: |x| f64::from_bits(x).cos().to_bits(),
            tan: |x| f64::from_bits(x).tan().to_bits(),
            exp: |x| f64::from_bits(x).exp().to_bits(),
            log: |x| f64::from_bits(x).ln().to_bits(),
            pow: |x, y| f64::from_bits(x).powf(f64::from_bits(y)).to_bits(),
        })
    }

    fn monotonic_time(&self) -> Duration {
        self.started.elapsed()
    }

    fn cpu_time(&self, thread: Option<NativeThread>) -> Duration {
        threads::cpu_time(thread)
    }

    fn wall_time(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    // Input that fails has simply ended, and if output fails there is nowhere to say so.
    fn read_terminal(&self, buffer: &mut [u8]) -> usize {
        let count = match self.script.get() {
            Some(script) => script.lock().expect("no holder panics").read(buffer),
            None => io::stdin().read(buffer),
        };
        count.unwrap_or(0)
    }

    fn write_terminal(&self, text: &str) {
        let _ = io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
    }

    fn mappings(&self) -> Vec<Mapping> {
        memory::mappings()
    }

    fn exit(&self, status: i32) -> ! {
        self.files.clean_up();
        // SAFETY: ending the process is always sound. Other threads still run, so exit handlers must not.
        unsafe { libc::_exit(status) }
    }
}
