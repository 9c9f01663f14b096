//! Times hotplate beside its peer and prints the ratios. See `docs/benchmarks.md`.

mod cases;
mod code_memory;
mod contenders;
mod figures;
mod growth;
mod kit;

use std::{env, process::ExitCode};

use anyhow::{Context, Result, bail, ensure};
use cases::{Case, Reading, Table};
use contenders::{Contenders, Side, Venue};
use figures::{Times, print_header, print_row};

const USAGE: &str = "usage: bench/run [--quick] [--qemu | --hosted] [--kvm] [WORD...]

Runs the rows and tables whose names contain a WORD, or else all. HOTPLATE=path times another binary.";
const SIDES: [Side; 2] = [Side::Peer, Side::Hotplate];
const LEAST_MEMORY: &str = "Least memory";
const MEGABYTES: [u32; 9] = [24, 32, 48, 64, 96, 128, 192, 256, 384];

#[derive(Default)]
struct Options {
    quick: bool,
    kvm: bool,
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

    fn patience(&self, venue: Venue) -> u32 {
        let full = if venue == Venue::Qemu { 3000 } else { 750 };
        if self.quick { full / 3 } else { full }
    }
}

struct Session {
    options: Options,
    contenders: Contenders,
    rows: usize,
    failed: bool,
}

impl Session {
    /// Runs the two sides, one straight after the other. A program may report several times.
    fn time_once(&self, venue: Venue, case: &Case) -> Result<Vec<[f64; 2]>> {
        let [peer, ours] = SIDES.map(|side| self.contenders.run(side, venue, case, None));
        let runs = [peer?, ours?];
        if case.reading == Reading::WholeRun {
            let [peer, ours] = runs.each_ref().map(|run| &run.output);
            ensure!(peer == ours, "the peer printed\n{peer}\nand hotplate\n{ours}");
            return Ok(vec![runs.map(|run| run.elapsed.as_nanos() as f64)]);
        }
        let [peer, ours] = runs.map(|run| {
            let reported = run.output.lines().last().and_then(|line| line.strip_prefix("nanoseconds: "));
            let times =
                reported.and_then(|times| times.split(' ').map(|time| time.parse().ok()).collect::<Option<Vec<f64>>>());
            times.with_context(|| format!("no time in\n{}", run.output))
        });
        // The best of one side meets the worst of the other, so that the spread is not understated.
        Ok(peer?.into_iter().zip(ours?.into_iter().rev()).map(Into::into).collect())
    }

    fn time(&mut self, venue: Venue, case: &Case) -> Result<Times> {
        self.contenders.prepare(case.kit)?;
        let repeats = if self.options.quick { 1 } else { case.repeats };
        (0..repeats).map(|_| self.time_once(venue, case)).collect::<Result<Vec<_>>>().map(|times| Times(times.concat()))
    }

    fn print_table(&mut self, venue: Venue, mut table: Table) {
        table.cases.retain(|case| self.options.selects(table.title) || self.options.selects(&case.label));
        if table.cases.is_empty() {
            return;
        }
        print_header(&format!("{}, {}", table.title, if venue == Venue::Qemu { "in QEMU" } else { "hosted" }));
        let mut ratios = Vec::new();
        for case in &table.cases {
            let times = self.time(venue, case).inspect_err(|error| eprintln!("{}: {error:#}", case.label)).ok();
            print_row(&case.label, times.as_ref().map_or(["-"; 4].map(String::from), Times::cells));
            (self.rows, self.failed) = (self.rows + 1, self.failed || times.is_none());
            ratios.push(times.as_ref().map(Times::ratio));
        }
        if table.has_mean {
            let mean = figures::geometric_mean(&ratios).map_or("-".into(), figures::number);
            print_row("Geometric mean", ["", "", &mean, ""]);
        }
    }

    /// Goes down from the largest size, since a machine that is far too small may hang.
    fn print_least_memory(&mut self, hello: &Case) -> Result<()> {
        let [peer, ours] = SIDES.map(|side| {
            let runs = |size: &u32| self.contenders.run(side, Venue::Qemu, hello, Some(&format!("{size}M"))).is_ok();
            MEGABYTES.into_iter().rev().take_while(runs).last().context("Hello fails with all sizes of memory")
        });
        let (peer, ours) = (peer?, ours?);
        print_header("Memory, in QEMU");
        let ratio = figures::number(f64::from(peer) / f64::from(ours));
        print_row(LEAST_MEMORY, [format!("{peer} MB"), format!("{ours} MB"), ratio, String::new()]);
        self.rows += 1;
        Ok(())
    }

    fn print_all(&mut self, venue: Venue) -> Result<()> {
        let tables = cases::tables(self.options.patience(venue), venue == Venue::Qemu)?;
        let hello = &tables[0].cases[0];
        // This fills the caches of both sides.
        self.contenders.prepare(hello.kit)?;
        self.time_once(venue, hello)?;
        if venue == Venue::Qemu && self.options.selects(LEAST_MEMORY) {
            self.print_least_memory(hello)?;
        }
        tables.into_iter().for_each(|table| self.print_table(venue, table));
        if venue == Venue::Qemu && self.options.selects(growth::TITLE) {
            self.print_growth()?;
        }
        Ok(())
    }

    fn print_growth(&mut self) -> Result<()> {
        figures::print_titles(growth::TITLE, ["Size", "Unit", "At 10x", "Growth"]);
        for growth::Job { label, usual_size, time } in growth::JOBS {
            let [usual, large] = [usual_size, 10 * usual_size].map(|size| time(&self.contenders, size));
            let [usual, large] = [usual?, large?].map(|time| time.as_nanos() as f64);
            let growth = figures::number(large / usual);
            print_row(label, [usual_size.to_string(), figures::duration(usual), figures::duration(large), growth]);
            self.rows += 1;
        }
        Ok(())
    }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse()?;
    let venues = options.venue.map_or(vec![Venue::Qemu, Venue::Host], |venue| vec![venue]);
    let contenders = Contenders::new(venues.contains(&Venue::Qemu), options.kvm)?;
    println!("A ratio is the peer's time over hotplate's: higher is better.");
    println!("QEMU runs with {}.", if options.kvm { "KVM" } else { "software emulation (TCG)" });
    let mut session = Session { options, contenders, rows: 0, failed: false };
    venues.into_iter().try_for_each(|venue| session.print_all(venue))?;
    ensure!(session.rows > 0, "no row or table has such a name");
    Ok(if session.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
