//! Times hotplate beside its peer and prints the ratios. See `docs/benchmarks.md`.

mod contenders;

use std::{env, process::ExitCode};

use anyhow::{Context, Result, bail, ensure};
use contenders::{Contenders, Side, Venue};

const USAGE: &str = "usage: bench/run [--quick] [--qemu | --hosted] [--kvm] [--peer-only] [NAME...]

Runs the benchmarks whose names contain a NAME, or else all. HOTPLATE=path times another binary.";
const HELLO: &str = "Hello";

#[derive(Default)]
struct Options {
    quick: bool,
    kvm: bool,
    peer_only: bool,
    venue: Option<Venue>,
    filters: Vec<String>,
}

impl Options {
    fn parse() -> Result<Self> {
        let mut options = Self::default();
        for argument in env::args().skip(1) {
            match argument.as_str() {
                "--quick" => options.quick = true,
                "--kvm" => options.kvm = true,
                "--peer-only" => options.peer_only = true,
                "--qemu" => options.venue = Some(Venue::Qemu),
                "--hosted" => options.venue = Some(Venue::Host),
                option if option.starts_with('-') => bail!("{USAGE}"),
                name => options.filters.push(name.to_lowercase()),
            }
        }
        Ok(options)
    }

    fn selects(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.to_lowercase().contains(filter))
    }

    /// How many milliseconds a benchmark must go without getting faster to count as warm.
    fn patience(&self, venue: Venue) -> u32 {
        let full = if venue == Venue::Qemu { 3000 } else { 750 };
        if self.quick { full / 3 } else { full }
    }
}

struct Session {
    options: Options,
    contenders: Contenders,
    failed: bool,
}

impl Session {
    /// The median of several runs from start to exit, in milliseconds, after one that fills the caches.
    fn start_up(&self, side: Side, venue: Venue) -> Result<f64> {
        let runs = if self.options.quick { 1 } else { 5 };
        let time = |_| self.contenders.run(side, venue, &[HELLO], "Hello, world!").map(|run| run.elapsed);
        let mut times = (0..=runs).map(time).collect::<Result<Vec<_>>>()?.split_off(1);
        times.sort();
        Ok(times[runs / 2].as_secs_f64() * 1e3)
    }

    /// The warm time of one iteration, in milliseconds.
    fn iteration(&self, name: &str, side: Side, venue: Venue) -> Result<f64> {
        let patience = self.options.patience(venue).to_string();
        let run = self.contenders.run(side, venue, &["Benchmark", name, &patience], "nanoseconds: ")?;
        Ok(run.answer.parse::<f64>().context("the time is not a number")? / 1e6)
    }

    /// Measures both sides, one straight after the other, and prints a row. Returns its ratio.
    fn compare(&mut self, label: &str, measure: impl Fn(&Self, Side) -> Result<f64>) -> Option<f64> {
        let [peer, ours] = [Side::Peer, Side::Hotplate].map(|side| {
            let time = (side == Side::Peer || !self.options.peer_only).then(|| measure(self, side))?;
            self.failed |= time.is_err();
            time.inspect_err(|error| eprintln!("{label}: {error:#}")).ok()
        });
        let ratio = peer.zip(ours).map(|(peer, ours)| peer / ours);
        print_row(label, [peer, ours, ratio].map(cell));
        ratio
    }

    fn print_table(&mut self, venue: Venue, names: &[String]) {
        let title = match venue {
            Venue::Qemu if self.options.kvm => "In QEMU (KVM)",
            Venue::Qemu => "In QEMU (TCG)",
            Venue::Host => "Hosted",
        };
        println!();
        print_row(title, ["Peer, ms", "Hotplate, ms", "Ratio"]);
        print_row("---", ["---:"; 3]);
        if self.options.selects(HELLO) {
            self.compare("Hello, start to exit", |session, side| session.start_up(side, venue));
        }
        let compare = |name: &String| self.compare(name, |session, side| session.iteration(name, side, venue));
        let ratios: Vec<_> = names.iter().map(compare).collect();
        if !ratios.is_empty() {
            // A mean that left out a failed row would flatter.
            let logarithms = ratios.iter().map(|ratio| ratio.map(f64::ln)).sum::<Option<f64>>();
            let mean = logarithms.map(|sum| (sum / ratios.len() as f64).exp());
            print_row("Warm, geometric mean", ["", "", &cell(mean)]);
        }
    }
}

fn cell(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.*}", if value < 100.0 { 2 } else { 0 }))
}

fn print_row(label: &str, cells: [impl std::fmt::Display; 3]) {
    let [peer, ours, ratio] = cells;
    println!("| {label:<22} | {peer:>12} | {ours:>12} | {ratio:>6} |");
}

fn main() -> Result<ExitCode> {
    let options = Options::parse()?;
    let mut names = contenders::benchmark_names()?;
    names.retain(|name| options.selects(name));
    ensure!(!names.is_empty() || options.selects(HELLO), "no benchmark has such a name");

    let venues = options.venue.map_or(vec![Venue::Qemu, Venue::Host], |venue| vec![venue]);
    let contenders = Contenders::prepare(venues.contains(&Venue::Qemu), options.kvm)?;
    let mut session = Session { options, contenders, failed: false };
    println!("A ratio is the peer's time over hotplate's: higher is better.");
    venues.into_iter().for_each(|venue| session.print_table(venue, &names));
    Ok(if session.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
