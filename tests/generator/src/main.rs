//! The generator's command.

use anyhow::{Context, Result, bail};
use hotplate_generator::{BATCH, Comparison, class_name, generate};
use std::{env, fs, process::ExitCode};

const USAGE: &str = "usage: hotplate-generator check FIRST COUNT [hotplate's options]
       hotplate-generator reduce SEED [hotplate's options]
       hotplate-generator print SEED

HOTPLATE=path tests another binary than the one beside this.";

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let number = |index: usize| arguments.get(index).and_then(|text| text.parse::<u64>().ok()).context(USAGE);
    let hotplate = env::var_os("HOTPLATE").map_or(env::current_exe()?.with_file_name("hotplate"), Into::into);
    let hotplate = hotplate.canonicalize().with_context(|| format!("cannot find {}", hotplate.display()))?;
    let with_options_from = |index: usize| Comparison { hotplate, options: arguments[index..].into() };
    let seed = number(1)?;
    match arguments[0].as_str() {
        "print" => print!("{}", generate(seed)),
        "check" => {
            let (end, comparison) = (seed.saturating_add(number(2)?), with_options_from(3));
            for start in (seed..end).step_by(BATCH as usize) {
                let seeds = start..end.min(start + BATCH);
                let differences = comparison.check(seeds.clone())?;
                differences.iter().for_each(|it| println!("seed {} with {}: {}", it.seed, it.mode, it.detail));
                if !differences.is_empty() {
                    return Ok(ExitCode::FAILURE);
                }
                println!("seeds {seed} to {} agree with java", seeds.end - 1);
            }
        }
        "reduce" => {
            let comparison = with_options_from(2);
            let difference = comparison.check(seed..seed + 1)?.pop().context("this seed agrees with java")?;
            let path = format!("{}.java", class_name(seed));
            fs::write(&path, comparison.reduce(&difference).context("this seed differs only now and then")?)?;
            println!("{path} differs with {}", difference.mode);
        }
        _ => bail!(USAGE),
    }
    Ok(ExitCode::SUCCESS)
}
