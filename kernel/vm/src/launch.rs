//! The life of the VM: start the class library, run `main`, wait for the other threads, and end.

use crate::{console, image, log::fail, prelude::*, recorder, stubs, thread};
use hotplate_protocol::{BootImage, Program, VmConfig};

const LAUNCHER: &str = "sun/launcher/LauncherHelper";
/// Its modes.
const LAUNCH_CLASS: i32 = 1;
const LAUNCH_JAR: i32 = 2;
const LAUNCH_MODULE: i32 = 3;

/// Runs the program and ends the machine with its status. The caller is any thread of the installed platform.
pub fn run(config: VmConfig) -> ! {
    crate::natives::math::elementary::prefer_platform();
    let is_restored = config.boot_image == BootImage::Restore;
    if is_restored {
        image::restore(config)
    } else {
        crate::vm::create(config)
    }
    stubs::install_fault_handler();
    stubs::symbols::start();
    recorder::start();
    let started = if is_restored {
        thread::spawn_saved(|t| t.recorded_as(|_| "main".into(), |t| main_thread(t, image::refresh_library)))
    } else {
        thread::spawn_service(vm().config.stack_size as usize, |t| {
            t.recorded_as(|_| "main".into(), |t| main_thread(t, start_library))
        })
    };
    if started.is_err() {
        fail(format_args!("the machine has too little memory for the main thread; raise --mem or lower -Xss"));
    }
    // Java code needs a stack of the size that -Xss gives, so this thread has nothing left to do.
    let never = core::sync::atomic::AtomicU32::new(0);
    loop {
        platform().wait(&never, 0, None);
    }
}

/// Ends the machine, once the host has the last of the recording.
pub fn exit(status: i32) -> ! {
    recorder::finish();
    platform().exit(status)
}

fn main_thread(t: &mut Thread, prepare_library: fn(&mut Thread) -> Result<()>) {
    if let Err(thrown) = t.scope(prepare_library) {
        let exception = t.catch(thrown);
        let frames = crate::exception::backtrace_frames(t, exception);
        let trace: String = frames.iter().map(|frame| format!("\n\tat {}@{}", frame.method, frame.bci)).collect();
        let message = exception.object(t, "detailMessage").map(|text| text.to_text(t)).unwrap_or_default();
        fail(format_args!("the class library cannot start: {}: {message}{trace}", exception.class(t)));
    }
    if let BootImage::Save { path, .. } = &vm().config.boot_image {
        image::save(t, path);
    }
    crate::compiled::policy::start();
    crate::stress::start();
    crate::natives::listen_for_signals();
    crate::safepoint::start_periodic_safepoints();
    let outcome = match &vm().config.program {
        Program::Class(name) => t.scope(|t| run_main(t, LAUNCH_CLASS, name)),
        Program::Jar(path) => t.scope(|t| run_main(t, LAUNCH_JAR, path)),
        Program::Module(name) => t.scope(|t| run_main(t, LAUNCH_MODULE, name)),
        Program::Console(input) => return console::start(t, input),
    };
    let status = i32::from(outcome.is_err());
    t.finish(outcome);
    vm().threads.wait_for_user_threads(t);
    // The library reports nothing that a shutdown hook throws, and neither does java.
    let _ = vm()
        .universe
        .attach(t, "DestroyJavaVM")
        .and_then(|()| t.call_static("java/lang/Shutdown", "shutdown", "()V", &[]));
    exit(status)
}

fn start_library(t: &mut Thread) -> Result<()> {
    vm().universe.genesis(t)?;
    for name in ["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"] {
        t.boot_class(name)?.initialize(t)?;
    }
    t.call_static("java/lang/System", "initPhase1", "()V", &[])?;
    // Phase 2 prints why it failed, which is a mistake in the options.
    if t.call_static("java/lang/System", "initPhase2", "(ZZ)I", &[false.into(), false.into()])?.int() != 0 {
        exit(1);
    }
    t.call_static("java/lang/System", "initPhase3", "()V", &[])?;
    match &vm().config.boot_image {
        BootImage::Save { warm_up, .. } => image::warm_up(t, warm_up),
        _ => Ok(()),
    }
}

fn run_main(t: &mut Thread, mode: i32, name: &str) -> Result<()> {
    let arguments = [true.into(), Value::Int(mode), t.new_string(name)?.into()];
    let descriptor = "(ZILjava/lang/String;)Ljava/lang/Class;";
    let mirror = t.call_static(LAUNCHER, "checkAndLoadMain", descriptor, &arguments)?.object();
    let class = mirror.and_then(|mirror| mirror.mirrored_class(t)).expect("the launcher exits if it finds no class");
    let arguments = t.new_object_array(vm().universe.known().string, &vm().config.arguments, |t, bytes| {
        let arguments = [true.into(), t.new_primitive_array(bytes)?.into()];
        Ok(t.call_static(LAUNCHER, "makePlatformString", "(Z[B)Ljava/lang/String;", &arguments)?.object())
    })?;
    class.initialize(t)?;
    t.call(class.library_method("main", "([Ljava/lang/String;)V"), &[arguments.into()]).map(drop)
}
