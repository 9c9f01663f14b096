//! Compiles a `.java` file with the JDK's compiler, and caches the classes.
//!
//! An entry is found in two steps, because only the compiler knows which loose class files a source depends on. What
//! is known beforehand (the source, the JDK, the jars) leads to a record, which names the main class and those files.
//! Their sizes and times then complete the name of the folder that holds the classes.

use crate::{
    JavaError, cache,
    jdk::{self, Jdk},
};
use anyhow::{Context, Result, bail, ensure};
use std::{
    fs,
    hash::Hash,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};
use xxhash_rust::xxh3::Xxh3;

const COMPILER: &str = include_str!("CompileSource.java");
/// The compiler's JVM lives for a second, so it is set up to start quickly.
const COMPILER_OPTIONS: [&str; 3] = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];
/// How `CompileSource.java` says that the source is at fault.
const STATUS_REJECTED: i32 = 2;

pub struct Source<'a> {
    pub path: &'a Path,
    pub encoding: &'a str,
    pub class_path: &'a str,
    /// The jars and folders that the class path reaches.
    pub libraries: &'a [PathBuf],
    pub jdk: &'a Jdk,
}

pub struct Compiled {
    pub classes: PathBuf,
    pub main_class: String,
}

impl Source<'_> {
    pub fn compile(&self, cache: &Path) -> Result<Compiled> {
        let unreadable = |_| JavaError(format!("error: error reading file: {}", self.path.display()));
        let text = fs::read(self.path).map_err(unreadable)?;
        let jars: Vec<_> = self.libraries.iter().map(|library| stamp(library)).collect();
        let context = (COMPILER, &self.jdk.release, self.encoding, self.class_path, jars);
        let record_path = cache.join(digest((&text, self.path.file_name(), context)));

        if let Ok(record) = fs::read_to_string(&record_path)
            && let compiled = entry(&record_path, &record)
            && compiled.classes.is_dir()
        {
            return Ok(compiled);
        }
        let work = tempfile::tempdir_in(cache).context("cannot write to the cache")?;
        let record = self.run_compiler(&text, work.path())?;
        let compiled = entry(&record_path, &record);
        // If another launch has got there first, its classes are just as good.
        if let Err(error) = fs::rename(work.path().join("classes"), &compiled.classes) {
            ensure!(compiled.classes.is_dir(), "cannot write {}: {error}", compiled.classes.display());
        }
        cache::write(&record_path, record.as_bytes(), 0o644)?;
        Ok(compiled)
    }

    /// Leaves the classes in `work`, and returns their record.
    fn run_compiler(&self, text: &[u8], work: &Path) -> Result<String> {
        let (java, compiler) = (self.jdk.home.join("bin/java"), work.join("CompileSource.java"));
        let has_compiler = java.is_file() && self.jdk.home.join("bin/javac").is_file();
        ensure!(has_compiler, "the JDK at {} has no javac; {}", self.jdk.home.display(), jdk::ADVICE);
        fs::write(&compiler, COMPILER)?;
        // The compiler gets the very bytes that were hashed, even if the file changes meanwhile.
        fs::write(work.join("source"), text)?;
        let output = Command::new(&java)
            .args(COMPILER_OPTIONS)
            .arg("-cp")
            .args([work, &compiler, work, self.path])
            .args([self.encoding, self.class_path])
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run {}", java.display()))?;
        let messages = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            Some(0) => Ok(fs::read_to_string(work.join("record"))?),
            Some(STATUS_REJECTED) => Err(JavaError(messages.trim_end().to_owned()).into()),
            _ => bail!("the JDK's compiler failed ({}): {}", output.status, messages.trim_end()),
        }
    }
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
            Source { path: &path, encoding: "UTF-8", class_path, libraries: &[], jdk }.compile(cache)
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
