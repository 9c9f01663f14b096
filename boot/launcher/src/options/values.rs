//! The values that options take: choices, sizes and flags.

use super::hotspot;
use anyhow::{Context, Result, bail, ensure};
use hotplate_protocol::{FlagSlot, Flags};

pub fn choose<T: Copy>(option: &str, value: &str, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|(name, _)| *name == value).map(|(_, choice)| *choice).with_context(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        format!("{option} does not know '{value}'; it takes {}", names.join(", "))
    })
}

/// A number, which may end in `k`, `m`, `g` or `t`.
pub fn size(text: &str) -> Result<u64> {
    let suffix = text.chars().last().and_then(|last| "kmgt".find(last.to_ascii_lowercase()));
    let (digits, unit) = suffix.map_or((text, 1), |index| (&text[..text.len() - 1], 1024 << (10 * index)));
    let size = digits.parse::<u64>().ok().and_then(|count| count.checked_mul(unit));
    size.with_context(|| format!("'{text}' is not a number or a size such as 512m"))
}

pub fn set_flag(flags: &mut Flags, setting: &str) -> Result<()> {
    let (name, value) = setting.split_once('=').map_or((setting, None), |(name, value)| (name, Some(value)));
    let (sign, name) = name.split_at(name.starts_with(['+', '-']).into());
    match (flags.slot(name), sign, value) {
        (None, ..) => bail!("unrecognized VM option '{name}'; {}", hotspot::advice(name)),
        (Some(FlagSlot::Switch(switch)), "+" | "-", None) => *switch = sign == "+",
        (Some(FlagSlot::Switch(_)), ..) => bail!("{name} is a switch; write -XX:+{name} or -XX:-{name}"),
        (Some(FlagSlot::Number(number, limits)), "", Some(value)) => {
            *number = size(value).with_context(|| format!("-XX:{name}"))?;
            ensure!(limits.contains(number), "-XX:{name} must be from {} to {}", limits.start(), limits.end());
        }
        (Some(FlagSlot::Choice(choice)), sign, value) => {
            let is_known = sign.is_empty() && value.is_some_and(|value| choice.choose(value));
            ensure!(is_known, "-XX:{setting} is wrong; {name} takes one of {}", choice.names().join(", "));
        }
        (Some(FlagSlot::Number(..)), ..) => bail!("{name} takes a number; write -XX:{name}=value"),
    }
    Ok(())
}
