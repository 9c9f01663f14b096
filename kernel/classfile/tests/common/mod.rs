//! The JDK that the tests read: `JAVA_HOME`, or the one of the `java` on the path.

use hotplate_classfile::Image;
use std::{env, fs, path::PathBuf, sync::LazyLock};

pub static MODULES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let home = env::var_os("JAVA_HOME").map(PathBuf::from).unwrap_or_else(|| {
        let path = env::var_os("PATH").unwrap_or_default();
        let java = env::split_paths(&path).find_map(|folder| folder.join("java").canonicalize().ok());
        java.expect("these tests need a JDK 17: set JAVA_HOME").ancestors().nth(2).unwrap().into()
    });
    fs::read(home.join("lib/modules")).expect("the JDK has a lib/modules file")
});

pub fn image() -> Image<'static> {
    Image::new(&MODULES).unwrap()
}

/// The name and the bytes of each class in the modules whose names begin with `prefix`.
pub fn classes(prefix: &str) -> Vec<(String, &'static [u8])> {
    let image = image();
    let resources = image.resources().filter(|resource| resource.module.starts_with(prefix.as_bytes()));
    let classes = resources.filter_map(|resource| {
        let name = String::from_utf8(resource.path()).unwrap().strip_suffix(".class")?.to_owned();
        (name != "module-info").then(|| (name, &MODULES[resource.location.range().unwrap()]))
    });
    let classes: Vec<_> = classes.collect();
    assert!(classes.len() > 5000, "only {} classes", classes.len());
    classes
}
