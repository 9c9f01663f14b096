//! The system calls behind `java.nio.file`. The library passes Linux's own flags, and paths as C strings.

use super::{CHUNK, OrThrow, ask, close, copy, exchange, native_bytes, open, timestamp};
use crate::{natives::binding::Parameter, prelude::*};
use alloc::vec::IntoIter;
use core::ffi::CStr;
use hotplate_protocol::{Errno, Fd, Mount, Principal, Reply, Request, Target, access, open as flags};

natives! {
    "sun/nio/fs/UnixNativeDispatcher" {
        "init" => |_: &mut Thread| CAPABILITIES,
        "strerror" => |t: &mut Thread, errno: i32| t.new_primitive_array(format!("{}", Errno(errno)).as_bytes()),
        "getcwd" => |t: &mut Thread| bytes(t, Request::RealPath { path: b".".into() }),

        "open0" => open_file,
        "openat0" => |t: &mut Thread, directory: Fd, name: CString, flags: i32, mode: i32| {
            within(t, directory, name).and_then(|path| open_file(t, path, flags, mode))
        },
        "dup" => |t: &mut Thread, fd: Fd| number(t, Request::Duplicate { fd }),
        "close0" => |t: &mut Thread, fd: Fd| _ = close(t, fd),
        "read" => |t: &mut Thread, fd: Fd, address: i64, length: i32| {
            receive(t, Request::Read { fd, offset: None }, address, length)
        },
        "write" => write,

        "link0" => |t: &mut Thread, CString(existing), CString(link)| run(t, Request::HardLink { existing, link }),
        "symlink0" => |t: &mut Thread, CString(target), CString(link)| run(t, Request::SymbolicLink { target, link }),
        "readlink0" => |t: &mut Thread, CString(path)| bytes(t, Request::ReadLink { path }),
        "realpath0" => |t: &mut Thread, CString(path)| bytes(t, Request::RealPath { path }),
        "mkdir0" => |t: &mut Thread, CString(path), mode: i32| {
            run(t, Request::MakeDirectory { path, mode: mode as u32 })
        },
        "rmdir0" => |t: &mut Thread, CString(path)| run(t, Request::RemoveDirectory { path }),
        "unlink0" => |t: &mut Thread, CString(path)| run(t, Request::Unlink { path }),
        "unlinkat0" => unlink_at,
        "rename0" => |t: &mut Thread, CString(from), CString(to)| run(t, Request::Rename { from, to }),
        "renameat0" => rename_at,
        // A device file in a share would lead out of the shares.
        "mknod0" => |t: &mut Thread| Err::<(), _>(Errno::EPERM).or_unix_exception(t),

        "access0" => |t: &mut Thread, CString(path), mode: i32| run(t, Request::Access { path, mode: mode as u32 }),
        "exists0" => |t: &mut Thread, CString(path)| ask(t, Request::Access { path, mode: access::EXISTS }).is_ok(),
        "stat0" => |t: &mut Thread, CString(path), into: Obj| stat(t, Request::Stat { path, follow_links: true }, into),
        "lstat0" => |t: &mut Thread, CString(path), into: Obj| {
            stat(t, Request::Stat { path, follow_links: false }, into)
        },
        "fstat" => |t: &mut Thread, fd: Fd, into: Obj| stat(t, Request::StatOpen { fd }, into),
        "fstatat0" => stat_at,
        "stat1" => mode_or_zero,
        "statvfs0" => space,

        "chmod0" => |t: &mut Thread, path: CString, mode: i32| set_mode(t, path.followed(), mode),
        "fchmod" => |t: &mut Thread, fd: Fd, mode: i32| set_mode(t, Target::Open(fd), mode),
        "chown0" => |t: &mut Thread, path: CString, user: i32, group: i32| set_owner(t, path.followed(), user, group),
        "lchown0" => |t: &mut Thread, path: CString, user: i32, group: i32| set_owner(t, path.itself(), user, group),
        "fchown" => |t: &mut Thread, fd: Fd, user: i32, group: i32| set_owner(t, Target::Open(fd), user, group),
        "utimes0" => |t: &mut Thread, path: CString, a: i64, m: i64| set_times(t, path.followed(), a, m, MICROSECONDS),
        "lutimes0" => |t: &mut Thread, path: CString, a: i64, m: i64| set_times(t, path.itself(), a, m, MICROSECONDS),
        "futimes" => |t: &mut Thread, fd: Fd, a: i64, m: i64| set_times(t, Target::Open(fd), a, m, MICROSECONDS),
        "futimens" => |t: &mut Thread, fd: Fd, a: i64, m: i64| set_times(t, Target::Open(fd), a, m, NANOSECONDS),

        "opendir0" => open_directory,
        "fdopendir" => adopt_directory,
        "readdir" => next_name,
        "closedir" => close_directory,

        "getpwuid" => |t: &mut Thread, id: i32| bytes(t, Request::NameOf { kind: Principal::User, id: id as u32 }),
        "getgrgid" => |t: &mut Thread, id: i32| bytes(t, Request::NameOf { kind: Principal::Group, id: id as u32 }),
        "getpwnam0" => |t: &mut Thread, CString(name)| id_of(t, Principal::User, name),
        "getgrnam0" => |t: &mut Thread, CString(name)| id_of(t, Principal::Group, name),

        "fgetxattr0" => |t: &mut Thread, fd: Fd, CString(name), address: i64, length: i32| {
            receive(t, Request::GetAttribute { fd, name }, address, length)
        },
        "fsetxattr0" => set_attribute,
        "fremovexattr0" => |t: &mut Thread, fd: Fd, CString(name)| run(t, Request::RemoveAttribute { fd, name }),
        "flistxattr" => list_attributes,

        // These two only measure the lines of the mount table, which here is parsed already and has none.
        "getlinelen" => |_: &mut Thread| END,
        "rewind" => |_: &mut Thread| (),
    }
    "sun/nio/fs/LinuxNativeDispatcher" {
        "init" => |_: &mut Thread| (),
        "setmntent0" => open_mounts,
        "getmntent0" => next_mount,
        "endmntent" => close_mounts,
    }
    "sun/nio/fs/UnixCopyFile" {
        "transfer" => transfer,
    }
}

/// The bits for `openat`, `futimes`, `futimens`, `lutimes`, extended attributes, and birth times.
const CAPABILITIES: i32 = 0b11_1110 | 1 << 16;
const AT_SYMLINK_NOFOLLOW: i32 = 0x100;
const AT_REMOVEDIR: i32 = 0x200;
const MICROSECONDS: i64 = 1_000_000;
const NANOSECONDS: i64 = 1_000_000_000;
const END: i32 = -1;
/// As the ID of a user or group: none.
const NO_ID: i32 = -1;

/// A `long` parameter that is the address of a C string.
pub(super) struct CString(pub Vec<u8>);

impl Parameter for CString {
    unsafe fn from_word(_: &mut Thread, word: u64) -> Result<Self> {
        // SAFETY: the library passes a native buffer of its own, with a terminated string in it.
        Ok(Self(unsafe { CStr::from_ptr(word as *const _) }.to_bytes().into()))
    }
}

impl CString {
    fn followed(self) -> Target {
        Target::Path { path: self.0, follow_links: true }
    }

    fn itself(self) -> Target {
        Target::Path { path: self.0, follow_links: false }
    }
}

impl Parameter for Fd {
    unsafe fn from_word(_: &mut Thread, word: u64) -> Result<Self> {
        Ok(Self(word as i32))
    }
}

fn run(t: &mut Thread, request: Request) -> Result<()> {
    ask(t, request).map(drop).or_unix_exception(t)
}

fn number(t: &mut Thread, request: Request) -> Result<i32> {
    Ok(ask(t, request).and_then(Reply::number).or_unix_exception(t)? as i32)
}

fn bytes(t: &mut Thread, request: Request) -> Result<Obj> {
    let bytes = ask(t, request).and_then(Reply::bytes).or_unix_exception(t)?;
    t.new_primitive_array(&bytes)
}

/// The path of a name in an open directory.
fn within(t: &mut Thread, directory: Fd, name: CString) -> Result<CString> {
    if name.0.starts_with(b"/") {
        return Ok(name);
    }
    let parent = ask(t, Request::PathOf { fd: directory }).and_then(Reply::bytes).or_unix_exception(t)?;
    Ok(CString([parent, name.0].join(&b'/')))
}

fn open_file(t: &mut Thread, path: CString, flags: i32, mode: i32) -> Result<i32> {
    Ok(open(t, path.0, flags, mode as u32).or_unix_exception(t)?.0)
}

fn receive(t: &mut Thread, request: Request, address: i64, length: i32) -> Result<i32> {
    // SAFETY: the library passes a native buffer of its own.
    let buffer = unsafe { native_bytes(address, length as usize) };
    Ok(exchange(t, request, &[], buffer).or_unix_exception(t)? as i32)
}

fn write(t: &mut Thread, fd: Fd, address: i64, length: i32) -> Result<i32> {
    // SAFETY: the library passes a native buffer of its own.
    let buffer = unsafe { native_bytes(address, length as usize) };
    Ok(exchange(t, Request::Write { fd, offset: None }, buffer, &mut []).or_unix_exception(t)? as i32)
}

/// `cancelled` is zero, or the address of an `int` that another thread sets to stop the copy.
fn transfer(t: &mut Thread, to: Fd, from: Fd, cancelled: i64) -> Result<()> {
    while copy(t, from, None, to, CHUNK as u64).or_unix_exception(t)? == CHUNK as u64 {
        // SAFETY: the library keeps the word until the copy ends.
        if cancelled != 0 && unsafe { (cancelled as *const i32).read_volatile() } != 0 {
            return Err(Errno::ECANCELED).or_unix_exception(t);
        }
    }
    Ok(())
}

fn unlink_at(t: &mut Thread, directory: Fd, name: CString, flags: i32) -> Result<()> {
    let CString(path) = within(t, directory, name)?;
    run(t, if flags & AT_REMOVEDIR != 0 { Request::RemoveDirectory { path } } else { Request::Unlink { path } })
}

fn rename_at(t: &mut Thread, from_directory: Fd, from: CString, to_directory: Fd, to: CString) -> Result<()> {
    let (CString(from), CString(to)) = (within(t, from_directory, from)?, within(t, to_directory, to)?);
    run(t, Request::Rename { from, to })
}

/// Fills a `UnixFileAttributes`.
fn stat(t: &mut Thread, request: Request, into: Obj) -> Result<()> {
    let stat = ask(t, request).and_then(Reply::stat).or_unix_exception(t)?;
    let ints = [("st_mode", stat.mode), ("st_nlink", stat.links as u32), ("st_uid", stat.user), ("st_gid", stat.group)];
    for (field, value) in ints {
        into.set(t, field, value);
    }
    for (field, value) in
        [("st_ino", stat.inode), ("st_dev", stat.device), ("st_rdev", stat.special_device), ("st_size", stat.size)]
    {
        into.set(t, field, value as i64);
    }
    for (seconds, nanoseconds, time) in [
        ("st_atime_sec", "st_atime_nsec", stat.accessed),
        ("st_mtime_sec", "st_mtime_nsec", stat.modified),
        ("st_ctime_sec", "st_ctime_nsec", stat.changed),
        ("st_birthtime_sec", "st_birthtime_nsec", stat.created.unwrap_or(stat.modified)),
    ] {
        into.set(t, seconds, time.seconds);
        // Early updates of JDK 17 keep only the seconds of a birth time.
        if into.class(t).field_named(nanoseconds.as_bytes()).is_some() {
            into.set(t, nanoseconds, i64::from(time.nanoseconds));
        }
    }
    Ok(())
}

fn stat_at(t: &mut Thread, directory: Fd, name: CString, flags: i32, into: Obj) -> Result<()> {
    let CString(path) = within(t, directory, name)?;
    stat(t, Request::Stat { path, follow_links: flags & AT_SYMLINK_NOFOLLOW == 0 }, into)
}

fn mode_or_zero(t: &mut Thread, CString(path): CString) -> i32 {
    ask(t, Request::Stat { path, follow_links: true }).and_then(Reply::stat).map_or(0, |stat| stat.mode as i32)
}

/// Fills a `UnixFileStoreAttributes`.
fn space(t: &mut Thread, CString(path): CString, into: Obj) -> Result<()> {
    let space = ask(t, Request::Space { path }).and_then(Reply::space).or_unix_exception(t)?;
    for (field, value) in [
        ("f_frsize", space.block_size),
        ("f_blocks", space.total),
        ("f_bfree", space.free),
        ("f_bavail", space.available),
    ] {
        into.set(t, field, value as i64);
    }
    Ok(())
}

fn set_mode(t: &mut Thread, file: Target, mode: i32) -> Result<()> {
    run(t, Request::SetMode { file, mode: mode as u32 })
}

fn set_owner(t: &mut Thread, file: Target, user: i32, group: i32) -> Result<()> {
    let [user, group] = [user, group].map(|id| (id != NO_ID).then_some(id as u32));
    run(t, Request::SetOwner { file, user, group })
}

fn set_times(t: &mut Thread, file: Target, accessed: i64, modified: i64, per_second: i64) -> Result<()> {
    let [accessed, modified] = [accessed, modified].map(|time| timestamp(time, per_second));
    run(t, Request::SetTimes { file, accessed, modified })
}

fn id_of(t: &mut Thread, kind: Principal, name: Vec<u8>) -> Result<i32> {
    match ask(t, Request::IdOf { kind, name }).and_then(Reply::number) {
        Err(Errno::ENOENT) => Ok(NO_ID),
        id => Ok(id.or_unix_exception(t)? as i32),
    }
}

fn set_attribute(t: &mut Thread, fd: Fd, CString(name): CString, address: i64, length: i32) -> Result<()> {
    // SAFETY: the library passes a native buffer of its own.
    let value = unsafe { native_bytes(address, length as usize) };
    t.blocked(|| platform().call(&Request::SetAttribute { fd, name }, value, &mut [])).map(drop).or_unix_exception(t)
}

/// Writes the names as C strings, one after another.
fn list_attributes(t: &mut Thread, fd: Fd, address: i64, length: i32) -> Result<i32> {
    let names = ask(t, Request::ListAttributes { fd }).and_then(Reply::names).or_unix_exception(t)?;
    let list: Vec<u8> = names.into_iter().flat_map(|name| name.into_iter().chain([0])).collect();
    // SAFETY: the library passes a native buffer of its own.
    let buffer = unsafe { native_bytes(address, length as usize) };
    buffer.get_mut(..list.len()).ok_or(Errno::ERANGE).or_unix_exception(t)?.copy_from_slice(&list);
    Ok(list.len() as i32)
}

/// What the library holds as a `DIR *`.
struct Directory {
    fd: Fd,
    /// Fetched at the first read.
    names: Option<IntoIter<Vec<u8>>>,
}

fn open_directory(t: &mut Thread, CString(path): CString) -> Result<i64> {
    let fd = open(t, path, flags::READ_ONLY | flags::DIRECTORY, 0).or_unix_exception(t)?;
    Ok(Box::into_raw(Box::new(Directory { fd, names: None })) as i64)
}

fn adopt_directory(t: &mut Thread, fd: Fd) -> Result<i64> {
    if !ask(t, Request::StatOpen { fd }).and_then(Reply::stat).or_unix_exception(t)?.is_directory() {
        return Err(Errno::ENOTDIR).or_unix_exception(t);
    }
    Ok(Box::into_raw(Box::new(Directory { fd, names: None })) as i64)
}

fn next_name(t: &mut Thread, directory: i64) -> Result<Option<Obj>> {
    // SAFETY: the library reads an open directory from one thread at a time.
    let Directory { fd, names } = unsafe { &mut *(directory as *mut Directory) };
    if names.is_none() {
        *names = Some(ask(t, Request::List { fd: *fd }).and_then(Reply::names).or_unix_exception(t)?.into_iter());
    }
    names.as_mut().and_then(Iterator::next).map(|name| t.new_primitive_array(&name)).transpose()
}

fn close_directory(t: &mut Thread, directory: i64) -> Result<()> {
    // SAFETY: the library closes a directory once.
    let directory = unsafe { Box::from_raw(directory as *mut Directory) };
    close(t, directory.fd).or_unix_exception(t)
}

/// The library holds the table as a `FILE *`. Both files that it asks for hold the mounts.
fn open_mounts(t: &mut Thread) -> Result<i64> {
    let mounts = ask(t, Request::Mounts).and_then(Reply::mounts).or_unix_exception(t)?;
    Ok(Box::into_raw(Box::new(mounts.into_iter())) as i64)
}

/// Fills a `UnixMountEntry`.
fn next_mount(t: &mut Thread, table: i64, into: Obj) -> Result<i32> {
    // SAFETY: the library uses a table only in the call that opens it.
    let Some(mount) = unsafe { &mut *(table as *mut IntoIter<Mount>) }.next() else { return Ok(END) };
    for (field, value) in
        [("name", mount.device), ("dir", mount.directory), ("fstype", mount.file_system), ("opts", mount.options)]
    {
        let value = t.new_primitive_array(&value)?;
        into.set(t, field, Some(value));
    }
    Ok(0)
}

fn close_mounts(_: &mut Thread, table: i64) {
    // SAFETY: the library closes a table once.
    drop(unsafe { Box::from_raw(table as *mut IntoIter<Mount>) });
}
