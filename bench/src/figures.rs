//! The times of a case, and the rows that show them.

use std::fmt::Display;

/// Nanoseconds, for each repeat: the peer's, then hotplate's.
pub struct Times(pub Vec<[f64; 2]>);

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

/// With three significant digits.
pub fn number(value: f64) -> String {
    format!("{value:.*}", [100.0, 10.0].iter().filter(|&&limit| value < limit).count())
}

pub fn duration(nanoseconds: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| nanoseconds >= size).unwrap_or((1.0, "ns"));
    format!("{} {unit}", number(nanoseconds / size))
}

impl Times {
    fn median(&self, side: usize) -> f64 {
        sorted(self.0.iter().map(|pair| pair[side]))[self.0.len() / 2]
    }

    pub fn ratio(&self) -> f64 {
        self.median(0) / self.median(1)
    }

    pub fn cells(&self) -> [String; 4] {
        let spread = match sorted(self.0.iter().map(|[peer, ours]| peer / ours))[..] {
            [least, .., most] => format!("{} to {}", number(least), number(most)),
            _ => String::new(),
        };
        [duration(self.median(0)), duration(self.median(1)), number(self.ratio()), spread]
    }
}

/// None if a row has failed: a mean that left it out would flatter.
pub fn geometric_mean(ratios: &[Option<f64>]) -> Option<f64> {
    let logarithms = ratios.iter().map(|ratio| ratio.map(f64::ln)).sum::<Option<f64>>();
    logarithms.map(|sum| (sum / ratios.len() as f64).exp())
}

pub fn print_row(label: &str, cells: [impl Display; 4]) {
    let [peer, ours, ratio, spread] = cells;
    println!("| {label:<38} | {peer:>8} | {ours:>8} | {ratio:>5} | {spread:>12} |");
}

pub fn print_header(title: &str) {
    print_titles(title, ["Peer", "Hotplate", "Ratio", "Spread"]);
}

pub fn print_titles(title: &str, columns: [&str; 4]) {
    println!();
    print_row(title, columns);
    print_row("---", ["---:"; 4]);
}
