//! The cache of boot images. `docs/boot-image.md` has the design.
//!
//! An image's name is a digest of all that shaped it, and its last bytes are a digest of the rest. A run of its own
//! makes it, with none of the user's files in view.

use crate::{
    cache,
    jdk::Jdk,
    source::{self, Source},
};
use anyhow::{Context, Result, bail, ensure};
use hotplate_files::{Scratch, View};
use hotplate_protocol::{BootImage, Flags, LogTag, Program, VmConfig, channel::RAMDISK_GRAIN};
use std::{
    fs::{self, File},
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

const WARM_UP: &str = include_str!("WarmUp.java");
const WARM_UP_CLASSES: [&str; 5] = ["WarmUp", "WarmUp$1", "WarmUp$Pair", "WarmUp$Rehearsal", "WarmUp$Row"];
/// A smaller heap would feel the objects that the image brings.
const LEAST_HEAP: u64 = 12 << 20;
const MOST_IMAGES: usize = 48;
const DIGEST_SIZE: usize = 16;
/// Small enough to stay in the CPU's cache.
const READ_SIZE: usize = 128 << 10;

/// The class library reads properties under these names while it starts.
const LIBRARY_PREFIXES: [&str; 11] =
    ["java.", "jdk.", "sun.", "file.", "native.", "user.", "os.", "line.", "path.", "awt.", "com.sun."];
/// Of those, the VM sets these again after a restore, as it does all other names.
const SET_AGAIN: [&str; 3] = ["java.class.path", "sun.java.command", "user.dir"];
/// And these shape an image of their own. With any other, the library starts from the beginning.
const IN_KEY: [&str; 7] = [
    "sun.java.launcher",
    "file.encoding",
    "user.language",
    "user.country",
    "user.timezone",
    "java.awt.headless",
    "java.io.tmpdir",
];

/// `-Xshare`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sharing {
    #[default]
    Auto,
    /// Fails where `Auto` would start without an image.
    On,
    Off,
}

pub struct Wanted<'a> {
    pub config: &'a VmConfig,
    pub jdk: &'a Jdk,
    /// The kernel's or the twin's file.
    pub kernel: &'a Path,
    /// The library keeps their number. Nothing in an image depends on their features.
    pub cpus: u32,
}

impl Wanted<'_> {
    /// `run` runs the VM and returns its status.
    pub fn find_or_make(&self, run: impl FnOnce(VmConfig, View) -> Result<i32>) -> Result<File> {
        let config = self.saving_config()?;
        let files = [self.kernel, &self.jdk.home.join("lib/modules")].map(source::stamp);
        let folder = cache::folder("images")?;
        let path = folder.join(source::digest((postcard::to_vec(&config)?, files, self.cpus, WARM_UP)));
        if let Ok(file) = open_whole(&path) {
            return Ok(file);
        }
        let mut bytes = self.make(config, &folder, run)?;
        bytes.resize((bytes.len() + DIGEST_SIZE).next_multiple_of(RAMDISK_GRAIN as usize) - DIGEST_SIZE, 0);
        bytes.extend(xxh3_128(&bytes).to_le_bytes());
        cache::prune(&folder, MOST_IMAGES);
        cache::write(&path, &bytes, 0o600)?;
        open_whole(&path)
    }

    /// The user's configuration, less all that is applied after a restore.
    fn saving_config(&self) -> Result<VmConfig> {
        let user = self.config;
        ensure!(
            !user.log.iter().any(|tag| matches!(tag, LogTag::Class | LogTag::CodeCache)),
            "the log would miss the start"
        );
        ensure!(user.max_heap >= LEAST_HEAP, "the heap is too small");
        let mut properties = Vec::new();
        for (name, value) in &user.properties {
            match name.as_str() {
                name if IN_KEY.contains(&name) => properties.push((name.to_owned(), value.clone())),
                name if SET_AGAIN.contains(&name)
                    || !LIBRARY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => {}
                name => bail!("the property {name} may change how the class library starts"),
            }
        }
        let mut platform_properties = user.platform_properties.clone();
        platform_properties.retain(|(name, _)| name != "user.dir");
        Ok(VmConfig {
            program: Program::default(),
            arguments: Vec::new(),
            vm_arguments: Vec::new(),
            environment: Vec::new(),
            time_zone: None,
            enables_preview: false,
            min_heap: 0,
            max_heap: 64 << 20,
            stack_size: 1 << 20,
            log: Vec::new(),
            record: Default::default(),
            has_debugger: false,
            // These shape the interpreter's counters and the generated code. The rest is read as the program runs.
            flags: Flags {
                compile_threshold: user.flags.compile_threshold,
                back_edge_threshold: user.flags.back_edge_threshold,
                reserved_code_cache_size: user.flags.reserved_code_cache_size,
                safepoint_poll: user.flags.safepoint_poll,
                zap_dead_locals: user.flags.zap_dead_locals,
                ..Flags::default()
            },
            properties,
            platform_properties,
            ..user.clone()
        })
    }

    fn make(
        &self,
        mut config: VmConfig,
        folder: &Path,
        run: impl FnOnce(VmConfig, View) -> Result<i32>,
    ) -> Result<Vec<u8>> {
        let work = Scratch::new_in(folder).context("cannot write to the cache")?;
        let (source, image) = (work.path().join("WarmUp.java"), work.path().join("image"));
        fs::write(&source, WARM_UP)?;
        let source = Source { path: &source, encoding: "UTF-8", class_path: "", libraries: &[], jdk: self.jdk };
        let classes = source.compile(&[], &cache::folder("classes")?)?.classes;
        let mut view = View::new(work.path())?;
        view.share_jdk(&self.jdk.home)?;
        view.share_class_path_entry(&classes);
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        config.platform_properties.push(("user.dir".into(), text(work.path().into())));
        let warm_up = WARM_UP_CLASSES.map(|name| text(classes.join(name).with_extension("class"))).into();
        let status =
            run(VmConfig { boot_image: BootImage::Save { path: text(image.clone()), warm_up }, ..config }, view)?;
        ensure!(status == 0, "the run that saves it ended with status {status}");
        Ok(fs::read(image)?)
    }
}

/// QEMU opens the file for writing, though it never writes.
fn open_whole(path: &Path) -> Result<File> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let length = file.metadata()?.len().saturating_sub(DIGEST_SIZE as u64);
    let (mut hasher, mut digest) = (Xxh3Default::new(), [0; DIGEST_SIZE]);
    io::copy(&mut BufReader::with_capacity(READ_SIZE, (&file).take(length)), &mut hasher)?;
    file.read_exact(&mut digest)?;
    ensure!(hasher.digest128().to_le_bytes() == digest, "{} is damaged", path.display());
    Ok(file)
}
