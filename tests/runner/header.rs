//! The `// key: value` lines at the top of a test program.

use anyhow::{Context, Result, bail, ensure};

use crate::log::Expectation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Mixed,
    Interpreted,
    Compiled,
}

#[derive(Default)]
pub struct Header {
    pub options: Vec<String>,
    pub arguments: Vec<String>,
    pub status: i32,
    pub launch_source: bool,
    /// Each holds in one mode, or in all.
    logs: Vec<(Option<Mode>, Expectation)>,
}

impl Header {
    pub fn parse(source: &str) -> Result<Self> {
        let mut header = Self::default();
        for line in source.lines().map_while(|line| line.strip_prefix("// ")) {
            header.add(line).with_context(|| format!("in the header line `{line}`"))?;
        }
        Ok(header)
    }

    fn add(&mut self, line: &str) -> Result<()> {
        let (key, value) = line.split_once(": ").context("expected `key: value`")?;
        ensure!(!key.starts_with("log") || value.starts_with('['), "a log line begins with its [tag]");
        let words = value.split_whitespace().map(String::from);
        match key {
            "options" => self.options.extend(words),
            "arguments" => self.arguments.extend(words),
            "status" => self.status = value.parse()?,
            "launch" if value == "source" => self.launch_source = true,
            "log" => self.logs.push((Some(Mode::Mixed), Expectation::some(value))),
            "log when interpreted" => self.logs.push((Some(Mode::Interpreted), Expectation::some(value))),
            "log in every mode" => self.logs.push((None, Expectation::some(value))),
            _ => match key.strip_prefix("log at most ") {
                Some(limit) => self.logs.push((Some(Mode::Mixed), Expectation::at_most(limit.parse()?, value))),
                None => bail!("unknown key"),
            },
        }
        Ok(())
    }

    pub fn expectations(&self, mode: Mode) -> Vec<Expectation> {
        self.logs.iter().filter(|(only, _)| only.is_none_or(|only| only == mode)).map(|log| log.1.clone()).collect()
    }
}
