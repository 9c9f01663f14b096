//! Compiles `.java` files with the JDK's compiler, and caches the classes.
//!
//! An entry is found in two steps, because only the compiler knows which loose files a source depends on. What
//! is known beforehand (the source, the JDK, the jars) leads to a record, which names the main class and those files.
//! Their sizes and times then complete the name of the folder that holds the classes.

use crate::{
    JavaError, cache,
    jdk::{self, Jdk},
};
use anyhow::{Context, Result, ensure};
use std::{
    collections::HashSet,
    fs,
    hash::Hash,
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};
use xxhash_rust::xxh3::Xxh3;

const COMPILER: &str = include_str!("CompileSource.java");
/// The compiler's JVM lives for a second, so it is set up to start quickly.
const COMPILER_OPTIONS: [&str; 3] = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];

pub struct Source<'a> {
    pub path: &'a Path,
    pub encoding: &'a str,
    pub class_path: &'a str,
    /// The jars and folders that the class path reaches.
    pub libraries: &'a [PathBuf],
    pub jdk: &'a Jdk,
}

#[derive(Clone)]
pub struct Compiled {
    pub classes: PathBuf,
    pub main_class: String,
}

/// A source, and how to compile it.
pub struct Unit<'a> {
    pub source: Source<'a>,
    pub text: &'a [u8],
    pub javac_options: &'a [String],
    pub needs_main: bool,
}

impl Source<'_> {
    pub fn compile(self, javac_options: &[String], cache: &Path) -> Result<Compiled> {
        self.compile_with(cache, javac_options, true)
    }

    /// For the console, which shows the names of locals and runs any class.
    pub fn compile_for_debugging(self, javac_options: &[String], cache: &Path) -> Result<Compiled> {
        self.compile_with(cache, &[javac_options, &["-g".into()]].concat(), false)
    }

    fn compile_with(self, cache: &Path, javac_options: &[String], needs_main: bool) -> Result<Compiled> {
        let unreadable = |_| JavaError(format!("error: error reading file: {}", self.path.display()));
        let text = &fs::read(self.path).map_err(unreadable)?;
        let unit = Unit { source: self, text, javac_options, needs_main };
        Ok(compile_all(&[unit], cache, drop)?.remove(0).map_err(JavaError)?)
    }
}

/// Compiles each unit apart from the others, but all in one JVM, whose start costs more than a unit does. If it is
/// needed, `announce` first gets the number of units that are not cached. A unit's error is the compiler's messages.
pub fn compile_all(
    units: &[Unit],
    cache: &Path,
    announce: impl FnOnce(usize),
) -> Result<Vec<Result<Compiled, String>>> {
    let records: Vec<_> = units.iter().map(|unit| cache.join(unit.key())).collect();
    let mut results: Vec<_> = records.iter().map(|record| cached(record).map(Ok)).collect();
    // Equal units share a record, and are compiled once.
    let mut seen = HashSet::new();
    let missing: Vec<_> = (0..units.len()).filter(|&at| results[at].is_none() && seen.insert(&records[at])).collect();
    if let Some(&first) = missing.first() {
        announce(missing.len());
        let work = hotplate_files::Scratch::new_in(cache).context("cannot write to the cache")?;
        let folder = |number: usize| work.path().join(number.to_string());
        missing.iter().enumerate().try_for_each(|(number, &at)| units[at].write_job(&folder(number)))?;
        run_compiler(units[first].source.jdk, work.path(), missing.len())?;
        for (number, &at) in missing.iter().enumerate() {
            let result = publish(&folder(number), &records[at])?;
            let equals = results.iter_mut().zip(&records).filter(|(_, record)| **record == records[at]);
            equals.for_each(|(slot, _)| *slot = Some(result.clone()));
        }
    }
    Ok(results.into_iter().map(|result| result.expect("each unit is cached or compiled")).collect())
}

impl Unit<'_> {
    fn key(&self) -> String {
        let Source { path, encoding, class_path, libraries, jdk } = self.source;
        let jars: Vec<_> = libraries.iter().map(|library| stamp(library)).collect();
        let context = (COMPILER, &jdk.release, encoding, class_path, jars, self.javac_options, self.needs_main);
        digest((self.text, path.file_name(), context))
    }

    /// `CompileSource.java` has the format.
    fn write_job(&self, folder: &Path) -> io::Result<()> {
        let Source { path, encoding, class_path, .. } = self.source;
        let head =
            [&*path.to_string_lossy(), encoding, class_path, if self.needs_main { "program" } else { "library" }];
        let fields: Vec<_> = head.into_iter().chain(self.javac_options.iter().map(String::as_str)).collect();
        fs::create_dir(folder)?;
        fs::write(folder.join("job"), fields.join("\0"))?;
        // The compiler gets the very bytes that were hashed, even if the file changes meanwhile.
        fs::write(folder.join("source"), self.text)
    }
}

fn cached(record_path: &Path) -> Option<Compiled> {
    Some(entry(record_path, &fs::read_to_string(record_path).ok()?)).filter(|compiled| compiled.classes.is_dir())
}

fn run_compiler(jdk: &Jdk, work: &Path, jobs: usize) -> Result<()> {
    let (java, compiler) = (jdk.home.join("bin/java"), work.join("CompileSource.java"));
    let has_compiler = java.is_file() && jdk.home.join("bin/javac").is_file();
    ensure!(has_compiler, "the JDK at {} has no javac; {}", jdk.home.display(), jdk::ADVICE);
    fs::write(&compiler, COMPILER)?;
    let output = Command::new(&java)
        .args(COMPILER_OPTIONS)
        .arg("-cp")
        .args([work, &compiler, work])
        .arg(jobs.to_string())
        // In an ASCII locale it could not name every file.
        .env("LC_ALL", "C.UTF-8")
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {}", java.display()))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the JDK's compiler failed ({}): {}", output.status, messages.trim_end());
    Ok(())
}

/// Moves a job's classes into the cache.
fn publish(job: &Path, record_path: &Path) -> Result<Result<Compiled, String>> {
    if let Ok(messages) = fs::read_to_string(job.join("rejection")) {
        return Ok(Err(messages));
    }
    let record = fs::read_to_string(job.join("record"))?;
    let compiled = entry(record_path, &record);
    // If another launch has got there first, its classes are just as good.
    if let Err(error) = fs::rename(job.join("classes"), &compiled.classes) {
        ensure!(compiled.classes.is_dir(), "cannot write {}: {error}", compiled.classes.display());
    }
    cache::write(record_path, record.as_bytes(), 0o644)?;
    Ok(Ok(compiled))
}

fn entry(record_path: &Path, record: &str) -> Compiled {
    let mut lines = record.lines();
    let main_class = lines.next().unwrap_or_default().to_owned();
    let dependencies: Vec<_> = lines.map(|path| stamp(Path::new(path))).collect();
    Compiled { classes: record_path.with_extension(digest((&main_class, dependencies))), main_class }
}

/// Changes when a file does. A folder has none.
pub fn stamp(path: &Path) -> Option<impl Hash + use<>> {
    let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
    Some((file.len(), file.ino(), file.ctime(), file.ctime_nsec()))
}

pub fn digest(value: impl Hash) -> String {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    format!("{:032x}", hasher.digest128())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_cached_until_something_that_they_depend_on_changes() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, path) = (folder.path(), folder.path().join("any-name.java"));
        let jdk = Jdk::find(None).unwrap();
        let without_compiler = Jdk { home: cache.into(), release: jdk.release.clone() };
        let compile = |class_path: &Path, jdk| {
            let class_path = class_path.to_str().unwrap();
            Source { path: &path, encoding: "UTF-8", class_path, libraries: &[], jdk }.compile(&[], cache)
        };
        let main = "public static void main(String... a) {}";
        fs::write(&path, format!("package p; public class Base {{ {main} }}")).unwrap();
        let library = compile(cache, &jdk).unwrap().classes;

        fs::write(&path, "package q; /* class No */ class First extends Second {} class Second extends p.Base {}")
            .unwrap();
        let compiled = compile(&library, &jdk).unwrap();
        assert_eq!(compiled.main_class, "q.First");
        assert!(compiled.classes.join("q/First.class").is_file());
        assert_eq!(compile(&library, &without_compiler).unwrap().classes, compiled.classes);

        fs::write(library.join("p/Base.class"), "changed").unwrap();
        assert!(compile(&library, &without_compiler).is_err_and(|error| error.to_string().contains("has no javac")));
    }
}
