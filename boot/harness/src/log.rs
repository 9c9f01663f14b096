//! The lines that `-Xlog` writes: `[0.123s][tag] text`.

use anyhow::{Result, ensure};
use hotplate_protocol::LogTag;
use std::ops::RangeInclusive;

/// The lines, without their times.
pub struct Log(Vec<String>);

fn without_time(line: &str) -> Option<&str> {
    let (time, rest) = line.strip_prefix('[')?.split_once("s]")?;
    (time.trim().parse::<f64>().is_ok() && rest.starts_with('[')).then_some(rest)
}

/// Whether `line` begins with `pattern`, in which `*` stands for any text.
fn matches(line: &str, pattern: &str) -> bool {
    let mut parts = pattern.split('*');
    let rest = parts.next().and_then(|first| line.strip_prefix(first));
    rest.is_some_and(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)).is_some())
}

impl Log {
    /// Splits a stream into the log and the rest.
    pub fn separate(errors: &str) -> (Self, String) {
        let (mut lines, mut rest) = (vec![], String::new());
        for line in errors.split_inclusive('\n') {
            // A log line may interrupt a line of the program's.
            let logged = line.match_indices('[').find_map(|(start, _)| Some((start, without_time(&line[start..])?)));
            lines.extend(logged.map(|(_, text)| text.trim_end().to_owned()));
            rest += &line[..logged.map_or(line.len(), |(start, _)| start)];
        }
        (Self(lines), rest)
    }

    pub fn matching<'a>(&'a self, pattern: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(String::as_str).filter(move |line| matches(line, pattern))
    }
}

/// How many lines must match a pattern, which begins with its `[tag]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pattern: String,
    count: RangeInclusive<usize>,
}

impl Expectation {
    pub fn some(pattern: &str) -> Self {
        Self { pattern: pattern.into(), count: 1..=usize::MAX }
    }

    pub fn at_most(limit: usize, pattern: &str) -> Self {
        Self { pattern: pattern.into(), count: 0..=limit }
    }

    fn tag(&self) -> &str {
        self.pattern.trim_start_matches('[').split(']').next().unwrap_or_default()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let tags = LogTag::ALL.map(|tag| format!("[{}]", tag.name()));
        let has_tag = tags.iter().any(|tag| self.pattern.starts_with(tag));
        ensure!(has_tag, "a log line begins with its tag: {}", tags.join(", "));
        Ok(())
    }

    /// The option that turns on the logs that `expectations` look at.
    pub fn option(expectations: &[Self]) -> Option<String> {
        let tags: std::collections::BTreeSet<_> = expectations.iter().map(Self::tag).collect();
        (!tags.is_empty()).then(|| format!("-Xlog:{}", Vec::from_iter(tags).join(",")))
    }

    pub fn check_all(expectations: &[Self], log: &Log) -> Result<()> {
        let unmet = expectations.iter().filter_map(|Self { pattern, count }| {
            let found = log.matching(pattern).count();
            (!count.contains(&found)).then(|| match found {
                0 => format!("no log line matches `{pattern}`"),
                _ => format!("{found} log lines match `{pattern}`, and at most {} may", count.end()),
            })
        });
        let unmet: Vec<_> = unmet.collect();
        ensure!(unmet.is_empty(), "{}", unmet.join("; "));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_from_the_start_of_a_line() {
        let (log, rest) = Log::separate("a[0.001s][gc] young 5 MB\nb\n[12.345s][gc] full\n[no][gc] young\n");
        assert_eq!(rest, "ab\n[no][gc] young\n");
        let counts = ["[gc]", "[gc] young * MB", "[gc] * 6", "young"].map(|pattern| log.matching(pattern).count());
        assert_eq!(counts, [2, 1, 0, 0]);
    }
}
