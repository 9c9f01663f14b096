//! Turns the command line's target into a main class or jar, and its class path.

use crate::{
    JavaError, cache, class_path,
    jdk::Jdk,
    modules::ModuleOptions,
    options::{Options, Target},
    source::Source,
};
use anyhow::Result;
use hotplate_protocol::{ConsoleInput, Program, VmConfig};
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
pub fn resolve(target: Target, options: &Options, jdk: &Jdk, encoding: &str) -> Result<Resolved> {
    let (class_path, javac_options) = (options.class_path.clone(), &options.for_compiler());
    let name = match target {
        Target::Named(name) => name,
        Target::Console(input) => {
            return for_console(input, &given_class_path(class_path), javac_options, jdk, encoding);
        }
        Target::Module(name) => {
            let class_path =
                given_class_path(class_path.or_else(|| env::var("CLASSPATH").ok()).or(Some(String::new())));
            return Ok(Resolved {
                program: Program::Module(name),
                files: class_path::reachable(&class_path),
                class_path,
            });
        }
        Target::Jar(jar) => {
            File::open(&jar).map_err(|_| JavaError(format!("Error: Unable to access jarfile {jar}")))?;
            if !matches!(class_path::read_manifest(Path::new(&jar)), Ok(Some(_))) {
                return Err(JavaError(format!("Error: Invalid or corrupt jarfile {jar}")).into());
            }
            let files = class_path::reachable(&jar);
            return Ok(Resolved { program: Program::Jar(jar.clone()), class_path: jar, files });
        }
    };
    let class_path = given_class_path(class_path);
    let mut files = class_path::reachable(&class_path);
    // As for `java`, a source file that does not exist is taken for the name of a class.
    if !is_source(&name) {
        return Ok(Resolved { program: Program::Class(name), class_path, files });
    }
    let compiled = Source { path: Path::new(&name), encoding, class_path: &class_path, libraries: &files, jdk }
        .compile(javac_options, &cache::folder("classes")?)?;
    let class_path = format!("{}:{class_path}", compiled.classes.display());
    files.push(compiled.classes);
    Ok(Resolved { program: Program::Class(compiled.main_class), class_path, files })
}

fn given_class_path(option: Option<String>) -> String {
    class_path::expand_wildcards(option.or_else(|| env::var("CLASSPATH").ok()).as_deref().unwrap_or("."))
}

fn is_source(path: &str) -> bool {
    path.ends_with(".java") && Path::new(path).is_file()
}

/// The guest has no javac, so a source file on the console's class path stands for its classes.
fn for_console(
    input: ConsoleInput,
    given: &str,
    javac_options: &[String],
    jdk: &Jdk,
    encoding: &str,
) -> Result<Resolved> {
    let others = given.split(':').filter(|entry| !is_source(entry)).collect::<Vec<_>>().join(":");
    let libraries = class_path::reachable(&others);
    let compile = |entry: &str| {
        if !is_source(entry) {
            return Ok(entry.to_owned());
        }
        let source = Source { path: Path::new(entry), encoding, class_path: &others, libraries: &libraries, jdk };
        Ok(source.compile_for_debugging(javac_options, &cache::folder("classes")?)?.classes.display().to_string())
    };
    let class_path = given.split(':').map(compile).collect::<Result<Vec<_>>>()?.join(":");
    Ok(Resolved { program: Program::Console(input), files: class_path::reachable(&class_path), class_path })
}

/// What `java`'s own launcher tells the class library.
pub fn add_launcher_properties(config: &mut VmConfig, class_path: String, modules: &ModuleOptions) {
    let name = match &config.program {
        Program::Class(name) | Program::Jar(name) | Program::Module(name) => name,
        Program::Console(_) => "console",
    };
    let arguments = config.arguments.iter().map(|argument| format!(" {}", String::from_utf8_lossy(argument)));
    let command = name.to_owned() + &arguments.collect::<String>();
    let standard =
        [("java.class.path", class_path), ("sun.java.command", command), ("sun.java.launcher", "SUN_STANDARD".into())];
    config.properties.extend(standard.map(|(name, value)| (name.to_owned(), value)));
    config.properties.extend(modules.properties());
    if let Program::Module(name) = &config.program {
        config.properties.push(("jdk.module.main".into(), name.split('/').next().unwrap_or_default().into()));
    }
}
