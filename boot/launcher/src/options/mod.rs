//! Parses the command line. The first argument that is not an option names the program, and the rest are its own.

mod argument_files;
mod arguments;
mod hotspot;
mod values;

pub use arguments::with_environment;
pub use values::choose;

use crate::{
    image::Sharing,
    lab,
    modules::{self, ModuleOptions},
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use arguments::Arguments;
use hotplate_machine::{Accel, MAX_CPUS, Model};
use hotplate_protocol::{ConsoleInput, ExecutionMode, Flags, LogTag, SafepointPoll, VmConfig};
use std::{
    collections::VecDeque,
    ffi::{OsStr, OsString},
    io::IsTerminal,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    time::Duration,
};
use values::{set_flag, size};

const DEFAULT_CPUS: u32 = 2;

pub enum Command {
    Run(Box<Options>, Target),
    Test(Box<Options>),
    Lab(Box<Options>, Option<Target>),
    /// `-version`.
    JavaVersion(Box<Options>),
    Help,
    Version,
}

#[derive(Debug, PartialEq)]
pub enum Target {
    /// A main class, or a source file.
    Named(String),
    Jar(String),
    /// `module` or `module/class`.
    Module(String),
    Console(ConsoleInput),
}

#[derive(Default)]
pub struct Options {
    /// What the options say to the VM directly. The launcher adds the rest.
    pub config: VmConfig,
    /// Each option as it was given, so that it can be passed on.
    pub spellings: Vec<Spelling>,
    pub testing: crate::testing::Testing,
    pub lab: lab::Settings,
    pub class_path: Option<String>,
    pub sharing: Sharing,
    pub modules: ModuleOptions,
    /// Those that have no effect here.
    pub idle: Vec<String>,
    pub ignores_unknown_flags: bool,
    pub min_heap: u64,
    pub max_heap: Option<u64>,
    pub stack_size: Option<u64>,
    pub memory: Option<u64>,
    pub cpus: u32,
    pub model: Model,
    pub accel: Accel,
    pub qemu_arguments: Vec<OsString>,
    pub hosted: bool,
    pub gdb: bool,
    pub dry_run: bool,
    pub shows_version: bool,
    /// The ISO to write, instead of running.
    pub image: Option<PathBuf>,
    pub script: Option<PathBuf>,
    pub jdk: Option<PathBuf>,
    pub shares: Vec<Share>,
    pub timeout: Option<Duration>,
    pub log_file: Option<OsString>,
    pub outputs: crate::recording::Outputs,
}

/// An option, and its value if that is a word of its own.
pub struct Spelling(pub Vec<OsString>);

impl Spelling {
    pub fn name(&self) -> &str {
        self.0[0].to_str().and_then(|option| option.split('=').next()).unwrap_or_default()
    }
}

pub struct Share {
    pub path: PathBuf,
    pub writable: bool,
}

pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Command> {
    let mut direct: VecDeque<_> = arguments.into_iter().collect();
    let is_lab = direct.pop_front_if(|first| first == "lab").is_some();
    match parse_words(Arguments { from_file: VecDeque::new(), direct })? {
        Command::Run(options, Target::Console(_)) | Command::Test(options) if is_lab => Ok(Command::Lab(options, None)),
        Command::Run(options, target) if is_lab => Ok(Command::Lab(options, Some(target))),
        command => {
            if let Command::Run(options, _) | Command::Test(options) = &command {
                options.refuse(&lab::Settings::OPTIONS, "needs `lab` as the first argument")?;
            }
            Ok(command)
        }
    }
}

fn parse_words(mut arguments: Arguments) -> Result<Command> {
    let mut options = Options { cpus: DEFAULT_CPUS, ..Options::default() };
    let (mut runs_jar, mut runs_module) = (false, false);
    while let Some(argument) = arguments.next()? {
        if options.testing.is_wanted && !argument.as_bytes().starts_with(b"-") {
            options.testing.settings.paths.push(argument.into());
            continue;
        }
        let argument = text(argument);
        match argument.as_str() {
            "--help" | "-help" | "-h" | "-?" => return Ok(Command::Help),
            "--version" => return Ok(Command::Version),
            "-version" => return Ok(Command::JavaVersion(Box::new(options))),
            "-showversion" => options.shows_version = true,
            "-jar" => runs_jar = true,
            "-m" | "--module" => runs_module = true,
            option if option.starts_with('-') && !option.starts_with("--module=") => {
                options.read(option, &mut arguments)?
            }
            _ => {
                crate::testing::check_options(&options)?;
                ensure!(options.script.is_none(), "--script takes no program; the script starts one with `run`");
                let rest = arguments.from_file.into_iter().chain(arguments.direct);
                options.config.arguments = rest.map(OsString::into_vec).collect();
                let target = match argument.strip_prefix("--module=") {
                    Some(module) => Target::Module(module.into()),
                    None if runs_module => Target::Module(argument),
                    None if runs_jar => Target::Jar(argument),
                    None => Target::Named(argument),
                };
                return Ok(Command::Run(Box::new(options), target));
            }
        }
    }
    ensure!(!runs_jar, "-jar needs a jar file");
    ensure!(!runs_module, "--module needs a module's name");
    crate::testing::check_options(&options)?;
    if options.testing.is_wanted {
        return Ok(Command::Test(Box::new(options)));
    }
    let input = console_input(options.script.as_deref())?;
    Ok(Command::Run(Box::new(options), Target::Console(input)))
}

fn console_input(script: Option<&Path>) -> Result<ConsoleInput> {
    let Some(path) = script else {
        return Ok(if std::io::stdin().is_terminal() { ConsoleInput::Terminal } else { ConsoleInput::Pipe });
    };
    let text = hotplate_harness::Test::read_text(path)?;
    // A lone CR ends a line too, or a comment would swallow the rest.
    let text = String::from_utf8_lossy(&text).replace("\r\n", "\n").replace('\r', "\n");
    Ok(ConsoleInput::Script { path: path.display().to_string(), text })
}

fn text(argument: OsString) -> String {
    argument.to_string_lossy().into_owned()
}

impl Options {
    /// Fails if one of these options is given.
    pub fn refuse(&self, names: &[&str], reason: &str) -> Result<()> {
        match self.spellings.iter().find(|spelling| names.contains(&spelling.name())) {
            Some(spelling) => bail!("{} {reason}", spelling.name()),
            None => Ok(()),
        }
    }

    /// Some of the options, as they were given.
    pub fn words(&self, is_kept: impl Fn(&str) -> bool) -> Vec<OsString> {
        let kept = self.spellings.iter().filter(|spelling| is_kept(spelling.name()));
        kept.flat_map(|spelling| spelling.0.clone()).collect()
    }

    /// Those that a source file is compiled with.
    pub fn for_compiler(&self) -> Vec<String> {
        let preview = ["--enable-preview", "-source", "17"].into_iter().filter(|_| self.config.enables_preview);
        self.modules.for_compiler().into_iter().chain(preview.map(String::from)).collect()
    }

    fn read(&mut self, option: &str, arguments: &mut Arguments) -> Result<()> {
        let (name, attached) = match option.split_once('=') {
            Some((name, value)) if name.starts_with("--") => (name, Some(value)),
            _ => (option, None),
        };
        let mut words = vec![OsString::from(option)];
        let mut value = || match attached {
            Some(value) => Ok(value.into()),
            None => {
                let word = arguments.next()?.inspect(|word| words.push(word.clone()));
                word.ok_or_else(|| anyhow!("{name} needs a value"))
            }
        };
        match name {
            "-cp" | "-classpath" | "--class-path" => self.class_path = Some(text(value()?)),
            _ if name == "-p" || modules::is_option(name) => {
                let (name, value) = (if name == "-p" { "--module-path" } else { name }, text(value()?));
                self.config.vm_arguments.push(format!("{name}={value}"));
                self.modules.0.push((name.into(), value));
            }
            // With `--enable-preview`, java wants this for a source file.
            "--source" => ensure!(value()? == "17", "--source takes only 17"),
            "--smp" => {
                let cpus = text(value()?).parse().ok().filter(|cpus| (1..=MAX_CPUS).contains(cpus));
                self.cpus = cpus.with_context(|| format!("--smp needs a number from 1 to {MAX_CPUS}"))?;
            }
            "--mem" => self.memory = Some(size(&text(value()?)).context("--mem")?),
            "--machine" => {
                self.model = choose(name, &text(value()?), &[("microvm", Model::Microvm), ("q35", Model::Q35)])?;
            }
            "--accel" => {
                let accelerators = [("auto", Accel::Auto), ("tcg", Accel::Tcg), ("kvm", Accel::Kvm)];
                self.accel = choose(name, &text(value()?), &accelerators)?;
            }
            "--qemu" => {
                let words = shlex::bytes::split(value()?.as_bytes()).context("--qemu has an unclosed quote")?;
                self.qemu_arguments.extend(words.into_iter().map(OsString::from_vec));
            }
            "--log-file" => self.log_file = Some(value()?),
            "--profile" => self.outputs.profile = Some(value()?.into()),
            "--trace" => self.outputs.trace = Some(value()?.into()),
            "--image" => self.image = Some(value()?.into()),
            "--script" => self.script = Some(value()?.into()),
            "--jdk" => self.jdk = Some(value()?.into()),
            "--share" => {
                let value = value()?;
                let read_only = value.as_bytes().strip_suffix(b":ro");
                let path = OsStr::from_bytes(read_only.unwrap_or(value.as_bytes())).into();
                self.shares.push(Share { path, writable: read_only.is_none() });
            }
            "--timeout" => {
                let seconds = text(value()?).parse().ok().filter(|seconds| *seconds > 0.0);
                let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                self.timeout = Some(timeout.context("--timeout needs a positive number of seconds")?);
            }
            "--test" => {
                self.testing.is_wanted = true;
                self.testing.settings.paths.extend(attached.map(PathBuf::from));
            }
            "--filter" => self.testing.settings.filters.push(text(value()?)),
            "--junit" => self.testing.settings.junit = Some(value()?.into()),
            "--jobs" => {
                self.testing.settings.jobs =
                    Some(text(value()?).parse().ok().context("--jobs needs a positive number")?);
            }
            _ if lab::Settings::OPTIONS.contains(&name) => self.lab.read(name, value()?)?,
            _ => self.read_alone(option)?,
        }
        self.spellings.push(Spelling(words));
        if name == "--hosted" && self.spellings.iter().all(|spelling| spelling.name() != "-XX:SafepointPoll") {
            self.config.flags.safepoint_poll = SafepointPoll::HOSTED_DEFAULT;
        }
        Ok(())
    }

    /// Reads an option that takes no further argument.
    fn read_alone(&mut self, option: &str) -> Result<()> {
        let config = &mut self.config;
        if !option.starts_with("--") {
            config.vm_arguments.push(option.into());
        }
        let option = &*hotspot::translate(option);
        if let Some(property) = option.strip_prefix("-D") {
            match property.split_once('=').unwrap_or((property, "")) {
                ("", _) => bail!("{option} names no property"),
                ("java.class.path", value) => self.class_path = Some(value.into()),
                (name, value) => config.properties.push((name.into(), value.into())),
            }
        } else if let Some(value) = option.strip_prefix("-Xmx") {
            self.max_heap = Some(size(value).context("-Xmx")?);
        } else if let Some(value) = option.strip_prefix("-Xms") {
            self.min_heap = size(value).context("-Xms")?;
        } else if let Some(value) = option.strip_prefix("-XX:MaxDirectMemorySize=") {
            let limit = size(value).context("-XX:MaxDirectMemorySize")?;
            config.properties.push(("sun.nio.MaxDirectMemorySize".into(), limit.to_string()));
        } else if let Some(value) = option.strip_prefix("-Xss") {
            self.stack_size = Some(size(value).context("-Xss")?);
        } else {
            let (name, detail) = option.split_once(':').map_or((option, None), |(name, detail)| (name, Some(detail)));
            match (name, detail) {
                ("--hosted", None) => self.hosted = true,
                ("--dry-run", None) => self.dry_run = true,
                ("--enable-preview", None) => config.enables_preview = true,
                ("--gdb", None) => self.gdb = true,
                ("--on-java", None) => self.testing.settings.on_java = true,
                ("--bless", None) => self.testing.settings.bless = true,
                ("--compile-only", None) => self.testing.settings.compile_only = true,
                ("-Xint", None) => config.mode = ExecutionMode::Interpreted,
                ("-Xcomp", None) => config.mode = ExecutionMode::Compiled,
                ("-Xshare", Some("auto")) => self.sharing = Sharing::Auto,
                ("-Xshare", Some("on")) => self.sharing = Sharing::On,
                ("-Xshare", Some("off")) => self.sharing = Sharing::Off,
                ("-Xmixed", None) => config.mode = ExecutionMode::Mixed,
                ("-esa" | "-enablesystemassertions", None) => config.assertions.system = true,
                ("-dsa" | "-disablesystemassertions", None) => config.assertions.system = false,
                ("-ea" | "-enableassertions" | "-da" | "-disableassertions", scope) => {
                    let enabled = name.starts_with("-e");
                    match scope {
                        None | Some("") => config.assertions.user = enabled,
                        Some(scope) => config.assertions.rules.push((scope.into(), enabled)),
                    }
                }
                ("-Xlog", Some(tags)) => {
                    for tag in tags.split(',') {
                        config.log.push(choose("-Xlog", tag, &LogTag::ALL.map(|tag| (tag.name(), tag)))?);
                    }
                }
                ("-XX", Some("+IgnoreUnrecognizedVMOptions")) => self.ignores_unknown_flags = true,
                ("-XX", Some(flag)) if Flags::NAMES.contains(&hotspot::flag_name(flag)) => {
                    set_flag(&mut config.flags, flag)?;
                }
                _ if hotspot::is_idle(option) => self.idle.push(option.into()),
                ("-XX", Some(_)) if self.ignores_unknown_flags => self.idle.push(option.into()),
                ("-XX", Some(flag)) => set_flag(&mut config.flags, flag)?,
                _ => bail!("unrecognized option {option}; {}", hotspot::option_advice(option)),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Result<(Box<Options>, Target)> {
        match parse(shlex::split(line).unwrap().into_iter().map(OsString::from))? {
            Command::Run(options, target) => Ok((options, target)),
            _ => bail!("nothing to run"),
        }
    }

    #[test]
    fn options_end_at_the_program() {
        let line = "-Da=b=c -Dflag -Xmx64M --smp=1 --qemu \"-name 'a b'\" --share x:ro -jar -ea app.jar -Xint @y";
        let (options, target) = parsed(line).unwrap();
        assert_eq!(target, Target::Jar("app.jar".into()));
        assert_eq!(options.config.arguments, [&b"-Xint"[..], b"@y"]);
        assert_eq!(options.config.properties, [("a".into(), "b=c".into()), ("flag".into(), String::new())]);
        assert_eq!((options.max_heap, options.cpus), (Some(64 << 20), 1));
        assert_eq!(options.qemu_arguments, ["-name", "a b"]);
        assert!(options.config.assertions.user && !options.shares[0].writable);
        assert_eq!(options.config.mode, ExecutionMode::Mixed);
    }

    #[test]
    fn assertions_logs_and_flags() {
        let line = "-ea:a... -da:a.B -esa -Xlog:gc,jit -XX:-Inline -XX:ReservedCodeCacheSize=8m Main";
        let config = parsed(line).unwrap().0.config;
        assert_eq!(config.assertions.rules, [("a...".into(), true), ("a.B".into(), false)]);
        assert!(config.assertions.system && !config.assertions.user && !config.flags.inline);
        assert_eq!(config.log, [LogTag::Gc, LogTag::Jit]);
        assert_eq!(config.flags.reserved_code_cache_size, 8 << 20);
    }

    #[test]
    fn hotspots_options_are_translated_or_set_aside() {
        let line = "-XX:+UseSerialGC -Xmn8m -Xbatch -XX:MaxHeapSize=1g -Xverify:none -Xms64m \
                    -XX:+IgnoreUnrecognizedVMOptions -XX:Nope=1 -XX:-Inline -p lib --module=app/a.Main";
        let (options, target) = parsed(line).unwrap();
        let flags = &options.config.flags;
        assert_eq!(options.idle, ["-XX:+UseSerialGC", "-Xverify:none", "-XX:Nope=1"]);
        assert_eq!((options.min_heap, options.max_heap, flags.max_new_size), (64 << 20, Some(1 << 30), 8 << 20));
        assert!(!flags.background_compilation && !flags.inline);
        assert_eq!(options.modules.properties().collect::<Vec<_>>(), [("jdk.module.path".into(), "lib".into())]);
        assert_eq!(target, Target::Module("app/a.Main".into()));
    }

    #[test]
    fn each_machine_has_its_default_poll() {
        let poll = |line| parsed(line).unwrap().0.config.flags.safepoint_poll.name();
        let lines = ["A", "--hosted A", "--hosted -XX:SafepointPoll=branch A", "-XX:SafepointPoll=branch --hosted A"];
        assert_eq!(lines.map(poll), ["cpu-page", "thread-page", "branch", "branch"]);
    }

    #[test]
    fn an_argument_file_may_name_the_program() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "-cp 'a b'\nMain first").unwrap();
        let (options, target) = parsed(&format!("@{} second", file.path().display())).unwrap();
        assert_eq!((options.class_path.as_deref(), target), (Some("a b"), Target::Named("Main".into())));
        assert_eq!(options.config.arguments, [&b"first"[..], b"second"]);
    }

    #[test]
    fn mistakes_are_named() {
        for (line, cause) in [
            ("--frobnicate", "unrecognized option --frobnicate"),
            ("--hostde", "did you mean '--hosted'?"),
            ("-Xitn", "did you mean '-Xint'?"),
            ("--hosted=yes", "unrecognized option --hosted=yes"),
            ("-cp", "-cp needs a value"),
            ("-jar", "-jar needs a jar file"),
            ("--junit a.xml Main", "--junit needs --test"),
            ("--test a --jobs 0", "--jobs needs a positive number"),
            ("--repeats 2 Main", "--repeats needs `lab`"),
            ("lab --repeats 0", "--repeats needs a positive number"),
            ("lab --mechanisms branch,page", "does not know 'page'; it takes global-page"),
            ("lab --cpus 1,9", "does not know '9'"),
            ("--smp 0", "--smp needs a number"),
            ("-Xmx1é", "'1é' is not a number"),
            ("-Xmx99999999999t", "is not a number"),
            ("--timeout inf", "positive number of seconds"),
            ("--machine pc", "it takes microvm, q35"),
            ("-Xlog:gc,nope", "'nope'"),
            ("-XX:SafepointPoll=page", "takes one of global-page, thread-page"),
            ("-XX:+Nope", "unrecognized VM option 'Nope'"),
            ("-XX:+UseSerailGC", "did you mean 'UseSerialGC'?"),
            ("-XX:compileThreshold=1", "did you mean 'CompileThreshold'?"),
            ("-XX:Inline=1", "write -XX:+Inline"),
            ("-XX:+CompileThreshold", "takes a number"),
            ("-XX:ReservedCodeCacheSize=1g", "must be from"),
            ("@/no/such/file", "could not open"),
        ] {
            let message = format!("{:#}", parsed(line).err().unwrap());
            assert!(message.contains(cause), "{line}: {message}");
        }
    }
}
