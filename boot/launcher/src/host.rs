//! What `java` learns from its host: the user, the system, the environment and the time zone.

use crate::locale::Locale;
use anyhow::Result;
use hotplate_files::View;
use nix::unistd::{User, getuid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use std::{
    env, fs,
    io::{self, IsTerminal},
    os::unix::ffi::OsStringExt,
};

/// What `java` reports for a user who has no entry in the system's database.
const UNKNOWN: &str = "?";

/// What the properties say of where a program runs.
pub struct Place<'a> {
    pub user: &'a str,
    pub home: &'a str,
    pub working_directory: &'a str,
    pub temporary_folder: &'a str,
    pub system_version: &'a str,
    pub locale: &'a Locale,
}

impl Place<'_> {
    pub fn properties(&self) -> Vec<(String, String)> {
        let values = [
            ("user.name", self.user),
            ("user.home", self.home),
            ("user.dir", self.working_directory),
            ("java.io.tmpdir", self.temporary_folder),
            ("os.name", "Linux"),
            ("os.version", self.system_version),
            ("os.arch", "amd64"),
            ("file.separator", "/"),
            ("path.separator", ":"),
            ("line.separator", "\n"),
            ("sun.arch.data.model", "64"),
            ("sun.cpu.endian", "little"),
            ("sun.io.unicode.encoding", "UnicodeLittle"),
            ("sun.jnu.encoding", &self.locale.encoding),
            ("file.encoding", &self.locale.encoding),
        ];
        values.map(|(name, value)| (name.into(), value.into())).into_iter().chain(self.locale.properties()).collect()
    }
}

pub fn platform_properties(locale: &Locale, view: &View) -> Result<Vec<(String, String)>> {
    let user = User::from_uid(getuid()).ok().flatten();
    let mut properties = Place {
        user: user.as_ref().map_or(UNKNOWN, |user| &user.name),
        home: &user.as_ref().map_or(UNKNOWN.into(), |user| user.dir.to_string_lossy()),
        working_directory: &view.working_directory().to_string_lossy(),
        temporary_folder: &view.temporary_folder().to_string_lossy(),
        system_version: &nix::sys::utsname::uname()?.release().to_string_lossy(),
        locale,
    }
    .properties();
    let streams =
        [("sun.stdout.encoding", io::stdout().is_terminal()), ("sun.stderr.encoding", io::stderr().is_terminal())];
    let terminals = streams.into_iter().filter(|&(_, is_terminal)| is_terminal);
    properties.extend(terminals.map(|(name, _)| (name.into(), locale.encoding.clone())));
    Ok(properties)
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
pub fn forwarded_signals() -> impl Iterator<Item = i32> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(move |signal| mask.unwrap_or(0) >> (signal - 1) & 1 == 0)
}
