//! Bad input, which the launcher must answer before any machine starts.

use std::{fs, path::Path, process::Command};

/// Returns the status and standard error. Standard output must stay empty.
fn hotplate(folder: &Path, arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hotplate"));
    let output = command.args(arguments).current_dir(folder).env("XDG_CACHE_HOME", folder).output().unwrap();
    assert_eq!(output.stdout, b"");
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn mistakes_that_java_reports_get_its_words_and_status() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Bad.java"), "class Bad { int x = y; }").unwrap();
    fs::write(folder.path().join("Idle.java"), "package p; class First {} class Second {}").unwrap();
    for (arguments, start, end) in [
        (&["Bad.java"][..], "Bad.java:1: error: cannot find symbol", "1 error\nerror: compilation failed\n"),
        (&["Idle.java"], "error: can't find main(String[]) method", "in class: p.First\n"),
        (&["-jar", "no.jar"], "Error: Unable to access jarfile", "no.jar\n"),
        (&["-jar", "Bad.java"], "Error: Invalid or corrupt jarfile", "Bad.java\n"),
    ] {
        let (status, message) = hotplate(folder.path(), arguments);
        assert!(status == 1 && message.starts_with(start) && message.ends_with(end), "{status}: {message}");
    }
}

#[test]
fn the_launcher_s_own_failures_are_one_line() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("release"), "JAVA_VERSION=\"21.0.1\"\n").unwrap();
    for (arguments, cause) in [
        (&["--jdk", ".", "Main"][..], "is 21.0.1, not 17; install openjdk-17-jdk-headless"),
        (&["--jdk", "nowhere", "Main"], "there is no JDK at nowhere; install"),
        (&["--share", "/", "Main"], "the root directory is never shared"),
        (&["--share", "nowhere:ro", "Main"], "cannot share nowhere: No such file"),
        (&["--script", "nowhere"], "cannot read nowhere: No such file"),
        (&["--script", "nowhere", "Main"], "--script takes no program"),
        (&["--dry-run", "--hosted"], "--dry-run prints QEMU's command"),
        (&["-Xmx8g", "Main"], "-Xmx must be from"),
    ] {
        let (status, message) = hotplate(folder.path(), arguments);
        assert!(status == 125 && message.contains(cause) && message.lines().count() == 1, "{status}: {message}");
    }
}
