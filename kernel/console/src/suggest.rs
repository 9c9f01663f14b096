//! What a mistyped name may have meant.

use alloc::{format, string::String};
use textdistance::{Algorithm, Levenshtein};

/// The candidate that is fewest edits away, if that is few for a word of this length. Case costs nothing.
pub fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let limit = (typed.len() / 4).clamp(2, 4).min(typed.len().saturating_sub(1));
    let lower = typed.to_ascii_lowercase();
    let distance = |name: &str| Levenshtein::default().for_str(&lower, &name.to_ascii_lowercase()).dist();
    let plausible = candidates.into_iter().filter(|name| name.as_ref().len().abs_diff(typed.len()) <= limit);
    let (edits, name) = plausible.map(|name| (distance(name.as_ref()), name)).min_by_key(|(edits, _)| *edits)?;
    (edits <= limit).then_some(name)
}

/// The error for a name that is none of the candidates. `hint` helps if none is close.
pub fn unknown<S: AsRef<str>>(kind: &str, typed: &str, candidates: impl IntoIterator<Item = S>, hint: &str) -> String {
    match nearest(typed, candidates) {
        Some(name) => format!("no {kind} '{typed}'; did you mean '{}'?", name.as_ref()),
        None => format!("no {kind} '{typed}'; {hint}"),
    }
}

#[test]
fn only_a_close_name_is_suggested() {
    let names = ["threads", "stack", "stop", "gc"];
    for (typed, meant) in
        [("thraeds", Some("threads")), ("STOP", Some("stop")), ("x", None), ("éééé", None), ("", None)]
    {
        assert_eq!(nearest(typed, names), meant);
    }
}
