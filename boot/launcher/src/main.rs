//! `hotplate`: runs a Java program on the kernel in QEMU, or on its Linux twin.
//!
//! Its own time counts towards every run, so a warm start only reads files and starts nothing but the machine.
#![forbid(unsafe_code)]

mod cache;
mod class_path;
mod host;
mod image;
mod iso;
mod jdk;
mod kernels;
mod lab;
mod launch;
mod locale;
mod memory;
mod modules;
mod options;
mod program;
mod recording;
mod source;
mod testing;
mod twin;

use anyhow::Result;
use hotplate_protocol::STATUS_FAILURE;
use options::Command;
use std::{fmt, io::Write};

const USAGE: &str = include_str!("usage.txt");

/// A mistake that `java` reports too. It gets `java`'s words and status.
#[derive(Debug)]
struct JavaError(String);

impl JavaError {
    const STATUS: i32 = 1;
}

impl fmt::Display for JavaError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for JavaError {}

fn main() {
    std::process::exit(run().unwrap_or_else(|error| match error.downcast_ref::<JavaError>() {
        Some(error) => {
            eprintln!("{error}");
            JavaError::STATUS
        }
        None => {
            eprintln!("hotplate: {error:#}");
            STATUS_FAILURE
        }
    }))
}

fn run() -> Result<i32> {
    let text = match options::parse(options::with_environment(std::env::args_os().skip(1)))? {
        Command::Run(options, target) => return launch::run(*options, target),
        Command::Test(options) => return testing::run(&options),
        Command::Lab(options, target) => return lab::run(&options, target).map(|()| 0),
        Command::JavaVersion(options) => {
            eprint!("{}", jdk::Jdk::find(options.jdk.as_deref())?.version_text(options.config.mode));
            return Ok(0);
        }
        Command::Help => USAGE,
        Command::Version => concat!("hotplate ", env!("CARGO_PKG_VERSION"), "\n"),
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(0)
}
