//! What `java` learns from its host: the user, the system, the environment and the time zone.

use crate::locale::Locale;
use anyhow::Result;
use hotplate_files::View;
use nix::unistd::{User, getuid};
use std::{
    env, fs,
    io::{self, IsTerminal},
    os::unix::ffi::OsStringExt,
};

/// What `java` reports for a user who has no entry in the system's database.
const UNKNOWN: &str = "?";

pub fn platform_properties(locale: &Locale, view: &View) -> Result<Vec<(String, String)>> {
    let user = User::from_uid(getuid()).ok().flatten();
    let home = user.as_ref().map_or(UNKNOWN.into(), |user| user.dir.to_string_lossy());
    let system = nix::sys::utsname::uname()?;
    let encoding = locale.encoding.as_str();
    let values = [
        ("user.name", user.as_ref().map_or(UNKNOWN, |user| &user.name)),
        ("user.home", &home),
        ("user.dir", &view.working_directory().to_string_lossy()),
        ("java.io.tmpdir", &view.temporary_folder().to_string_lossy()),
        ("os.name", "Linux"),
        ("os.version", &system.release().to_string_lossy()),
        ("os.arch", "amd64"),
        ("file.separator", "/"),
        ("path.separator", ":"),
        ("line.separator", "\n"),
        ("sun.arch.data.model", "64"),
        ("sun.cpu.endian", "little"),
        ("sun.io.unicode.encoding", "UnicodeLittle"),
        ("sun.jnu.encoding", encoding),
        ("file.encoding", encoding),
    ];
    let output = io::stdout().is_terminal().then_some(("sun.stdout.encoding", encoding));
    let error = io::stderr().is_terminal().then_some(("sun.stderr.encoding", encoding));
    let values = values.into_iter().chain(output).chain(error);
    Ok(values.map(|(name, value)| (name.to_owned(), value.to_owned())).chain(locale.properties()).collect())
}

pub fn environment() -> Vec<(Vec<u8>, Vec<u8>)> {
    env::vars_os().map(|(name, value)| (name.into_vec(), value.into_vec())).collect()
}

pub fn time_zone() -> Option<String> {
    let zone = env::var("TZ").ok().filter(|zone| !zone.is_empty()).or_else(system_time_zone)?;
    let zone = zone.strip_prefix(':').unwrap_or(&zone);
    Some(zone.strip_prefix("posix/").unwrap_or(zone).to_owned())
}

fn system_time_zone() -> Option<String> {
    let linked = || Some(fs::read_link("/etc/localtime").ok()?.to_str()?.split_once("zoneinfo/")?.1.to_owned());
    linked().or_else(|| Some(fs::read_to_string("/etc/timezone").ok()?.lines().next()?.to_owned()))
}

/// A signal that the caller ignores, as `nohup` does, stays ignored.
pub fn not_ignored(signals: [i32; 4]) -> impl Iterator<Item = i32> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    signals.into_iter().filter(move |signal| mask.unwrap_or(0) >> (signal - 1) & 1 == 0)
}
