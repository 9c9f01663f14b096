//! A console at the other end of two pipes.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

pub struct Session {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

/// The objects that a command has printed.
#[derive(Debug)]
pub struct Records(Vec<Value>);

impl Session {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().context("no pipe")?).lines();
        Ok(Self { process, output })
    }

    /// The command's lines, or the cause of its error.
    fn exchange(&mut self, command: &str) -> Result<Result<Vec<String>, String>> {
        writeln!(self.process.stdin.as_ref().context("no pipe")?, "{command}")?;
        let mut lines = Vec::new();
        for line in &mut self.output {
            let line = line?;
            ensure!(!line.contains(char::is_control), "`{command}` has printed {line:?}");
            match line.strip_prefix("error: ") {
                Some(cause) => return Ok(Err(cause.into())),
                None if line == "ok" => return Ok(Ok(lines)),
                None => lines.push(line),
            }
        }
        bail!("the console has ended in `{command}`, after {lines:#?}")
    }

    pub fn run(&mut self, command: &str) -> Result<Vec<String>> {
        self.exchange(command)?.or_else(|cause| bail!("`{command}`: {cause}"))
    }

    pub fn run_all(&mut self, commands: &[&str]) -> Result<Vec<String>> {
        Ok(commands.iter().map(|command| self.run(command)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn fails(&mut self, command: &str, cause: &str) -> Result<()> {
        let answer = self.exchange(command)?;
        ensure!(answer.as_ref().is_err_and(|error| error.contains(cause)), "`{command}`: {answer:?}, not `{cause}`");
        Ok(())
    }

    pub fn json(&mut self, command: &str) -> Result<Records> {
        let parse = |line: &String| serde_json::from_str(line).with_context(|| format!("`{command}` printed {line}"));
        self.run(&format!("{command} --json"))?.iter().map(parse).collect::<Result<_>>().map(Records)
    }

    /// The end of the input ends the machine.
    pub fn finish(mut self) -> Result<()> {
        let status = self.process.wait()?;
        ensure!(status.success() && self.output.next().is_none(), "it has ended with {status}, or with more output");
        Ok(())
    }
}

impl Records {
    /// Those that have these fields with these values.
    pub fn all(&self, wanted: &Value) -> Vec<&Value> {
        let fields = wanted.as_object().expect("a pattern is an object");
        self.0.iter().filter(|record| fields.iter().all(|(name, value)| record[name] == *value)).collect()
    }

    pub fn first(&self, wanted: Value) -> Result<Value> {
        let lines = || self.0.iter().map(|record| format!("\n{record}")).collect::<String>();
        self.all(&wanted).first().copied().cloned().with_context(|| format!("no record is like {wanted}:{}", lines()))
    }
}

pub fn number(record: &Value, field: &str) -> Result<u64> {
    let hex = || u64::from_str_radix(record[field].as_str()?.strip_prefix("0x")?, 16).ok();
    record[field].as_u64().or_else(hex).with_context(|| format!("`{field}` is no number in {record}"))
}
