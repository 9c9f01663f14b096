//! `--image`: an ISO with GRUB, the kernel, the class library and the program. `docs/iso.md` is the manual.
//!
//! Nothing of the builder goes in: no variable, user, locale or time zone, and no path, since every file gets a new one.

use crate::{
    host::Place,
    jdk::Jdk,
    kernels,
    locale::Locale,
    memory::Sizes,
    options::Options,
    program::{Resolved, add_launcher_properties},
};
use anyhow::{Context, Result, ensure};
use hotplate_files::Scratch;
use hotplate_protocol::{
    ConsoleInput, Program, VmConfig,
    bundle::{Bundle, Bytes, TEMPORARY_FOLDER, USER, WORKING_DIRECTORY},
};
use std::{
    env, fs,
    path::{self, Path},
    process::Command,
};
use walkdir::WalkDir;

const JAVA_HOME: &str = "/jdk";
/// What the class library reads. The certificates are left out: they are the builder's, and there is no network.
const JDK_FILES: [&str; 6] =
    ["release", "conf", "lib/modules", "lib/tzdb.dat", "lib/jrt-fs.jar", "lib/security/default.policy"];
/// These belong to whoever boots the ISO, or need a launcher.
const REFUSED_OPTIONS: [&str; 13] = [
    "--hosted",
    "--smp",
    "--mem",
    "--machine",
    "--accel",
    "--qemu",
    "--gdb",
    "--dry-run",
    "--timeout",
    "--script",
    "--log-file",
    "--profile",
    "--trace",
];
const GRUB_PLATFORMS: [&str; 2] = ["/usr/lib/grub/i386-pc", "/usr/lib/grub/x86_64-efi"];
const PACKAGES: &str = "install grub-common, grub-pc-bin, grub-efi-amd64-bin, mtools and xorriso";
/// Under UEFI, GRUB complains and waits unless it has a screen to hand over.
const GRUB_SCRIPT: &str = "\
insmod all_video
multiboot2 /boot/kernel
if module2 /boot/bundle; then boot; fi
serial
terminal_output --append serial
echo 'hotplate: the machine has too little memory for this ISO'
halt
";

/// By their paths on the machine. A folder has no contents.
#[derive(Default)]
struct Contents(Vec<(String, Option<Vec<u8>>)>);

impl Contents {
    /// Follows links, if `follows_links`, and otherwise leaves them out as a share would.
    fn add(&mut self, source: &Path, place: &str, follows_links: bool, wants: impl Fn(&Path) -> bool) -> Result<()> {
        for entry in WalkDir::new(source).follow_links(follows_links).sort_by_file_name() {
            let entry = entry?;
            let (path, is_root) = (entry.path(), entry.depth() == 0);
            if (is_root || !entry.file_type().is_symlink()) && wants(path) && (path.is_file() || path.is_dir()) {
                let inner =
                    path.strip_prefix(source)?.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
                let bytes = path.is_file().then(|| fs::read(path)).transpose();
                let place = if is_root { place.into() } else { format!("{place}/{inner}") };
                self.0.push((place, bytes.with_context(|| format!("cannot read {}", path.display()))?));
            }
        }
        Ok(())
    }
}

fn file_name(path: &Path) -> Result<String> {
    Ok(path::absolute(path)?.file_name().unwrap_or_default().to_string_lossy().into())
}

pub fn write(output: &Path, options: Options, sizes: Sizes, jdk: &Jdk, resolved: Resolved) -> Result<()> {
    options.refuse(&REFUSED_OPTIONS, "does not go with --image")?;
    let old_image = output.canonicalize().ok();
    let is_wanted = |path: &Path| path.canonicalize().ok() != old_image;
    let mut contents = Contents::default();
    for name in JDK_FILES.into_iter().filter(|name| jdk.home.join(name).exists()) {
        contents.add(&jdk.home.join(name), &format!("{JAVA_HOME}/{name}"), true, is_wanted)?;
    }
    for share in &options.shares {
        contents.add(&share.path, &format!("{WORKING_DIRECTORY}/{}", file_name(&share.path)?), false, is_wanted)?;
    }

    // The working directory is on the class path without being asked for, and may hold anything.
    let is_implied = |entry: &Path| entry == "." && options.class_path.is_none() && env::var_os("CLASSPATH").is_none();
    let mut entries = resolved.files.clone();
    let needs_implied = resolved.class_path == "." && !resolved.program.console_reads_input();
    entries.retain(|entry| entry.exists() && (needs_implied || !is_implied(entry)));
    let mut add_entries = |entries: &[path::PathBuf], folder: &str, follows_links: bool| {
        let add = |(number, entry): (usize, &path::PathBuf)| {
            let place = format!(
                "{folder}/{number}/{}",
                if entry.is_dir() { "classes".into() } else { file_name(entry)?.replace(':', "_") }
            );
            let is_class = |path: &Path| path.extension().is_some_and(|extension| extension == "class");
            contents
                .add(entry, &place, follows_links, |path| is_wanted(path) && (!is_implied(entry) || is_class(path)))?;
            Ok(place)
        };
        entries.iter().enumerate().map(add).collect::<Result<Vec<_>>>()
    };
    let class_path = add_entries(&entries, "/app", false)?;
    let mut modules = options.modules.clone();
    let module_path = add_entries(&modules.path_entries(), "/modules", true)?.join(":");
    modules
        .0
        .iter_mut()
        .filter(|(name, _)| name == "--module-path")
        .for_each(|(_, path)| path.clone_from(&module_path));

    let place = Place {
        user: USER,
        home: WORKING_DIRECTORY,
        working_directory: WORKING_DIRECTORY,
        temporary_folder: TEMPORARY_FOLDER,
        system_version: env!("CARGO_PKG_VERSION"),
        locale: &Locale::neutral(),
    };
    let mut config = VmConfig {
        java_home: JAVA_HOME.into(),
        platform_properties: place.properties(),
        time_zone: Some("UTC".into()),
        min_heap: options.min_heap,
        max_heap: options.max_heap.map_or(0, |_| sizes.heap),
        stack_size: sizes.stack,
        program: match resolved.program {
            Program::Jar(_) => Program::Jar(class_path[0].clone()),
            Program::Console(_) => Program::Console(ConsoleInput::Terminal),
            other => other,
        },
        ..options.config
    };
    config
        .vm_arguments
        .retain(|option| !option.starts_with("--module-path") && !option.starts_with("-Djava.class.path"));
    add_launcher_properties(&mut config, class_path.join(":"), &modules);
    let files = contents.0.iter().map(|(path, bytes)| (path.as_str(), bytes.as_deref().map(Bytes::new)));
    burn(output, &Bundle { config, files: files.collect() })
        .with_context(|| format!("cannot write {}", output.display()))
}

/// The ISO appears whole or not at all.
fn burn(output: &Path, bundle: &Bundle) -> Result<()> {
    // Without one of them `grub-mkrescue` would quietly leave out that kind of firmware.
    ensure!(GRUB_PLATFORMS.iter().all(|folder| Path::new(folder).is_dir()), "GRUB is missing; {PACKAGES}");
    let work = Scratch::new_in(path::absolute(output)?.parent().context("it is no file's name")?)?;
    let boot = work.path().join("root/boot");
    fs::create_dir_all(boot.join("grub"))?;
    fs::write(boot.join("grub/grub.cfg"), GRUB_SCRIPT)?;
    fs::write(boot.join("bundle"), bundle.encode())?;
    fs::copy(kernels::metal()?, boot.join("kernel"))?;
    let mut grub = Command::new("grub-mkrescue");
    grub.current_dir(work.path()).args([
        "--fonts=",
        "--locales=",
        "--themes=",
        "--output=draft",
        "root",
        "--",
        "-volid",
        "HOTPLATE",
    ]);
    let outcome = grub.output().with_context(|| format!("cannot run grub-mkrescue; {PACKAGES}"))?;
    let complaint = String::from_utf8_lossy(&outcome.stderr);
    ensure!(outcome.status.success(), "grub-mkrescue has failed; {PACKAGES}\n{}", complaint.trim_end());
    Ok(fs::rename(work.path().join("draft"), output)?)
}
