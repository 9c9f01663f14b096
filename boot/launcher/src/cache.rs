//! The user's cache. An entry is made under a temporary name and then renamed, so it is whole or absent, and launches
//! may race. Any entry can be deleted.

use anyhow::{Context, Result, ensure};
use hotplate_files::Scratch;
use std::{
    env,
    fs::{self, DirBuilder, Permissions},
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

/// Returns one section of the cache, made if need be.
pub fn folder(section: &str) -> Result<PathBuf> {
    let absolute = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    if let Some(folder) = base.map(|base| base.join("hotplate").join(section))
        && (folder.is_dir() || make_private(&folder).is_ok())
    {
        return Ok(folder);
    }
    // Without a writable home, a folder among everyone's temporary files will do, if it is really this user's.
    let user = nix::unistd::geteuid().as_raw();
    let base = env::temp_dir().join(format!("hotplate-cache-{user}"));
    make_private(&base)?;
    ensure!(fs::symlink_metadata(&base)?.uid() == user, "the cache {} belongs to another user", base.display());
    make_private(&base.join(section))?;
    Ok(base.join(section))
}

fn make_private(folder: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    made.with_context(|| format!("cannot make the cache {}", folder.display()))
}

pub fn write(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    let write = || -> Result<()> {
        let work = Scratch::new_in(path.parent().context("no folder")?)?;
        let draft = work.path().join("draft");
        fs::write(&draft, contents)?;
        fs::set_permissions(&draft, Permissions::from_mode(mode))?;
        Ok(fs::rename(draft, path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Deletes all but the newest `keep` files of a section. A file that cannot be deleted only costs space.
pub fn prune(folder: &Path, keep: usize) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    files.sort();
    for (_, path) in files.iter().rev().skip(keep) {
        let _ = fs::remove_file(path);
    }
}
