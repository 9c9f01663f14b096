//! The lab's figures, as the JSON file has them.

use super::{
    run::{Measurement, Purpose, Run, Subject},
    settings::{Machine, Workload, host_cpus},
};
use crate::{options::Options, recording::trace::TimeToSafepoint};
use hotplate_protocol::SafepointPoll;
use serde::Serialize;

/// It emits no poll instruction.
const BASELINE: SafepointPoll = SafepointPoll::Interrupt;

#[derive(Serialize)]
pub struct Results {
    pub subject: String,
    /// QEMU's, if the metal was measured.
    pub accelerator: Option<&'static str>,
    pub host_cpu: String,
    pub host_cpus: u32,
    pub repeats: usize,
    pub unarmed_polls: Vec<Row<PollCost>>,
    pub time_to_safepoint: Vec<Row<Stops>>,
}

#[derive(Serialize)]
pub struct Row<T> {
    pub machine: Machine,
    pub cpus: u32,
    pub workload: &'static str,
    pub mechanism: &'static str,
    #[serde(flatten)]
    pub figures: T,
}

/// Over the repeats.
#[derive(Serialize)]
pub struct Spread {
    pub median: f64,
    pub least: f64,
    pub most: f64,
}

#[derive(Serialize)]
pub struct PollCost {
    pub unit: &'static str,
    pub time: Spread,
    /// How far the median lies above that of [`BASELINE`], if that was measured.
    pub cost: Option<f64>,
}

/// Over the stops of all repeats.
#[derive(Serialize)]
pub struct Stops {
    pub stops: usize,
    pub median_us: f64,
    pub p99_us: f64,
    pub max_us: f64,
    pub median_of_each_repeat_us: Spread,
    pub median_phases_us: Phases,
    pub slowest: TimeToSafepoint,
}

#[derive(Serialize)]
pub struct Phases {
    arm: f64,
    fault: f64,
    enter_blob: f64,
    park: f64,
}

impl Phases {
    pub const NAMES: [&str; 4] = ["arm", "fault", "enter blob", "park"];

    pub fn in_order(&self) -> [f64; 4] {
        [self.arm, self.fault, self.enter_blob, self.park]
    }
}

/// At least one value, ascending.
struct Sorted(Vec<f64>);

impl Sorted {
    fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        (!values.is_empty()).then_some(Self(values))
    }

    /// By the nearest rank, so it is always one of the values.
    fn percentile(&self, percent: usize) -> f64 {
        self.0[(self.0.len() * percent).div_ceil(100).saturating_sub(1)]
    }

    fn spread(&self) -> Spread {
        Spread { median: self.percentile(50), least: self.percentile(0), most: self.percentile(100) }
    }
}

impl Stops {
    /// A program that no safepoint has found running has none.
    fn of(repeats: &[&Measurement]) -> Option<Self> {
        let all = || repeats.iter().flat_map(|repeat| &repeat.stops);
        let median = |phase: fn(&TimeToSafepoint) -> f64| Some(Sorted::of(all().map(phase))?.percentile(50));
        let totals = Sorted::of(all().map(|stop| stop.total_us))?;
        let of_each = repeats.iter().filter_map(|repeat| Sorted::of(repeat.stops.iter().map(|stop| stop.total_us)));
        Some(Self {
            stops: totals.0.len(),
            median_us: totals.percentile(50),
            p99_us: totals.percentile(99),
            max_us: totals.percentile(100),
            median_of_each_repeat_us: Sorted::of(of_each.map(|totals| totals.percentile(50)))?.spread(),
            median_phases_us: Phases {
                arm: median(|stop| stop.arm_us)?,
                fault: median(|stop| stop.fault_us)?,
                enter_blob: median(|stop| stop.enter_blob_us)?,
                park: median(|stop| stop.park_us)?,
            },
            slowest: all().max_by(|a, b| a.total_us.total_cmp(&b.total_us))?.clone(),
        })
    }
}

impl Results {
    pub fn summarize(options: &Options, subject: &Subject, measurements: &[Measurement]) -> Self {
        let settings = &options.lab;
        let repeats_of = |run: Run, workload: Workload| -> Vec<_> {
            measurements.iter().filter(|one| one.run == run && one.workload == workload).collect()
        };
        let time_of = |run, workload| Some(Sorted::of(repeats_of(run, workload).iter().map(|one| one.time))?.spread());
        let poll_cost = |run: Run, workload: Workload| {
            let time = time_of(run, workload)?;
            let baseline = time_of(Run { mechanism: BASELINE, ..run }, workload).filter(|_| run.mechanism != BASELINE);
            Some(PollCost { unit: workload.unit, cost: baseline.map(|baseline| time.median - baseline.median), time })
        };
        Self {
            subject: subject.title.clone(),
            accelerator: settings.machines.contains(&Machine::Metal).then(|| options.accel.name_in_effect()),
            host_cpu: host_cpu().unwrap_or_else(|| "an unknown CPU".into()),
            host_cpus: host_cpus(),
            repeats: settings.repeats,
            unarmed_polls: rows(options, subject, Purpose::Unarmed, poll_cost),
            time_to_safepoint: rows(options, subject, Purpose::Stops, |run, workload| {
                Stops::of(&repeats_of(run, workload))
            }),
        }
    }
}

/// The mechanisms vary fastest, since they are what is compared.
fn rows<T>(
    Options { lab, .. }: &Options,
    subject: &Subject,
    purpose: Purpose,
    figures: impl Fn(Run, Workload) -> Option<T>,
) -> Vec<Row<T>> {
    let row = |(&machine, &cpus, &workload, &mechanism): (_, _, &Workload, &SafepointPoll)| {
        let figures = figures(Run { machine, cpus, mechanism, purpose }, workload)?;
        Some(Row { machine, cpus, workload: workload.name, mechanism: mechanism.name(), figures })
    };
    itertools::iproduct!(&lab.machines, &lab.cpus, &subject.workloads, &lab.mechanisms).filter_map(row).collect()
}

fn host_cpu() -> Option<String> {
    let facts = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    Some(facts.lines().find(|line| line.starts_with("model name"))?.split_once(':')?.1.trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_take_the_nearest_rank() {
        let many = Sorted::of((1..=200).rev().map(f64::from)).unwrap();
        assert_eq!([0, 50, 99, 100].map(|percent| many.percentile(percent)), [1.0, 100.0, 198.0, 200.0]);
        let few = Sorted::of([9.0, 1.0, 2.0]).unwrap();
        assert_eq!([50, 99].map(|percent| few.percentile(percent)), [2.0, 9.0]);
        assert!(Sorted::of([]).is_none());
    }
}
