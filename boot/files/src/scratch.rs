//! A private, temporary folder that goes away however this process ends, even by `SIGKILL`.
//!
//! A shell in a process group of its own waits for the end of a pipe that only this process can write to.

use std::{
    fs::Permissions,
    io,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

/// A program may have left folders that cannot be written.
const SWEEP: &str = r#"read -r _; rm -rf "$0" || { find "$0" -type d -exec chmod u+rwx {} \; ; rm -rf "$0"; }"#;

pub struct Scratch {
    path: PathBuf,
    sweeper: Child,
}

impl Scratch {
    /// Among the host's temporary files.
    pub fn new() -> io::Result<Self> {
        Self::new_in(&std::env::temp_dir())
    }

    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let owner_only = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("hotplate-").permissions(owner_only).tempdir_in(parent)?;
        let mut sweeper = Command::new("/bin/sh");
        sweeper.args(["-c", SWEEP]).arg(folder.path()).env_clear().current_dir("/").process_group(0);
        let sweeper = sweeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { path: folder.keep(), sweeper })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // This closes the pipe. It fails only if the shell has ended already.
        let _ = self.sweeper.wait();
    }
}
