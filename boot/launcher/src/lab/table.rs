//! The figures as rows of text, for the terminal and for the page.

use super::results::{Phases, PollCost, Results, Row, Spread, Stops};
use crate::recording::printable;
use comfy_table::{CellAlignment, presets::ASCII_MARKDOWN};
use std::ops::Range;

pub struct Table {
    pub caption: &'static str,
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
    /// The columns that hold figures.
    pub figures: Range<usize>,
}

/// About three significant digits.
pub fn figure(value: f64) -> String {
    match value.abs() {
        100.0.. => format!("{value:.0}"),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

fn range(spread: &Spread) -> String {
    format!("{}–{}", figure(spread.least), figure(spread.most))
}

/// What was measured, and on what.
pub fn conditions(Results { subject, accelerator, host_cpu, host_cpus, repeats, .. }: &Results) -> String {
    let accelerator = accelerator.map_or(String::new(), |name| format!(" The metal ran under {name}."));
    let subject = printable(subject, &[]);
    format!("Measured on {subject}, repeats: {repeats}. The host is {host_cpu}, CPUs: {host_cpus}.{accelerator}")
}

fn table<T>(
    caption: &'static str,
    (figure_names, last_name): (&[&'static str], &'static str),
    rows: &[Row<T>],
    cells: impl Fn(&T) -> Vec<String>,
) -> Table {
    let keys = ["Machine", "CPUs", "Workload", "Mechanism"];
    let row = |row: &Row<T>| {
        let keys = [row.machine.name(), &row.cpus.to_string(), row.workload, row.mechanism].map(String::from);
        keys.into_iter().chain(cells(&row.figures)).collect()
    };
    Table {
        caption,
        header: [&keys, figure_names, &[last_name]].concat(),
        rows: rows.iter().map(row).collect(),
        figures: keys.len()..keys.len() + figure_names.len(),
    }
}

pub fn tables(results: &Results) -> [Table; 2] {
    let poll_cells = |PollCost { unit, time, cost }: &PollCost| {
        let share = cost.map(|cost| format!("{:+.0}%", 100.0 * cost / (time.median - cost)));
        vec![
            figure(time.median),
            range(time),
            cost.map(figure).unwrap_or_default(),
            share.unwrap_or_default(),
            (*unit).into(),
        ]
    };
    let stop_cells = |stops: &Stops| {
        let mut cells = vec![stops.stops.to_string(), figure(stops.median_us), range(&stops.median_of_each_repeat_us)];
        cells.extend([stops.p99_us, stops.max_us].into_iter().chain(stops.median_phases_us.in_order()).map(figure));
        cells.push(printable(&stops.slowest.last_place, &[]));
        cells
    };
    let stop_columns = [&["Stops", "Median", "Spread", "p99", "Max"][..], &Phases::NAMES].concat();
    [
        table(
            "Unarmed polls. The cost is the time above that of interrupt, which has no poll instruction.",
            (&["Time", "Spread", "Cost", "Slower"], "Unit"),
            &results.unarmed_polls,
            poll_cells,
        ),
        table(
            "Time to safepoint, in µs. The spread is that of the repeats' medians, and each phase is its own median.",
            (&stop_columns, "The slowest stop"),
            &results.time_to_safepoint,
            stop_cells,
        ),
    ]
}

pub fn markdown(results: &Results) -> String {
    let mut text = escaped(&conditions(results)) + "\n";
    for Table { caption, header, rows, figures } in tables(results) {
        let mut table = comfy_table::Table::new();
        table.load_style(ASCII_MARKDOWN).set_header(header);
        table.add_rows(rows.iter().map(|row| row.iter().map(|cell| escaped(cell))));
        for column in table.column_iter_mut().take(figures.end).skip(figures.start) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        text += &format!("\n{caption}\n\n{table}\n");
    }
    text
}

/// Keeps a Java name from becoming markup.
fn escaped(text: &str) -> String {
    text.chars().flat_map(|c| "\\`*_[]<>|&".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
