//! Resolves the guest's paths, one name at a time, checking each against the view.

use crate::{
    Scratch, fail,
    view::{MAX_LINKS, View, Visibility},
};
use hotplate_protocol::Errno;
use rustix::fs::{self, Mode, OFlags};
use std::{
    ffi::{OsStr, OsString},
    io,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

const MAX_PATH: usize = 4096;
const STEP: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Links {
    Follow,
    /// A link at the end of the path is itself the result.
    KeepLast,
}

/// A name in an open directory. Nothing need exist there yet.
pub(crate) struct Place<'a> {
    pub view: &'a View,
    pub directory: Arc<OwnedFd>,
    pub name: OsString,
    /// As the guest knows it, without links.
    pub path: PathBuf,
    pub visibility: Visibility,
}

pub(crate) struct Tree {
    view: View,
    root: Arc<OwnedFd>,
    /// The host's side of the private temporary folder, made when it is first used.
    private: Mutex<Option<(Scratch, Arc<OwnedFd>)>>,
}

impl Tree {
    pub fn new(view: View) -> io::Result<Self> {
        Ok(Self { view, root: Arc::new(fs::open("/", STEP, Mode::empty())?), private: Mutex::new(None) })
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn remove_temporary_folder(&self) {
        self.private.lock().unwrap().take();
    }

    fn private_directory(&self) -> io::Result<Arc<OwnedFd>> {
        let mut private = self.private.lock().unwrap();
        if let Some((_, directory)) = &*private {
            return Ok(directory.clone());
        }
        let folder = Scratch::new()?;
        let directory = Arc::new(fs::open(folder.path(), STEP, Mode::empty())?);
        *private = Some((folder, directory.clone()));
        Ok(directory)
    }

    pub fn walk(&self, path: &[u8], links: Links) -> io::Result<Place<'_>> {
        if path.is_empty() {
            return fail(Errno::ENOENT);
        } else if path.len() >= MAX_PATH {
            return fail(Errno::ENAMETOOLONG);
        }
        let private_folder = self.view.private_folder();
        let mut pending = Vec::new();
        push_names(&mut pending, self.view.working_directory().join(OsStr::from_bytes(path)).as_os_str());
        // `directories` holds each ancestor of `path`, open, and then `path` itself.
        let mut path = PathBuf::from("/");
        let mut directories = vec![self.root.clone()];
        let mut visibility = Visibility::Passage;
        let mut links_followed = 0;

        while let Some(name) = pending.pop() {
            if name == "." || name == ".." {
                if name == ".." && path.pop() {
                    directories.pop();
                    visibility = self.visibility(&path);
                }
                continue;
            }
            let in_private_folder = Some(&*path) == private_folder;
            path.push(&name);
            visibility = self.visibility(&path);
            let directory = match visibility {
                Visibility::Hidden => return fail(Errno::ENOENT),
                _ if in_private_folder && self.view.visibility(&path) == Visibility::Hidden => {
                    self.private_directory()?
                }
                _ => directories[directories.len() - 1].clone(),
            };

            let target = if pending.is_empty() {
                let target = (links == Links::Follow).then(|| fs::readlinkat(&directory, &name, Vec::new()));
                match target {
                    Some(Ok(target)) => target,
                    _ => return self.place(directory, name, path, visibility),
                }
            } else {
                match fs::openat(&directory, &name, STEP, Mode::empty()) {
                    Ok(next) => {
                        directories.push(Arc::new(next));
                        continue;
                    }
                    Err(error) => fs::readlinkat(&directory, &name, Vec::new()).map_err(|_| error)?,
                }
            };

            links_followed += 1;
            if links_followed > MAX_LINKS {
                return fail(Errno::ELOOP);
            }
            path.pop();
            if target.as_bytes().starts_with(b"/") {
                path = PathBuf::from("/");
                directories.truncate(1);
            }
            visibility = self.visibility(&path);
            push_names(&mut pending, OsStr::from_bytes(target.as_bytes()));
        }
        self.place(directories[directories.len() - 1].clone(), ".".into(), path, visibility)
    }

    /// What the view hides directly inside the private folder's path is a name in that folder, with all below it.
    fn visibility(&self, path: &Path) -> Visibility {
        let visibility = self.view.visibility(path);
        if visibility != Visibility::Hidden {
            return visibility;
        }
        let private_folder = self.view.private_folder();
        match path.ancestors().find(|ancestor| private_folder.is_some() && ancestor.parent() == private_folder) {
            Some(outermost) if self.view.visibility(outermost) == Visibility::Hidden => Visibility::Writable,
            _ => Visibility::Hidden,
        }
    }

    fn place(
        &self,
        directory: Arc<OwnedFd>,
        name: OsString,
        path: PathBuf,
        visibility: Visibility,
    ) -> io::Result<Place<'_>> {
        let view = &self.view;
        Ok(if Some(&*path) == view.private_folder() {
            let directory = self.private_directory()?;
            Place { view, directory, name: ".".into(), path, visibility: Visibility::Writable }
        } else {
            Place { view, directory, name, path, visibility }
        })
    }
}

/// Pushes the names in `path` so that the first is popped first.
fn push_names(pending: &mut Vec<OsString>, path: &OsStr) {
    let names = path.as_bytes().rsplit(|byte| *byte == b'/').filter(|name| !name.is_empty());
    pending.extend(names.map(|name| OsStr::from_bytes(name).to_owned()));
}
