//! The operations of `java.io.File`. Most report a failure only as `false` or zero.

use super::{HostResult, OrThrow, ask, close, decode, encode, timestamp};
use crate::prelude::*;
use hotplate_protocol::{Errno, Reply, Request, Stat, Target, access, open};

natives! {
    "java/io/UnixFileSystem" {
        "canonicalize0" => canonicalize,
        "getBooleanAttributes0" => boolean_attributes,
        "checkAccess" => check_access,
        "getLastModifiedTime" => last_modified,
        "getLength" => length,
        "setPermission" => set_permission,
        "setReadOnly" => |t: &mut Thread, this: Obj, file: Obj| {
            set_permission(t, this, file, access::WRITE as i32, false, false)
        },
        "createFileExclusively" => create_file,
        "delete0" => delete,
        "list" => list,
        "createDirectory" => create_directory,
        "rename0" => rename,
        "setLastModifiedTime" => set_last_modified,
        "getSpace" => space,
        "getNameMax0" => longest_name,
    }
}

/// Linux's limit, for a file system that cannot be asked.
const LONGEST_NAME: i64 = 255;

fn path_of(t: &mut Thread, file: Obj) -> Result<Vec<u8>> {
    let path = file.object(t, "path");
    t.non_null(path).and_then(|path| encode(t, path))
}

fn stat(t: &mut Thread, file: Obj) -> Result<Option<Stat>> {
    let path = path_of(t, file)?;
    Ok(ask(t, Request::Stat { path, follow_links: true }).and_then(Reply::stat).ok())
}

fn target(t: &mut Thread, file: Obj) -> Result<Target> {
    Ok(Target::Path { path: path_of(t, file)?, follow_links: true })
}

/// Resolves as much of an absolute path as exists, and tidies the rest by its names alone.
fn canonicalize(t: &mut Thread, _this: Obj, name: Obj) -> Result<Obj> {
    let path = encode(t, name)?;
    let mut existing = path.len();
    let mut resolved = Vec::new();
    while existing > 0 && resolved.is_empty() {
        match ask(t, Request::RealPath { path: path[..existing].into() }).and_then(Reply::bytes) {
            Err(Errno::ENOENT | Errno::ENOTDIR | Errno::EACCES) => {
                existing = path[..existing].iter().rposition(|&byte| byte == b'/').unwrap_or(0);
            }
            real => resolved = real.or_io_exception(t)?,
        }
    }
    let mut names = Vec::new();
    for name in resolved.split(|&byte| byte == b'/').chain(path[existing..].split(|&byte| byte == b'/')) {
        match name {
            b"" | b"." => {}
            b".." => _ = names.pop(),
            name => names.push(name),
        }
    }
    decode(t, &[b"/", &names.join(&b'/')[..]].concat())
}

fn boolean_attributes(t: &mut Thread, _this: Obj, file: Obj) -> Result<i32> {
    const EXISTS: i32 = 1;
    const REGULAR: i32 = 2;
    const DIRECTORY: i32 = 4;
    Ok(match stat(t, file)? {
        Some(stat) if stat.is_regular() => EXISTS | REGULAR,
        Some(stat) if stat.is_directory() => EXISTS | DIRECTORY,
        Some(_) => EXISTS,
        None => 0,
    })
}

/// Java's bits for access are Linux's, here and in `set_permission`.
fn check_access(t: &mut Thread, _this: Obj, file: Obj, bits: i32) -> Result<bool> {
    let path = path_of(t, file)?;
    Ok(ask(t, Request::Access { path, mode: bits as u32 }).is_ok())
}

fn set_permission(t: &mut Thread, _this: Obj, file: Obj, bits: i32, enable: bool, owner_only: bool) -> Result<bool> {
    let Some(Stat { mode, .. }) = stat(t, file)? else { return Ok(false) };
    let bits = bits as u32 * if owner_only { 0o100 } else { 0o111 };
    let file = target(t, file)?;
    Ok(ask(t, Request::SetMode { file, mode: if enable { mode | bits } else { mode & !bits } }).is_ok())
}

fn last_modified(t: &mut Thread, _this: Obj, file: Obj) -> Result<i64> {
    Ok(stat(t, file)?.map_or(0, |stat| stat.modified.seconds * 1000 + i64::from(stat.modified.nanoseconds / 1_000_000)))
}

fn set_last_modified(t: &mut Thread, _this: Obj, file: Obj, milliseconds: i64) -> Result<bool> {
    let file = target(t, file)?;
    Ok(ask(t, Request::SetTimes { file, accessed: None, modified: timestamp(milliseconds, 1000) }).is_ok())
}

fn length(t: &mut Thread, _this: Obj, file: Obj) -> Result<i64> {
    Ok(stat(t, file)?.map_or(0, |stat| stat.size as i64))
}

fn create_file(t: &mut Thread, _this: Obj, name: Obj) -> Result<bool> {
    let path = encode(t, name)?;
    match super::open(t, path, open::READ_WRITE | open::CREATE | open::EXCLUSIVE, 0o666) {
        Err(Errno::EEXIST) => Ok(false),
        opened => opened.and_then(|fd| close(t, fd)).map(|()| true).or_io_exception(t),
    }
}

fn create_directory(t: &mut Thread, _this: Obj, file: Obj) -> Result<bool> {
    let path = path_of(t, file)?;
    Ok(ask(t, Request::MakeDirectory { path, mode: 0o777 }).is_ok())
}

fn delete(t: &mut Thread, _this: Obj, file: Obj) -> Result<bool> {
    let path = path_of(t, file)?;
    Ok(match ask(t, Request::Unlink { path: path.clone() }) {
        Err(Errno::EISDIR) => ask(t, Request::RemoveDirectory { path }).is_ok(),
        unlinked => unlinked.is_ok(),
    })
}

fn rename(t: &mut Thread, _this: Obj, from: Obj, to: Obj) -> Result<bool> {
    let (from, to) = (path_of(t, from)?, path_of(t, to)?);
    Ok(ask(t, Request::Rename { from, to }).is_ok())
}

fn list(t: &mut Thread, _this: Obj, file: Obj) -> Result<Option<Obj>> {
    let path = path_of(t, file)?;
    let Ok(names) = names_in(t, path) else { return Ok(None) };
    let string = t.boot_class("java/lang/String")?;
    t.new_object_array(string, names, |t, name| decode(t, &name)).map(Some)
}

fn names_in(t: &mut Thread, path: Vec<u8>) -> HostResult<Vec<Vec<u8>>> {
    let fd = super::open(t, path, open::READ_ONLY | open::DIRECTORY, 0)?;
    let names = ask(t, Request::List { fd });
    close(t, fd).and(names)?.names()
}

fn space(t: &mut Thread, _this: Obj, file: Obj, kind: i32) -> Result<i64> {
    const TOTAL: i32 = 0;
    const USABLE: i32 = 2;
    let path = path_of(t, file)?;
    let Ok(space) = ask(t, Request::Space { path }).and_then(Reply::space) else { return Ok(0) };
    let blocks = match kind {
        TOTAL => space.total,
        USABLE => space.available,
        _ => space.free,
    };
    Ok(blocks.saturating_mul(space.block_size).try_into().unwrap_or(i64::MAX))
}

fn longest_name(t: &mut Thread, _this: Obj, directory: Option<Obj>) -> Result<i64> {
    let Some(directory) = directory else { return Ok(LONGEST_NAME) };
    let path = encode(t, directory)?;
    Ok(ask(t, Request::Space { path }).and_then(Reply::space).map_or(LONGEST_NAME, |space| space.longest_name as i64))
}
