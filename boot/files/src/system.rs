//! What the host knows apart from files (users, mounts, entropy), and the conversions of its records.

use crate::{
    descriptors::Descriptors,
    fail,
    view::{View, Visibility},
};
use hotplate_protocol::{Errno, Figure, Mount, Principal, Stat, Timestamp};
use nix::unistd::{self, Group, User};
use rustix::{
    fs::{Timespec, Timestamps, UTIME_OMIT},
    process::{Resource, Rlimit},
};
use std::{
    ffi::OsStr,
    fs::File,
    io,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::Path,
    time::UNIX_EPOCH,
};

/// Programs count on `java` doing the same. If the host refuses, the lower limit still works.
pub(crate) fn raise_descriptor_limit() {
    let maximum = rustix::process::getrlimit(Resource::Nofile).maximum;
    _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

pub(crate) fn stat(file: &File) -> io::Result<Stat> {
    let metadata = file.metadata()?;
    let time = |seconds, nanoseconds: i64| Timestamp { seconds, nanoseconds: nanoseconds as u32 };
    let created = metadata.created().ok().and_then(|created| created.duration_since(UNIX_EPOCH).ok());
    Ok(Stat {
        mode: metadata.mode(),
        size: metadata.size(),
        device: metadata.dev(),
        inode: metadata.ino(),
        links: metadata.nlink(),
        user: metadata.uid(),
        group: metadata.gid(),
        special_device: metadata.rdev(),
        accessed: time(metadata.atime(), metadata.atime_nsec()),
        modified: time(metadata.mtime(), metadata.mtime_nsec()),
        changed: time(metadata.ctime(), metadata.ctime_nsec()),
        created: created.map(|created| time(created.as_secs() as i64, created.subsec_nanos().into())),
    })
}

pub(crate) fn timestamps(accessed: Option<Timestamp>, modified: Option<Timestamp>) -> Timestamps {
    let convert = |time: Option<Timestamp>| match time {
        Some(time) => Timespec { tv_sec: time.seconds, tv_nsec: time.nanoseconds.into() },
        None => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
    };
    Timestamps { last_access: convert(accessed), last_modification: convert(modified) }
}

pub(crate) fn name_of(kind: Principal, id: u32) -> io::Result<Vec<u8>> {
    let name = match kind {
        Principal::User => User::from_uid(id.into())?.map(|user| user.name),
        Principal::Group => Group::from_gid(id.into())?.map(|group| group.name),
    };
    name.map_or_else(|| fail(Errno::ENOENT), |name| Ok(name.into_bytes()))
}

pub(crate) fn id_of(kind: Principal, name: &[u8]) -> io::Result<u32> {
    let name = String::from_utf8_lossy(name);
    let id = match kind {
        Principal::User => User::from_name(&name)?.map(|user| user.uid.as_raw()),
        Principal::Group => Group::from_name(&name)?.map(|group| group.gid.as_raw()),
    };
    id.map_or_else(|| fail(Errno::ENOENT), Ok)
}

pub(crate) fn mounts(view: &View) -> io::Result<Vec<Mount>> {
    let table = std::fs::read("/proc/self/mounts")?;
    let mounts = table.split(|byte| *byte == b'\n').filter_map(|line| {
        let mut fields = line.split(|byte| *byte == b' ').map(unescape);
        let (device, directory) = (fields.next()?, fields.next()?);
        Some(Mount { device, directory, file_system: fields.next()?, options: fields.next()? })
    });
    let visible = |mount: &Mount| view.visibility(Path::new(OsStr::from_bytes(&mount.directory))) != Visibility::Hidden;
    Ok(mounts.filter(visible).collect())
}

/// The mount table writes a space or a backslash as a backslash and three octal digits.
fn unescape(field: &[u8]) -> Vec<u8> {
    let mut pieces = field.split(|byte| *byte == b'\\');
    let mut plain = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(<[u8]>::split_first_chunk::<3>) {
        plain.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        plain.extend(rest);
    }
    plain
}

pub(crate) fn fill_with_entropy(output: &mut [u8]) -> io::Result<()> {
    let mut filled = 0;
    while filled < output.len() {
        let flags = rustix::rand::GetRandomFlags::empty();
        filled += rustix::io::retry_on_intr(|| rustix::rand::getrandom(&mut output[filled..], flags))?;
    }
    Ok(())
}

pub(crate) fn figure(figure: Figure, descriptors: &Descriptors) -> u64 {
    match figure {
        Figure::User => unistd::getuid().as_raw().into(),
        Figure::EffectiveUser => unistd::geteuid().as_raw().into(),
        Figure::Group => unistd::getgid().as_raw().into(),
        Figure::EffectiveGroup => unistd::getegid().as_raw().into(),
        Figure::OpenFiles => descriptors.count() as u64,
        Figure::MaxOpenFiles => rustix::process::getrlimit(Resource::Nofile).current.unwrap_or(i64::MAX as u64),
    }
}
