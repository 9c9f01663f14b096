//! The lab's own options, which choose what is measured.

use crate::options::choose;
use anyhow::{Context, Result};
use hotplate_machine::MAX_CPUS;
use hotplate_protocol::SafepointPoll;
use serde::Serialize;
use std::{num::NonZeroUsize, path::PathBuf};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Machine {
    Metal,
    Hosted,
}

impl Machine {
    const ALL: [Self; 2] = [Self::Metal, Self::Hosted];

    pub fn name(self) -> &'static str {
        match self {
            Self::Metal => "metal",
            Self::Hosted => "hosted",
        }
    }
}

/// What is run and timed.
#[derive(Clone, Copy, PartialEq)]
pub struct Workload {
    pub name: &'static str,
    /// Of its time.
    pub unit: &'static str,
}

impl Workload {
    /// Those of `Workloads.java`.
    pub const BUILT_IN: [Self; 5] = [
        Self { name: "loop", unit: "ns per iteration" },
        Self { name: "recursion", unit: "ns per call" },
        Self { name: "threads", unit: "ns per iteration" },
        Self { name: "copy", unit: "ns per KB" },
        Self { name: "allocation", unit: "ns per object" },
    ];
    pub const PROGRAM: Self = Self { name: "program", unit: "ms per run" };
}

pub struct Settings {
    pub machines: Vec<Machine>,
    pub mechanisms: Vec<SafepointPoll>,
    pub cpus: Vec<u32>,
    /// Empty unless the option is given.
    pub workloads: Vec<Workload>,
    pub repeats: usize,
    /// The reports are this with `.json` and `.html` added.
    pub output: PathBuf,
}

pub fn host_cpus() -> u32 {
    std::thread::available_parallelism().map_or(1, |count| count.get() as u32)
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            machines: Machine::ALL.into(),
            mechanisms: SafepointPoll::ALL.into(),
            // With more CPUs than the host has, a stop would time the host's scheduler.
            cpus: [1, 2, 4].into_iter().filter(|&cpus| cpus <= host_cpus()).collect(),
            workloads: Vec::new(),
            repeats: 3,
            output: "hotplate-lab".into(),
        }
    }
}

impl Settings {
    pub const OPTIONS: [&str; 6] = ["--machines", "--mechanisms", "--cpus", "--workloads", "--repeats", "--output"];

    /// `option` is one of [`Self::OPTIONS`].
    pub fn read(&mut self, option: &str, value: std::ffi::OsString) -> Result<()> {
        let text = value.to_string_lossy();
        match option {
            "--machines" => self.machines = list(option, &text, &Machine::ALL.map(|one| (one.name(), one)))?,
            "--mechanisms" => self.mechanisms = list(option, &text, &SafepointPoll::ALL.map(|one| (one.name(), one)))?,
            "--workloads" => self.workloads = list(option, &text, &Workload::BUILT_IN.map(|one| (one.name, one)))?,
            "--cpus" => {
                let names: Vec<_> = (1..=MAX_CPUS).map(|count| count.to_string()).collect();
                self.cpus = list(option, &text, &names.iter().map(String::as_str).zip(1..).collect::<Vec<_>>())?;
            }
            "--repeats" => {
                self.repeats = text.parse().map(NonZeroUsize::get).ok().context("--repeats needs a positive number")?;
            }
            _ => self.output = value.into(),
        }
        Ok(())
    }
}

/// Each of the named choices once, in the order of `choices`.
fn list<T: Copy + PartialEq>(option: &str, names: &str, choices: &[(&str, T)]) -> Result<Vec<T>> {
    let named = names.split(',').map(|name| choose(option, name.trim(), choices)).collect::<Result<Vec<_>>>()?;
    Ok(choices.iter().map(|&(_, choice)| choice).filter(|choice| named.contains(choice)).collect())
}
