//! Where the mock's class files come from.

use hotplate_classfile::{ClassFile, Image};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static JDK: LazyLock<PathBuf> = LazyLock::new(|| {
    let on_path =
        || std::env::split_paths(&std::env::var_os("PATH")?).find_map(|dir| dir.join("javac").canonicalize().ok());
    let home = std::env::var_os("JAVA_HOME").map(PathBuf::from);
    home.or_else(|| Some(on_path()?.parent()?.parent()?.into())).expect("the tests need a JDK 17")
});

static MODULES: LazyLock<Vec<u8>> = LazyLock::new(|| std::fs::read(JDK.join("lib/modules")).unwrap());

/// Only a test has one. The fuzzer brings its own classes.
const TEMPORARY: Option<&str> = option_env!("CARGO_TARGET_TMPDIR");

/// The folder with the compiled programs of `java/`.
static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = Path::new(TEMPORARY.unwrap_or_default()).join("jit-classes");
    let sources = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiler/java")).unwrap();
    let mut javac = Command::new(JDK.join("bin/javac"));
    javac.args(["--add-exports", "java.base/jdk.internal.misc=ALL-UNNAMED", "-d"]).arg(&classes);
    javac.args(["--add-exports", "java.base/jdk.internal.reflect=ALL-UNNAMED"]);
    assert!(javac.args(sources.map(|entry| entry.unwrap().path())).status().unwrap().success());
    classes
});

/// What a program of `java/` prints on the JDK's own VM.
pub fn run_on_java(class: &str) -> String {
    let output = Command::new(JDK.join("bin/java")).args(["-Xint", "-cp"]).arg(&*PROGRAMS).arg(class).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The class, and whether it is the library's.
pub fn read(name: &[u8]) -> Option<(ClassFile, bool)> {
    let path = [name, b".class"].concat();
    let (bytes, is_boot) = match Image::new(&MODULES).unwrap().find(b"java.base", &path) {
        Some(location) => (MODULES[location.range().unwrap()].to_vec(), true),
        None if name.contains(&b'/') || TEMPORARY.is_none() => return None,
        None => (std::fs::read(PROGRAMS.join(str::from_utf8(&path).ok()?)).ok()?, false),
    };
    Some((ClassFile::parse_trusted(&bytes).unwrap(), is_boot))
}

pub fn library_classes() -> Vec<Vec<u8>> {
    let image = Image::new(&MODULES).unwrap();
    let paths = image.resources().filter(|resource| resource.module == b"java.base").map(|resource| resource.path());
    let mut names: Vec<_> = paths.filter_map(|path| Some(path.strip_suffix(b".class")?.to_vec())).collect();
    names.retain(|name| name != b"module-info");
    names.sort();
    names
}
