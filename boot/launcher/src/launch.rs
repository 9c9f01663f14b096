//! Gathers the VM's configuration and the guest's view of the files, and starts one of the two platforms.

use crate::{
    host,
    image::{Sharing, Wanted},
    iso,
    jdk::Jdk,
    kernels,
    locale::Locale,
    memory,
    options::{Options, Share, Target},
    program::{self, Resolved},
    recording::Recording,
    twin,
};
use anyhow::{Context, Result, ensure};
use hotplate_files::{Files, HostedLaunch, Scratch, View};
use hotplate_machine::{Machine, Outcome, inherit};
use hotplate_protocol::{BootImage, STATUS_FAILURE, STATUS_TIMEOUT, VmConfig};
use signal_hook::iterator::Signals;
use std::{fs::File, io::Write, os::unix::process::CommandExt, sync::Arc, time::Duration};

const SAVE_TIMEOUT: Duration = Duration::from_secs(60);
const SAVE_MEMORY: u64 = 256 << 20;

/// Returns the exit status.
pub fn run(options: Options, target: Target) -> Result<i32> {
    ensure!(!options.hosted || options.qemu_arguments.is_empty(), "--qemu has no meaning with --hosted");
    let poll = options.config.flags.safepoint_poll;
    ensure!(
        !options.hosted || poll.works_hosted(),
        "-XX:SafepointPoll={} cannot work with --hosted: Linux does not let a process do it",
        poll.name()
    );
    ensure!(!(options.hosted && options.dry_run), "--dry-run prints QEMU's command, and --hosted has none");
    let sizes = memory::settle(&options)?;
    if !options.idle.is_empty() {
        eprintln!("hotplate: warning: ignoring what only HotSpot has: {}", options.idle.join(" "));
    }
    let jdk = Jdk::find(options.jdk.as_deref())?;
    if options.shows_version {
        eprint!("{}", jdk.version_text(options.config.mode));
    }
    let locale = Locale::from_environment();
    let chosen_encoding = options.config.properties.iter().rfind(|(name, _)| name == "file.encoding");
    let encoding = chosen_encoding.map_or(&locale.encoding, |(_, encoding)| encoding);
    let resolved = program::resolve(target, &options, &jdk, encoding)?;
    if let Some(path) = options.image.clone() {
        return iso::write(&path, options, sizes, &jdk, resolved).map(|()| 0);
    }
    let mut view = view(&jdk, &options.shares, &resolved)?;
    options.modules.files().iter().for_each(|file| view.share_class_path_entry(file));

    let mut config = VmConfig {
        java_home: jdk.home.to_string_lossy().into_owned(),
        platform_properties: host::platform_properties(&locale, &view)?,
        environment: host::environment(),
        time_zone: host::time_zone(),
        min_heap: options.min_heap,
        max_heap: sizes.heap,
        stack_size: sizes.stack,
        program: resolved.program,
        record: options.outputs.subjects(),
        has_debugger: options.gdb,
        ..options.config
    };
    program::add_launcher_properties(&mut config, resolved.class_path, &options.modules);

    let gdb_folder = (options.gdb && !options.hosted).then(Scratch::new).transpose()?;
    let mut machine = Machine {
        kernel: if options.hosted { kernels::hosted() } else { kernels::metal() }?,
        cpus: options.cpus,
        memory: sizes.machine,
        ramdisk: None,
        model: options.model,
        accel: options.accel,
        gdb: gdb_folder.as_ref().map(|folder| folder.path().join("gdb")),
        extra_arguments: options.qemu_arguments,
        timeout: options.timeout,
    };
    if options.dry_run {
        return print_command(&machine).map(|()| 0);
    }
    let recording = Recording::prepare(options.outputs, &machine.kernel)?.map(Arc::new);
    let events = recording.as_deref().map(Recording::path);
    let image = match options.sharing {
        Sharing::Off => None,
        Sharing::Auto => boot_image(&config, &jdk, &machine, options.hosted).ok(),
        Sharing::On => Some(boot_image(&config, &jdk, &machine, options.hosted).context("cannot use a boot image")?),
    };
    if let Some(image) = &image {
        config.boot_image = BootImage::Restore;
        machine.ramdisk = Some(inherit(image)?);
    }
    if options.hosted {
        let launch = HostedLaunch {
            config,
            view,
            boot_image: machine.ramdisk,
            cpus: machine.cpus,
            timeout: machine.timeout,
            log_file: options.log_file,
            recording: events,
        };
        let (mut twin, _inherited) = twin::command(&launch, options.gdb)?;
        if let Some(recording) = recording {
            let status = twin::run_as_child(twin)?;
            return recording.write_reports().map(|()| status);
        }
        // It replaces this process, so that signals, `perf` and gdb meet the VM itself.
        return Err(twin.exec()).context(format!("cannot run {}", twin.get_program().display()));
    }
    let files = Files::new(view).context("cannot serve the program's files")?;
    let files = Arc::new(files.with_log_file(options.log_file)?.with_recording(events)?);
    clean_up_on_early_end(files.clone(), recording.clone())?;
    files.leave_input_to_console(&config.program).context("cannot set up the terminal")?;
    if let Some(socket) = &machine.gdb {
        let (kernel, target) = (machine.kernel.to_string_lossy(), format!("target remote {}", socket.display()));
        eprintln!("hotplate: the machine waits for: {}", shlex::try_join(["gdb", &kernel, "-ex", &target])?);
    }
    let outcome = machine.run(&config, files.clone());
    files.clean_up();
    let reported = recording.map_or(Ok(()), |recording| recording.write_reports());
    Ok(match outcome.map_err(anyhow::Error::from).and_then(|outcome| reported.map(|()| outcome))? {
        Outcome::Exited(status) => status,
        Outcome::TimedOut => {
            eprintln!("hotplate: timed out");
            STATUS_TIMEOUT
        }
    })
}

/// The image is saved on a plain machine of the same kind, whatever the user has added to theirs.
fn boot_image(config: &VmConfig, jdk: &Jdk, machine: &Machine, hosted: bool) -> Result<File> {
    let (cpus, timeout) = (machine.cpus, Some(SAVE_TIMEOUT));
    let image = Wanted { config, jdk, kernel: &machine.kernel, cpus }.find_or_make(|config, view| {
        if hosted {
            let (mut twin, _inherited) = twin::command(
                &HostedLaunch { config, view, boot_image: None, cpus, timeout, log_file: None, recording: None },
                false,
            )?;
            return Ok(twin.output()?.status.code().unwrap_or(STATUS_FAILURE));
        }
        let kernel = machine.kernel.clone();
        let plain = Machine {
            kernel,
            memory: SAVE_MEMORY,
            ramdisk: None,
            gdb: None,
            extra_arguments: Vec::new(),
            timeout,
            ..*machine
        };
        Ok(match plain.run(&config, Arc::new(Files::new(view)?))? {
            Outcome::Exited(status) => status,
            Outcome::TimedOut => STATUS_TIMEOUT,
        })
    })?;
    let room = machine.memory - config.max_heap;
    ensure!(hosted || 2 * image.metadata()?.len() <= room, "--mem leaves too little beside the heap");
    Ok(image)
}

fn print_command(machine: &Machine) -> Result<()> {
    let words = machine.command_line()?;
    let line = shlex::bytes::try_join(words.iter().map(|word| word.as_encoded_bytes()))?;
    Ok(std::io::stdout().write_all(&[&line, &b"\n"[..]].concat())?)
}

/// A signal that the guest does not handle ends the run with java's status. QEMU does not outlive this process.
fn clean_up_on_early_end(files: Arc<Files>, recording: Option<Arc<Recording>>) -> Result<()> {
    let (report, in_use) = (std::panic::take_hook(), files.clone());
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        in_use.clean_up();
    }));
    let mut signals = Signals::new(host::forwarded_signals())?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            let (files, recording) = (files.clone(), recording.clone());
            std::thread::spawn(move || {
                if files.forward_signal(signal) {
                    return;
                }
                files.clean_up();
                if let Some(Err(error)) = recording.map(|recording| recording.write_reports()) {
                    eprintln!("hotplate: {error:#}");
                }
                std::process::exit(128 + signal);
            });
        }
    })?;
    Ok(())
}

fn view(jdk: &Jdk, shares: &[Share], resolved: &Resolved) -> Result<View> {
    let here = std::env::current_dir().and_then(|directory| View::new(&directory));
    let mut view = here.context("cannot find the working directory")?;
    view.share_jdk(&jdk.home).context("cannot share the JDK")?;
    for share in shares {
        view.share(&share.path, share.writable).with_context(|| format!("cannot share {}", share.path.display()))?;
    }
    for file in &resolved.files {
        view.share_class_path_entry(file);
    }
    Ok(view)
}
