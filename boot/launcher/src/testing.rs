//! The launcher's part of `--test`: compiles the tests in one batch, and makes each one's command line.
//!
//! A test may run in another working directory, so every path in that command line is absolute.

use crate::{
    cache, class_path,
    jdk::Jdk,
    modules,
    options::{self, Command, Options},
    source::{self, Compiled, Source, Unit},
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use hotplate_harness::{JAVA_OPTIONS, Kind, Launch, Launcher, Settings, Test, Vm};
use std::{
    env,
    ffi::OsString,
    fs,
    path::{self, Path, PathBuf},
    time::Duration,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// They choose tests and report on them, so neither a VM nor the command that repeats one test needs them.
const HARNESS_OPTIONS: [&str; 5] = ["--test", "--filter", "--junit", "--jobs", "--bless"];
/// They say what is done with each test.
const MANNER_OPTIONS: [&str; 2] = ["--on-java", "--compile-only"];
/// They are written again, with absolute paths.
const PATH_OPTIONS: [&str; 5] = ["-cp", "-classpath", "--class-path", "--share", "--jdk"];
/// They would keep a test from running, or its log from being checked.
const REFUSED_OPTIONS: [&str; 5] = ["--image", "--gdb", "--script", "--dry-run", "--log-file"];

#[derive(Default)]
pub struct Testing {
    pub is_wanted: bool,
    pub settings: Settings,
}

/// Returns the exit status.
pub fn run(options: &Options) -> Result<i32> {
    options.refuse(&REFUSED_OPTIONS, "does not go with --test")?;
    let jdk = Jdk::find(options.jdk.as_deref())?;
    hotplate_harness::run(&options.testing.settings, &Suite { options, jdk })
}

/// Fails if the harness's options are given although there is no `--test`.
pub fn check_options(options: &Options) -> Result<()> {
    if options.testing.is_wanted {
        return Ok(());
    }
    options.refuse(&[&HARNESS_OPTIONS[..], &MANNER_OPTIONS].concat(), "needs --test")
}

/// Reads options that no program follows.
fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Options> {
    let Command::Test(mut options) = options::parse(["--test".into()].into_iter().chain(words))? else {
        bail!("they run no test");
    };
    if let Some(stray) = options.testing.settings.paths.first() {
        bail!("{} is not an option", stray.display());
    }
    options.spellings.remove(0);
    options.refuse(&[&HARNESS_OPTIONS[..], &MANNER_OPTIONS, &REFUSED_OPTIONS].concat(), "is not for one test")?;
    Ok(*options)
}

fn join(entries: impl IntoIterator<Item = PathBuf>) -> String {
    entries.into_iter().map(|entry| entry.to_string_lossy().into_owned()).collect::<Vec<_>>().join(":")
}

struct Suite<'a> {
    options: &'a Options,
    jdk: Jdk,
}

/// A test whose options are settled.
struct Plan<'a> {
    test: &'a Test,
    /// The command line's and then the test's own, without the class path.
    options: Options,
    class_path: String,
    libraries: Vec<PathBuf>,
    javac_options: Vec<String>,
    /// A program itself, or the Java files beside a script, with their texts.
    sources: Vec<(PathBuf, Vec<u8>)>,
}

impl Launcher for Suite<'_> {
    fn prepare(&self, tests: &[&Test]) -> Result<Vec<Result<Launch>>> {
        let plans: Vec<_> = tests.iter().map(|test| self.plan(test)).collect();
        let units: Vec<_> = plans.iter().flatten().flat_map(|plan| self.units(plan)).collect();
        let announce = |count| eprintln!("hotplate: compiling {count} of {} Java files", units.len());
        let mut compiled = source::compile_all(&units, &cache::folder("classes")?, announce)?.into_iter();
        let launches = plans
            .into_iter()
            .map(|plan| plan.and_then(|plan| self.launch(&plan, compiled.by_ref().take(plan.sources.len()).collect())));
        Ok(launches.collect())
    }

    fn repeat_command(&self) -> Vec<OsString> {
        let program = env::args_os().next().unwrap_or_else(|| "hotplate".into());
        [vec![program], self.options.words(|name| !HARNESS_OPTIONS.contains(&name)), vec!["--test".into()]].concat()
    }
}

impl Suite<'_> {
    fn plan<'a>(&self, test: &'a Test) -> Result<Plan<'a>> {
        let is_script = test.kind == Kind::Script;
        ensure!(!(is_script && self.options.testing.settings.on_java), "java has no console");
        let folder = path::absolute(&test.path)?.parent().context("it is in no folder")?.canonicalize()?;
        let own = parse(test.header.options.iter().map(OsString::from)).context("in its options")?;

        let (mut words, mut entries) = (Vec::new(), Vec::new());
        for (options, base) in [(self.options, &env::current_dir()?), (&own, &folder)] {
            let left_out = [&HARNESS_OPTIONS[..], &MANNER_OPTIONS, &PATH_OPTIONS].concat();
            words.extend(options.words(|name| !left_out.contains(&name)));
            for share in &options.shares {
                let mut value = base.join(&share.path).into_os_string();
                value.push(if share.writable { "" } else { ":ro" });
                words.extend(["--share".into(), value]);
            }
            words.extend(options.jdk.iter().flat_map(|home| ["--jdk".into(), base.join(home).into()]));
            entries.extend(options.class_path.iter().flat_map(|path| path.split(':')).map(|entry| base.join(entry)));
        }
        let class_path = class_path::expand_wildcards(&join(entries));

        let source_path = test.header.source_path.iter().map(|entry| folder.join(entry));
        let source_path = join(is_script.then(|| folder.clone()).into_iter().chain(source_path));
        let options = parse(words)?;
        let mut javac_options = [test.header.javac_options.clone(), options.for_compiler()].concat();
        if !source_path.is_empty() {
            javac_options.extend(["-sourcepath".into(), source_path]);
        }
        let sources = if is_script { java_files(&folder)? } else { vec![(test.path.clone(), test.text.clone())] };
        let libraries = class_path::reachable(&class_path);
        Ok(Plan { test, options, class_path, libraries, javac_options, sources })
    }

    fn units<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = Unit<'a>> {
        let Plan { class_path, libraries, .. } = plan;
        plan.sources.iter().map(move |(path, text)| Unit {
            source: Source { path, encoding: "UTF-8", class_path, libraries, jdk: &self.jdk },
            text,
            javac_options: &plan.javac_options,
            needs_main: plan.test.kind == Kind::Program,
        })
    }

    /// `compiled` has a result for each of the plan's sources.
    fn launch(&self, plan: &Plan, compiled: Vec<Result<Compiled, String>>) -> Result<Launch> {
        let target = match (plan.test.kind, &compiled[..]) {
            (Kind::Program, [program]) => {
                let program = program.as_ref().map_err(|messages| anyhow!("it does not compile\n{messages}"))?;
                [&program.main_class].into_iter().chain(&plan.test.header.arguments).map(OsString::from).collect()
            }
            _ => {
                ensure!(plan.test.header.arguments.is_empty(), "a script takes no arguments");
                vec!["--script".into(), path::absolute(&plan.test.path)?.into()]
            }
        };
        // A folder may hold a file that is meant not to compile, so only a script that needs it fails.
        let warnings = compiled.iter().filter_map(|result| Some(format!("{}\n", result.as_ref().err()?))).collect();
        let classes = compiled.iter().flatten().map(|compiled| compiled.classes.clone());
        let class_path = join(classes.chain(Some(PathBuf::from(&plan.class_path)).filter(|path| !path.is_empty())));

        let (vm, program, mut options) = if self.options.testing.settings.on_java {
            let is_javas = |name: &str| {
                modules::is_option(name)
                    || name == "--enable-preview"
                    || !name.starts_with("--") && !name.starts_with("-Xlog")
            };
            let options = JAVA_OPTIONS.map(OsString::from).into_iter().chain(plan.options.words(is_javas));
            (Vm::Java, self.jdk.home.join("bin/java"), options.collect())
        } else {
            let config = &plan.options.config;
            let mode = (!config.flags.disturbs_program()).then_some(config.mode);
            (Vm::Hotplate(mode), env::current_exe()?, plan.options.words(|_| true))
        };
        options.extend(["-cp".into(), class_path.into()]);
        Ok(Launch { vm, program, options, target, timeout: plan.options.timeout.unwrap_or(DEFAULT_TIMEOUT), warnings })
    }
}

fn java_files(folder: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| Kind::of(path) == Some(Kind::Program) && path.is_file());
    paths.sort();
    paths.into_iter().map(|path| Ok((path.clone(), Test::read_text(&path)?))).collect()
}
