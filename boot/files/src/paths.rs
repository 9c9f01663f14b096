//! The operations on a resolved path. None follows a link, and each that changes something checks the view first.

use crate::{
    bytes, fail,
    open_file::OpenFile,
    system,
    view::Visibility,
    walk::{Links, Place, Tree},
};
use hotplate_protocol::{Errno, Space, Stat, access};
use nix::{sys::stat, unistd};
use rustix::fs::{self, AtFlags, Mode, OFlags, Timestamps};
use std::{fs::File, io};

pub(crate) fn open(tree: &Tree, path: &[u8], flags: i32, mode: u32) -> io::Result<OpenFile> {
    let changing = OFlags::WRONLY | OFlags::RDWR | OFlags::CREATE | OFlags::TRUNC;
    let other = OFlags::EXCL | OFlags::APPEND | OFlags::SYNC | OFlags::DIRECT | OFlags::DIRECTORY | OFlags::NOFOLLOW;
    let mut flags = OFlags::from_bits_retain(flags as u32) & (changing | other);
    let keeps_link = flags.contains(OFlags::NOFOLLOW) || flags.contains(OFlags::CREATE | OFlags::EXCL);
    let place = tree.walk(path, if keeps_link { Links::KeepLast } else { Links::Follow })?;
    if flags.contains(OFlags::CREATE | OFlags::EXCL) {
        place.check_creatable()?;
    } else if flags.intersects(changing) && place.visibility != Visibility::Device {
        place.check_writable()?;
    }
    if place.visibility == Visibility::Passage {
        // A passage need not be readable, and is listed from the view.
        flags |= OFlags::PATH | OFlags::DIRECTORY;
    }
    flags |= OFlags::NOFOLLOW | OFlags::CLOEXEC | OFlags::NOCTTY;
    let mode = Mode::from_bits_truncate(mode);
    let file = rustix::io::retry_on_intr(|| fs::openat(&place.directory, &place.name, flags, mode))?;
    Ok(OpenFile::new(file, place.path, place.visibility))
}

impl Place<'_> {
    fn check_writable(&self) -> io::Result<()> {
        if self.visibility == Visibility::Writable { Ok(()) } else { fail(Errno::EROFS) }
    }

    fn check_creatable(&self) -> io::Result<()> {
        self.check_writable().or_else(|error| if self.handle().is_ok() { fail(Errno::EEXIST) } else { Err(error) })
    }

    /// A share stays where it is, as a mount point would.
    fn check_removable(&self) -> io::Result<()> {
        self.check_writable()?;
        if self.view.anchors_share(&self.path) { fail(Errno::EBUSY) } else { Ok(()) }
    }

    /// A descriptor that can only be examined.
    fn handle(&self) -> io::Result<File> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(fs::openat(&self.directory, &self.name, flags, Mode::empty())?.into())
    }

    pub fn stat(&self) -> io::Result<Stat> {
        system::stat(&self.handle()?)
    }

    pub fn real_path(&self) -> io::Result<Vec<u8>> {
        self.handle().map(|_| bytes(&self.path))
    }

    pub fn read_link(&self) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(&self.directory, &self.name, Vec::new())?.into_bytes())
    }

    pub fn check_access(&self, mode: u32) -> io::Result<()> {
        let wanted = unistd::AccessFlags::from_bits_truncate(mode as i32);
        unistd::faccessat(&self.directory, &*self.name, wanted, nix::fcntl::AtFlags::AT_SYMLINK_NOFOLLOW)?;
        if mode & access::WRITE != 0 && self.visibility != Visibility::Device { self.check_writable() } else { Ok(()) }
    }

    pub fn space(&self) -> io::Result<Space> {
        let space = fs::fstatvfs(self.handle()?)?;
        Ok(Space {
            block_size: space.f_frsize,
            total: space.f_blocks,
            free: space.f_bfree,
            available: space.f_bavail,
            longest_name: space.f_namemax,
        })
    }

    pub fn make_directory(&self, mode: u32) -> io::Result<()> {
        self.check_creatable()?;
        Ok(fs::mkdirat(&self.directory, &self.name, Mode::from_bits_truncate(mode))?)
    }

    pub fn make_symbolic_link(&self, target: &[u8]) -> io::Result<()> {
        self.check_creatable()?;
        Ok(fs::symlinkat(target, &self.directory, &self.name)?)
    }

    pub fn link_to(&self, existing: &Self) -> io::Result<()> {
        self.check_creatable()?;
        // A second name in a writable share would make a read-only file writable.
        existing.check_writable().or(fail(Errno::EXDEV))?;
        Ok(fs::linkat(&existing.directory, &existing.name, &self.directory, &self.name, AtFlags::empty())?)
    }

    pub fn remove_directory(&self) -> io::Result<()> {
        self.check_removable()?;
        Ok(fs::unlinkat(&self.directory, &self.name, AtFlags::REMOVEDIR)?)
    }

    pub fn unlink(&self) -> io::Result<()> {
        self.check_removable()?;
        Ok(fs::unlinkat(&self.directory, &self.name, AtFlags::empty())?)
    }

    pub fn rename(&self, to: &Self) -> io::Result<()> {
        self.check_removable()?;
        to.check_removable()?;
        Ok(fs::renameat(&self.directory, &self.name, &to.directory, &to.name)?)
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        self.check_writable()?;
        let mode = stat::Mode::from_bits_truncate(mode);
        Ok(stat::fchmodat(&self.directory, &*self.name, mode, stat::FchmodatFlags::NoFollowSymlink)?)
    }

    pub fn set_owner(&self, user: Option<u32>, group: Option<u32>) -> io::Result<()> {
        self.check_writable()?;
        let (user, group) = (user.map(unistd::Uid::from_raw), group.map(unistd::Gid::from_raw));
        Ok(unistd::fchownat(&self.directory, &*self.name, user, group, nix::fcntl::AtFlags::AT_SYMLINK_NOFOLLOW)?)
    }

    pub fn set_times(&self, times: &Timestamps) -> io::Result<()> {
        self.check_writable()?;
        Ok(fs::utimensat(&self.directory, &self.name, times, AtFlags::SYMLINK_NOFOLLOW)?)
    }
}
