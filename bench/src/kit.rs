//! The files that a case runs among. Both sides get the same folder, and the peer no more of the JDK than it needs.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

const DEBIAN_JARS: &str = "/usr/share/java";

pub struct Kit {
    pub name: &'static str,
    pub modules: &'static str,
    /// Its file and its Debian package.
    jar: Option<(&'static str, &'static str)>,
}

pub const BASE: Kit = Kit { name: "base", modules: "java.base", jar: None };
pub const RHINO: Kit = Kit { name: "rhino", modules: "java.base,java.xml", jar: Some(("js.jar", "librhino-java")) };
pub const H2: Kit =
    Kit { name: "h2", modules: "java.sql,java.naming,java.management", jar: Some(("h2.jar", "libh2-java")) };
pub const ECLIPSE: Kit =
    Kit { name: "eclipse", modules: "java.compiler", jar: Some(("eclipse-jdt-core.jar", "libeclipse-jdt-core-java")) };
pub const JAVAC: Kit = Kit { name: "javac", modules: "jdk.compiler", jar: None };

pub fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn files_in(folder: &str) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(in_repository(folder))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

pub fn benchmark_names() -> Result<Vec<String>> {
    Ok(files_in("bench/programs")?.iter().filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned())).collect())
}

pub fn run_tool(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(status.success(), "{:?} failed", command.get_program());
    Ok(())
}

impl Kit {
    pub fn class_path(&self) -> String {
        self.jar.map_or("classes".into(), |(jar, _)| format!("{jar}:classes"))
    }

    /// Fills a new folder with the jar, the workloads, all sources, a list of those in `sources`, and their `classes`.
    pub fn lay_out(&self, folder: &Path) -> Result<()> {
        let mut files = ["bench/Benchmark.java", "bench/Probe.java", "examples/Hello.java"].map(in_repository).to_vec();
        for part in ["bench/programs", "bench/probes", "bench/workloads"] {
            files.extend(files_in(part)?);
        }
        if let Some((jar, package)) = self.jar {
            let jar = Path::new(DEBIAN_JARS).join(jar);
            ensure!(jar.exists(), "{} is missing; install {package}", jar.display());
            files.push(jar);
        }
        fs::create_dir_all(folder.join("out"))?;
        let mut sources = String::new();
        for file in files {
            let name = file.file_name().unwrap_or_default();
            fs::copy(&file, folder.join(name))?;
            if file.extension().is_some_and(|extension| extension == "java") {
                sources += &format!("{}\n", name.display());
            }
        }
        fs::write(folder.join("sources"), sources)?;
        run_tool(Command::new("javac").args(["--release", "17", "-d", "classes", "@sources"]).current_dir(folder))
    }
}
