//! Turns the command line's target into a main class or jar, and its class path.

use crate::{JavaError, cache, class_path, jdk::Jdk, options::Target, source::Source};
use anyhow::Result;
use hotplate_protocol::Program;
use std::{
    env,
    fs::File,
    path::{Path, PathBuf},
};

pub struct Resolved {
    pub program: Program,
    /// The value of `java.class.path`.
    pub class_path: String,
    /// What the class loader must be able to read.
    pub files: Vec<PathBuf>,
}

/// `encoding` is that of a source file.
pub fn resolve(target: Target, class_path: Option<String>, jdk: &Jdk, encoding: &str) -> Result<Resolved> {
    let name = match target {
        Target::Named(name) => name,
        Target::Jar(jar) => {
            File::open(&jar).map_err(|_| JavaError(format!("Error: Unable to access jarfile {jar}")))?;
            if !matches!(class_path::read_manifest(Path::new(&jar)), Ok(Some(_))) {
                return Err(JavaError(format!("Error: Invalid or corrupt jarfile {jar}")).into());
            }
            let files = class_path::reachable(&jar);
            return Ok(Resolved { program: Program::Jar(jar.clone()), class_path: jar, files });
        }
    };
    let given = class_path.or_else(|| env::var("CLASSPATH").ok());
    let class_path = class_path::expand_wildcards(given.as_deref().unwrap_or("."));
    let mut files = class_path::reachable(&class_path);
    // As for `java`, a source file that does not exist is taken for the name of a class.
    if !(name.ends_with(".java") && Path::new(&name).is_file()) {
        return Ok(Resolved { program: Program::Class(name), class_path, files });
    }
    let compiled = Source { path: Path::new(&name), encoding, class_path: &class_path, libraries: &files, jdk }
        .compile(&cache::folder("classes")?)?;
    let class_path = format!("{}:{class_path}", compiled.classes.display());
    files.push(compiled.classes);
    Ok(Resolved { program: Program::Class(compiled.main_class), class_path, files })
}
