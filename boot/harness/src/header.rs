//! The comments that say how to run a test and what must happen: `// key: value` at the start of a line.
//!
//! Any other comment is prose. A key that is nearly right is an error, since ignoring it would drop a check.

use crate::log::Expectation;
use anyhow::{Context, Result, bail, ensure};
use hotplate_protocol::{ExecutionMode, STATUS_FAILURE, STATUS_TIMEOUT};

const KEYS: [&str; 12] = [
    "options",
    "arguments",
    "status",
    "log",
    "no log",
    "plain log lines",
    "output",
    "directory",
    "source path",
    "javac",
    "role",
    "unlike java",
];

/// The one mode in which a log expectation holds, or `None` for all.
type Condition = Option<ExecutionMode>;

const CONDITIONS: [(&str, Condition); 4] = [
    ("when mixed", Some(ExecutionMode::Mixed)),
    ("when interpreted", Some(ExecutionMode::Interpreted)),
    ("when compiled", Some(ExecutionMode::Compiled)),
    ("in every mode", None),
];

#[derive(Default)]
pub struct Header {
    pub options: Vec<String>,
    pub arguments: Vec<String>,
    pub status: i32,
    /// Folders, relative to the test's, in which the compiler looks for more sources.
    pub source_path: Vec<String>,
    pub javac_options: Vec<String>,
    /// The `.expected` file must exist, must not be empty, and covers standard error.
    pub is_strict: bool,
    pub needs_empty_directory: bool,
    /// The file is there for other tests.
    pub is_helper: bool,
    /// It tests what Hotplate does differently, so `java` is not asked.
    pub is_unlike_java: bool,
    logs: Vec<(Condition, Expectation)>,
    /// The condition of a log line that names none.
    plain_condition: Condition,
}

impl Header {
    /// Reads the lines that begin with `marker`. In them, `$NAME` stands for `name`.
    pub fn read(&mut self, text: &str, marker: &str, name: &str) -> Result<()> {
        for (line, number) in text.lines().zip(1..) {
            if let Some((key, value)) = line.strip_prefix(marker).and_then(|comment| comment.split_once(':')) {
                let added = self.add(key.trim(), &value.trim_start().replace("$NAME", name));
                added.with_context(|| format!("line {number}, `{line}`"))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, key: &str, value: &str) -> Result<()> {
        let words = || shlex::split(value).context("a quote is not closed");
        let is = |only: &str| {
            ensure!(value.trim_end() == only, "the only value is `{only}`");
            Ok(true)
        };
        match key {
            "options" => self.options.extend(words()?),
            "arguments" => self.arguments.extend(words()?),
            "source path" => self.source_path.extend(words()?),
            "javac" => self.javac_options.extend(words()?),
            "status" => {
                self.status = value.trim_end().parse::<u8>().ok().context("a status is from 0 to 255")?.into();
                let is_reserved = [STATUS_TIMEOUT, STATUS_FAILURE].contains(&self.status);
                ensure!(!is_reserved, "a time-out or a crash gives this status, and never passes");
            }
            "output" if value.trim_end() == "strict" => self.is_strict = true,
            // Other text after this key is a common way to describe a program.
            "output" => {}
            "directory" => self.needs_empty_directory = is("empty")?,
            "unlike java" => self.is_unlike_java = true,
            "role" => self.is_helper = is("helper")?,
            "plain log lines" => self.plain_condition = self.condition(value.trim_end())?,
            _ => match key.split_whitespace().collect::<Vec<_>>()[..] {
                ["no", "log", ref condition @ ..] => self.add_log(condition, Expectation::at_most(0, value))?,
                ["log", "at", "most", limit, ref condition @ ..] => {
                    let limit = limit.parse().ok().with_context(|| format!("`{limit}` is not a count"))?;
                    self.add_log(condition, Expectation::at_most(limit, value))?;
                }
                ["log", ref condition @ ..] if condition.is_empty() || value.starts_with('[') => {
                    self.add_log(condition, Expectation::some(value))?;
                }
                _ => {
                    let is_near = |known: &&str| strsim::damerau_levenshtein(&key.to_lowercase(), known) <= 1;
                    // A sentence may begin with the same word; it seldom goes on as a value does.
                    let is_value = value.starts_with(['-', '[']) || value.trim_end().parse::<u8>().is_ok();
                    let is_meant = |_: &&str| is_value || !key.starts_with(char::is_uppercase) && key.len() > 4;
                    if let Some(known) = KEYS.into_iter().find(is_near).filter(is_meant) {
                        bail!("`{key}` is no key; did you mean `{known}`?");
                    }
                }
            },
        }
        Ok(())
    }

    fn add_log(&mut self, condition: &[&str], expectation: Expectation) -> Result<()> {
        expectation.validate()?;
        self.logs.push((self.condition(&condition.join(" "))?, expectation));
        Ok(())
    }

    fn condition(&self, text: &str) -> Result<Condition> {
        match CONDITIONS.iter().find(|(name, _)| *name == text) {
            Some((_, condition)) => Ok(*condition),
            None if text.is_empty() => Ok(self.plain_condition),
            None => bail!("`{text}` is none of: {}", CONDITIONS.map(|(name, _)| name).join(", ")),
        }
    }

    pub fn expectations(&self, mode: Option<ExecutionMode>) -> Vec<Expectation> {
        self.logs.iter().filter(|(only, _)| only.is_none() || *only == mode).map(|log| log.1.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Header> {
        let mut header = Header::default();
        header.read(text, "//", "Name").map(|()| header)
    }

    #[test]
    fn keys_are_found_among_prose() {
        let text = "/* Licence */\r\n// Status: done\r\n// see: https://x\r\n// log in first: then go\r\n\
                    import a.B;\r\n//options: -ea '-Da=b c'\r\n// status: 3 \r\n    // status: 4\r\n";
        let header = read(text).unwrap();
        assert_eq!((header.options, header.status), (vec!["-ea".to_owned(), "-Da=b c".to_owned()], 3));
    }

    #[test]
    fn log_lines_hold_in_their_modes() {
        let text = "// log: [gc] a\n// plain log lines: when mixed\n// no log: [jit] b\n\
                    // log at most 2 when compiled: [jit] $NAME.main\n";
        let header = read(text).unwrap();
        let always = Expectation::some("[gc] a");
        assert_eq!(header.expectations(Some(ExecutionMode::Interpreted)), std::slice::from_ref(&always));
        assert_eq!(
            header.expectations(Some(ExecutionMode::Mixed)),
            [always.clone(), Expectation::at_most(0, "[jit] b")]
        );
        assert_eq!(
            header.expectations(Some(ExecutionMode::Compiled)),
            [always, Expectation::at_most(2, "[jit] Name.main")]
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (line, cause) in [
            ("// option: -Xint", "did you mean `options`"),
            ("// lgo: [gc]", "did you mean `log`"),
            ("// Status: 1", "did you mean `status`"),
            ("// status: 256", "from 0 to 255"),
            ("// status: 125", "never passes"),
            ("// log: young", "begins with its tag"),
            ("// no log: [gcc] young", "begins with its tag"),
            ("// log when hot: [jit]", "is none of: when mixed"),
            ("// log at most few: [jit]", "not a count"),
            ("// arguments: 'a", "not closed"),
        ] {
            let message = format!("{:#}", read(&format!("\n{line}")).err().unwrap());
            assert!(message.starts_with("line 2") && message.contains(cause), "{message}");
        }
    }
}
