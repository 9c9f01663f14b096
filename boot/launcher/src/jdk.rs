//! Finds a JDK 17 by reading files only.

use anyhow::{Context, Result, anyhow, ensure};
use hotplate_protocol::ExecutionMode;
use std::{
    env, fs,
    path::{Path, PathBuf},
};

const FEATURE_RELEASE: &str = "17";
const DEBIAN_HOME: &str = "/usr/lib/jvm/java-17-openjdk-amd64";
pub const ADVICE: &str = "install openjdk-17-jdk-headless, or name a JDK 17 with --jdk";

pub struct Jdk {
    /// Absolute, and without links.
    pub home: PathBuf,
    /// The text of its `release` file, which tells one build from another.
    pub release: String,
}

fn field<'a>(release: &'a str, name: &str) -> Option<&'a str> {
    release.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.trim_matches('"')))
}

impl Jdk {
    /// A chosen JDK must be right. Otherwise one of another release is passed over for the next place.
    pub fn find(chosen: Option<&Path>) -> Result<Self> {
        let advise = |error| anyhow!("{error}; {ADVICE}");
        if let Some(home) = chosen {
            return Self::at(home).map_err(advise);
        }
        let search_path = env::var_os("PATH").unwrap_or_default();
        let on_path = env::split_paths(&search_path)
            .filter_map(|folder| Some(folder.join("java").canonicalize().ok()?.parent()?.parent()?.to_owned()));
        let named = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let mut first_refusal = None;
        for home in named.into_iter().chain(on_path).chain([DEBIAN_HOME.into()]) {
            match Self::at(&home) {
                Ok(jdk) => return Ok(jdk),
                Err(refusal) => _ = first_refusal.get_or_insert(refusal),
            }
        }
        Err(advise(first_refusal.expect("Debian's place is always tried")))
    }

    /// In the form of `java -version`, which scripts take apart.
    pub fn version_text(&self, mode: ExecutionMode) -> String {
        let [version, date, build] =
            ["JAVA_VERSION", "JAVA_VERSION_DATE", "JAVA_RUNTIME_VERSION"].map(|name| field(&self.release, name));
        let (version, date) = (version.unwrap_or_default(), date.unwrap_or_default());
        format!(
            "openjdk version \"{version}\" {date}\nOpenJDK Runtime Environment (build {})\nHotplate 64-Bit VM (build {}, {})\n",
            build.unwrap_or(version),
            env!("CARGO_PKG_VERSION"),
            mode.description(),
        )
    }

    fn at(place: &Path) -> Result<Self> {
        let missing = || format!("there is no JDK at {}", place.display());
        let home = place.canonicalize().with_context(missing)?;
        let release = fs::read_to_string(home.join("release")).with_context(missing)?;
        let version = field(&release, "JAVA_VERSION").with_context(missing)?;
        let feature = version.split(|character: char| !character.is_ascii_digit()).next();
        ensure!(feature == Some(FEATURE_RELEASE), "the JDK at {} is {version}, not {FEATURE_RELEASE}", place.display());
        ensure!(home.join("lib/modules").is_file(), "the JDK at {} has no lib/modules", place.display());
        Ok(Self { home, release })
    }
}
