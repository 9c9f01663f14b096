//! Which of the host's paths the guest sees.
//!
//! Every path recorded here is absolute and has no link among its ancestors. The innermost share around a path
//! decides whether it is writable. `/` is never a share.

use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    fmt, fs, io,
    path::{Component, Path, PathBuf},
    sync::OnceLock,
};

const DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"];
/// The private temporary folder appears at the first of these that no share covers.
const TEMPORARY_FOLDERS: [&str; 2] = ["/tmp", "/var/tmp"];
/// As many links as Linux follows in one path.
pub(crate) const MAX_LINKS: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Visibility {
    Hidden,
    /// A directory or link on the way to a share. It can be examined and traversed, and shows only the way on.
    Passage,
    ReadOnly,
    /// Can be opened for writing, but not changed or removed.
    Device,
    Writable,
}

#[derive(Debug)]
pub enum ViewError {
    Root,
    Unreachable(io::Error),
}

impl fmt::Display for ViewError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => out.write_str("the root directory is never shared; name the folders that the program needs"),
            Self::Unreachable(error) => error.fmt(out),
        }
    }
}

impl std::error::Error for ViewError {}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Table {
    shares: BTreeMap<OsString, Visibility>,
    passages: BTreeSet<OsString>,
}

impl Table {
    fn visibility(&self, path: &Path) -> Visibility {
        match path.ancestors().find_map(|ancestor| self.shares.get(ancestor.as_os_str())) {
            Some(share) => *share,
            None if self.passages.contains(path.as_os_str()) => Visibility::Passage,
            None => Visibility::Hidden,
        }
    }

    /// Makes every step towards an absolute path a passage, and returns where it leads.
    fn open_way(&mut self, path: &Path) -> io::Result<PathBuf> {
        let mut steps = Vec::new();
        let mut real = PathBuf::new();
        trace(path, &mut real, &mut steps, &mut 0)?;
        self.passages.extend(steps);
        Ok(real)
    }

    /// Shows what `path` leads to, read-only, unless it is missing, is the root, or is shared already.
    fn reveal(&mut self, path: &Path) {
        if let Ok(real) = self.open_way(path)
            && real.parent().is_some()
            && self.visibility(&real) == Visibility::Passage
        {
            self.shares.insert(real.into(), Visibility::ReadOnly);
        }
    }

    fn reveal_link_targets(&mut self, directory: &Path) {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => self.reveal_link_targets(&entry.path()),
                Ok(kind) if kind.is_symlink() => self.reveal(&entry.path()),
                _ => {}
            }
        }
    }
}

/// Extends `real` by `path` as `canonicalize` would, and notes every directory and link that it meets.
fn trace(path: &Path, real: &mut PathBuf, steps: &mut Vec<OsString>, links: &mut u32) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            _ => {
                real.push(component);
                steps.push(real.clone().into());
                if fs::symlink_metadata(&real)?.is_symlink() {
                    *links += 1;
                    if *links > MAX_LINKS {
                        return crate::fail(hotplate_protocol::Errno::ELOOP);
                    }
                    let target = fs::read_link(&real)?;
                    real.pop();
                    trace(&target, real, steps, links)?;
                }
            }
        }
    }
    Ok(())
}

#[derive(Serialize, Deserialize)]
pub struct View {
    working_directory: OsString,
    jdk: Option<OsString>,
    table: Table,
    /// `table` and the targets of the JDK's links. Few programs follow one, so the search waits until it is needed.
    #[serde(skip)]
    complete_table: OnceLock<Table>,
}

impl View {
    /// Shows the working directory, unless it is the root, and the harmless devices.
    pub fn new(working_directory: &Path) -> io::Result<Self> {
        let mut table = Table::default();
        let working_directory = table.open_way(working_directory)?;
        if working_directory.parent().is_some() {
            table.shares.insert(working_directory.clone().into(), Visibility::Writable);
        }
        for device in DEVICES {
            table.passages.extend(Path::new(device).ancestors().map(OsString::from));
            table.shares.insert(device.into(), Visibility::Device);
        }
        for folder in TEMPORARY_FOLDERS {
            table.passages.extend(Path::new(folder).ancestors().map(OsString::from));
        }
        Ok(Self { working_directory: working_directory.into(), jdk: None, table, complete_table: OnceLock::new() })
    }

    /// Shows a folder or file. This overrides any share around it, and any earlier one of the same path.
    pub fn share(&mut self, path: &Path, writable: bool) -> Result<(), ViewError> {
        self.add_share(path, if writable { Visibility::Writable } else { Visibility::ReadOnly }).map(drop)
    }

    /// Shows the JDK and the targets of its links, read-only.
    pub fn share_jdk(&mut self, home: &Path) -> Result<(), ViewError> {
        self.jdk = Some(self.add_share(home, Visibility::ReadOnly)?.into());
        Ok(())
    }

    /// Shows an entry of the class path, read-only unless an earlier share covers it. It may be missing.
    pub fn share_class_path_entry(&mut self, path: &Path) {
        let path = self.working_directory().join(path);
        self.table.reveal(&path);
    }

    fn add_share(&mut self, path: &Path, visibility: Visibility) -> Result<PathBuf, ViewError> {
        let path = self.working_directory().join(path);
        let real = self.table.open_way(&path).map_err(ViewError::Unreachable)?;
        if real.parent().is_none() {
            return Err(ViewError::Root);
        }
        self.table.shares.insert(real.clone().into(), visibility);
        Ok(real)
    }

    pub fn working_directory(&self) -> &Path {
        Path::new(&self.working_directory)
    }

    /// The guest's `java.io.tmpdir`.
    pub fn temporary_folder(&self) -> &'static Path {
        self.private_folder().unwrap_or(Path::new(TEMPORARY_FOLDERS[0]))
    }

    /// Where the private temporary folder appears. The ways to shares below that path still show through it.
    pub(crate) fn private_folder(&self) -> Option<&'static Path> {
        TEMPORARY_FOLDERS.map(Path::new).into_iter().find(|path| self.table.visibility(path) == Visibility::Passage)
    }

    fn complete_table(&self) -> &Table {
        self.complete_table.get_or_init(|| {
            let mut table = self.table.clone();
            if let Some(jdk) = &self.jdk {
                table.reveal_link_targets(Path::new(jdk));
            }
            table
        })
    }

    pub(crate) fn visibility(&self, path: &Path) -> Visibility {
        match self.table.visibility(path) {
            Visibility::Hidden => self.complete_table().visibility(path),
            visible => visible,
        }
    }

    /// Whether `path` is a share or holds one, so that moving it would change what the shares mean.
    pub(crate) fn anchors_share(&self, path: &Path) -> bool {
        self.table.shares.keys().any(|share| Path::new(share).starts_with(path))
    }

    /// The names that a passage shows.
    pub(crate) fn ways_from(&self, passage: &Path) -> impl Iterator<Item = &OsStr> {
        let steps = self.complete_table().passages.iter().map(Path::new);
        steps.filter(move |step| step.parent() == Some(passage)).filter_map(Path::file_name)
    }
}
