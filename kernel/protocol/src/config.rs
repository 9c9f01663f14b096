//! The command line, parsed and checked by the launcher, as the VM receives it.

use crate::Flags;
use alloc::{string::String, vec::Vec};
use serde::{Deserialize, Serialize};

/// The exit status for a failure of the launcher or the kernel.
pub const STATUS_FAILURE: i32 = 125;
/// The exit status when `--timeout` has passed.
pub const STATUS_TIMEOUT: i32 = 124;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VmConfig {
    pub java_home: String,
    pub program: Program,
    /// Bytes in the host's encoding, as `java` would receive them.
    pub arguments: Vec<Vec<u8>>,
    /// The options that `java` would give to its VM, as they were written.
    pub vm_arguments: Vec<String>,
    /// `-D` options and what the launcher derives from others: `java.class.path`, `jdk.module.addopens.N`.
    pub properties: Vec<(String, String)>,
    /// What `java` learns from the C library, by property name: locale, encodings, user, directories, OS.
    pub platform_properties: Vec<(String, String)>,
    pub environment: Vec<(Vec<u8>, Vec<u8>)>,
    /// The host's zone ID, such as `Europe/Paris`.
    pub time_zone: Option<String>,
    pub assertions: Assertions,
    pub enables_preview: bool,
    pub min_heap: u64,
    pub max_heap: u64,
    pub stack_size: u64,
    pub mode: ExecutionMode,
    pub log: Vec<LogTag>,
    pub flags: Flags,
    pub record: crate::events::Subjects,
    pub boot_image: BootImage,
    /// gdb is to be told the names of generated code.
    pub has_debugger: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BootImage {
    #[default]
    None,
    /// Start the class library, run the first of these class files, write the image and exit.
    Save { path: String, warm_up: Vec<String> },
    /// Take up the image that the machine was started with.
    Restore,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Program {
    Class(String),
    Jar(String),
    /// `module` or `module/class`.
    Module(String),
    Console(ConsoleInput),
}

/// Where the console's commands come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ConsoleInput {
    Terminal,
    Pipe,
    /// The host sends `text` to the terminal, in place of its standard input.
    Script {
        path: String,
        text: String,
    },
}

impl Program {
    /// Whether standard input belongs to the console, and not to Java code.
    pub fn console_reads_input(&self) -> bool {
        matches!(self, Self::Console(ConsoleInput::Terminal | ConsoleInput::Pipe))
    }

    pub fn script(&self) -> Option<&str> {
        if let Self::Console(ConsoleInput::Script { text, .. }) = self { Some(text) } else { None }
    }
}

impl Default for Program {
    fn default() -> Self {
        Self::Class(String::new())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Assertions {
    pub user: bool,
    pub system: bool,
    /// `-ea:name` and `-da:name` in command-line order; a package's name ends in `...`.
    pub rules: Vec<(String, bool)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExecutionMode {
    #[default]
    Mixed,
    Interpreted,
    Compiled,
}

impl ExecutionMode {
    /// As `java -version` words it.
    pub const fn description(self) -> &'static str {
        ["mixed mode", "interpreted mode", "compiled mode"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LogTag {
    Safepoint,
    Deoptimization,
    Jit,
    CodeCache,
    Gc,
    Class,
    Alloc,
}

impl LogTag {
    pub const ALL: [Self; 7] =
        [Self::Safepoint, Self::Deoptimization, Self::Jit, Self::CodeCache, Self::Gc, Self::Class, Self::Alloc];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Safepoint => "safepoint",
            Self::Deoptimization => "deoptimization",
            Self::Jit => "jit",
            Self::CodeCache => "codecache",
            Self::Gc => "gc",
            Self::Class => "class",
            Self::Alloc => "alloc",
        }
    }
}
