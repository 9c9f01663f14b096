//! Where things lie, and what is built once for all tests.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use anyhow::{Context, Result, anyhow, ensure};

const TEMPORARY: &str = env!("CARGO_TARGET_TMPDIR");

/// A path under `tests/`.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn java_files(folder: &str) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(source(folder))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "java"));
    files.sort();
    Ok(files)
}

fn empty_folder(folder: PathBuf) -> Result<PathBuf> {
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// The folder outlasts the test, so that a failure can be looked into.
pub fn scratch_folder(test: &str) -> Result<PathBuf> {
    empty_folder(Path::new(TEMPORARY).join("runs").join(test.replace("::", "/")))
}

pub fn run_tool(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn built(result: &'static Result<PathBuf>) -> Result<&'static Path> {
    result.as_deref().map_err(|error| anyhow!("{error:#}"))
}

/// The command under test: `$HOTPLATE`, or else this workspace's, brought up to date.
pub fn hotplate() -> Result<&'static Path> {
    static BINARY: LazyLock<Result<PathBuf>> = LazyLock::new(|| {
        if let Some(path) = env::var_os("HOTPLATE") {
            return source("..").join(&path).canonicalize().with_context(|| format!("HOTPLATE is {path:?}"));
        }
        let target = Path::new(TEMPORARY).parent().context("there is no target folder")?;
        let arguments = ["build", "--release", "--package", "hotplate", "--target-dir"];
        run_tool(Command::new(env!("CARGO")).args(arguments).arg(target))?;
        Ok(target.join("release/hotplate"))
    });
    built(&BINARY)
}

/// The class path of the fixtures.
pub fn classes() -> Result<&'static Path> {
    static CLASSES: LazyLock<Result<PathBuf>> = LazyLock::new(|| {
        let folder = empty_folder(Path::new(TEMPORARY).join("classes"))?;
        let mut javac = Command::new("javac");
        // Concatenating with invokedynamic would make each fixture start java.lang.invoke.
        javac.args([
            "-J-XX:TieredStopAtLevel=1",
            "-XDignore.symbol.file",
            "-encoding",
            "UTF-8",
            "-XDstringConcat=inline",
        ]);
        run_tool(javac.arg("-d").arg(&folder).args(java_files("fixtures")?))?;
        Ok(folder)
    });
    built(&CLASSES)
}
