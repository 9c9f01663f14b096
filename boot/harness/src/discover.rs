//! Finds the tests under the paths of the command line.

use crate::test::{Kind, Test};
use anyhow::{Result, anyhow};
use std::{collections::HashSet, path::PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Java files that declare no class.
const DECLARATIONS: [&str; 2] = ["package-info.java", "module-info.java"];

/// Each test once, in the order of their names. A path that cannot be read is a test that fails, whatever the filter.
pub fn tests(paths: &[PathBuf], filters: &[String]) -> Vec<(PathBuf, Result<Test>)> {
    let is_hidden = |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_chosen = |entry: &DirEntry| {
        filters.is_empty() || filters.iter().any(|filter| entry.path().to_string_lossy().contains(filter))
    };
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for root in paths {
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => match Kind::of(entry.path()).filter(|_| entry.file_type().is_file()) {
                    None if entry.depth() == 0 => {
                        found.push((entry.into_path(), Err(anyhow!("a test is a .java or .console file"))));
                    }
                    Some(kind)
                        if is_chosen(&entry)
                            && !DECLARATIONS.iter().any(|name| entry.file_name() == *name)
                            && seen.insert(entry.path().canonicalize().unwrap_or_else(|_| entry.path().into())) =>
                    {
                        let test = Test::read(entry.path(), kind);
                        if !test.as_ref().is_ok_and(|test| test.header.is_helper) {
                            found.push((entry.into_path(), test));
                        }
                    }
                    _ => {}
                },
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    // A link to a folder above leads to nothing new, and a dangling one matters only as a test.
                    let is_stray_link = error.depth() > 0 && path.is_symlink() && Kind::of(path).is_none();
                    if let Some(cause) = error.io_error().filter(|_| !is_stray_link) {
                        found.push((path.into(), Err(anyhow!("cannot be read: {cause}"))));
                    }
                }
            }
        }
    }
    found
}
