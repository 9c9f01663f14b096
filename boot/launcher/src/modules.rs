//! The options of the module system. The class library reads them as system properties.

use crate::class_path;
use std::{env, fs, path::PathBuf};

/// Each with its property. One whose property ends in a dot may be repeated, and is numbered.
const OPTIONS: [(&str, &str); 6] = [
    ("--module-path", "jdk.module.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-reads", "jdk.module.addreads."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
];

/// Names and values, in the order of the command line.
#[derive(Clone, Default)]
pub struct ModuleOptions(pub Vec<(String, String)>);

pub fn is_option(name: &str) -> bool {
    OPTIONS.iter().any(|&(option, _)| option == name)
}

impl ModuleOptions {
    fn values<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = &'a String> {
        self.0.iter().filter(move |(name, _)| name == wanted).map(|(_, value)| value)
    }

    pub fn properties(&self) -> impl Iterator<Item = (String, String)> {
        OPTIONS.into_iter().flat_map(|(option, property)| {
            self.values(option).enumerate().map(move |(index, value)| {
                (if property.ends_with('.') { format!("{property}{index}") } else { property.into() }, value.clone())
            })
        })
    }

    /// Those that matter to a source file too. The compiler may run in another folder.
    pub fn for_compiler(&self) -> Vec<String> {
        let absolute = |path: &str| env::current_dir().unwrap_or_default().join(path).display().to_string();
        let wanted = self.0.iter().filter(|(name, _)| !matches!(name.as_str(), "--add-opens" | "--add-reads"));
        let words = wanted.map(|(name, value)| match name.as_str() {
            "--module-path" => format!("{name}={}", value.split(':').map(absolute).collect::<Vec<_>>().join(":")),
            _ => format!("{name}={value}"),
        });
        words.collect()
    }

    pub fn path_entries(&self) -> Vec<PathBuf> {
        self.values("--module-path").last().map(|path| class_path::reachable(path)).unwrap_or_default()
    }

    /// The entries of the module path, and what those that are folders hold, since a jar may be a link.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = self.path_entries();
        let inside = entries.iter().flat_map(fs::read_dir).flatten().flatten().map(|file| file.path());
        inside.chain(entries.iter().cloned()).collect()
    }
}
