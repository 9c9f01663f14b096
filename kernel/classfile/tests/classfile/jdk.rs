//! The JDK that the tests read: `JAVA_HOME`, or the one of the `java` on the path.

use hotplate_classfile::{ClassFile, Image};
use std::path::{Path, PathBuf};
use std::{collections::HashMap, env, fs, process::Command, sync::LazyLock};

static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
    env::var_os("JAVA_HOME").map(PathBuf::from).unwrap_or_else(|| {
        let path = env::var_os("PATH").unwrap_or_default();
        let java = env::split_paths(&path).find_map(|folder| folder.join("java").canonicalize().ok());
        java.expect("these tests need a JDK 17: set JAVA_HOME").ancestors().nth(2).unwrap().into()
    })
});

pub static MODULES: LazyLock<Vec<u8>> =
    LazyLock::new(|| fs::read(HOME.join("lib/modules")).expect("the JDK has a lib/modules file"));

/// Every class of every module, by name.
pub static LIBRARY: LazyLock<HashMap<Vec<u8>, ClassFile>> = LazyLock::new(|| {
    classes("j").into_iter().map(|(name, bytes)| (name.clone().into(), parse(&name, bytes))).collect()
});

fn parse(name: &str, bytes: &[u8]) -> ClassFile {
    ClassFile::parse(bytes).unwrap_or_else(|error| panic!("{}", error.message(name)))
}

pub fn image() -> Image<'static> {
    Image::new(&MODULES).unwrap()
}

/// The class that a file holds. None for a module descriptor or any other file.
fn class_name(path: &str) -> Option<&str> {
    path.strip_suffix(".class").filter(|name| !name.ends_with("module-info"))
}

/// The name and the bytes of each class in the modules whose names begin with `prefix`.
pub fn classes(prefix: &str) -> Vec<(String, &'static [u8])> {
    let image = image();
    let resources = image.resources().filter(|resource| resource.module.starts_with(prefix.as_bytes()));
    let classes = resources.filter_map(|resource| {
        let name = class_name(str::from_utf8(&resource.path()).unwrap())?.to_owned();
        Some((name, &MODULES[resource.location.range().unwrap()]))
    });
    let classes: Vec<_> = classes.collect();
    assert!(classes.len() > 5000, "only {} classes", classes.len());
    classes
}

pub fn jar_classes(jar: &str) -> Vec<ClassFile> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(Path::new(jar).file_name().unwrap());
    fs::create_dir_all(&folder).unwrap();
    let run = |action| {
        let output = Command::new(HOME.join("bin/jar")).args([action, jar]).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "cannot read {jar}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run("xf");
    run("tf").lines().filter_map(|path| Some(parse(class_name(path)?, &fs::read(folder.join(path)).unwrap()))).collect()
}
