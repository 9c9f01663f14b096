//! The lab's page: one file, with no script and nothing to fetch. `maud` escapes every value that goes into it.

use super::{
    plot::{self, Axis},
    results::{Phases, Results, Row, Stops},
    table::{self, Table},
};
use maud::{DOCTYPE, Html, html};

const TITLE: &str = "Hotplate safepoint lab";

pub fn render(results: &Results) -> String {
    let [poll_table, stop_table] = table::tables(results);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (TITLE) }
                style { (Html::from_already_escaped_const(include_str!("page.css"))) }
            }
            body {
                h1 { (TITLE) }
                p { (table::conditions(results)) " Shorter is better throughout." }

                h2 { "Unarmed polls" }
                p {
                    "Each bar is the median of the repeats, and the line on it their spread. "
                    code { "interrupt" } " has no poll instruction, so what lies beyond its bar is the cost of polling."
                }
                (by_machine(&results.unarmed_polls, |rows, _| {
                    let axis = Axis::linear(rows.iter().map(|row| row.figures.time.most));
                    plot::plot(&format!("{}, {}", rows[0].workload, rows[0].figures.unit), rows, &axis, plot::poll_cost)
                }))
                (figures(&poll_table))

                h2 { "Time to safepoint" }
                p {
                    "From the request until every thread has parked, on a logarithmic scale. The dot is the median, "
                    "the thick line ends at the 99th percentile, and the thin one at the maximum."
                }
                (by_machine(&results.time_to_safepoint, |rows, all| {
                    let axis = Axis::logarithmic(all.iter().flat_map(|row| [row.figures.median_us, row.figures.max_us]));
                    plot::plot(&in_microseconds(rows), rows, &axis, plot::distribution)
                }))

                h2 { "Its phases" }
                p {
                    "The median of each phase, for the thread that parked last: "
                    @for (phase, name) in Phases::NAMES.iter().enumerate() {
                        span class={ "key " (plot::phase_class(phase)) } { (name) }
                    }
                }
                (by_machine(&results.time_to_safepoint, |rows, _| {
                    let axis = Axis::linear(rows.iter().map(|row| row.figures.median_phases_us.in_order().iter().sum()));
                    plot::plot(&in_microseconds(rows), rows, &axis, plot::phases)
                }))
                (figures(&stop_table))
            }
        }
    };
    page.into_string()
}

fn in_microseconds(rows: &[Row<Stops>]) -> String {
    format!("{}, µs", rows[0].workload)
}

/// A group of plots for each machine and number of CPUs. `plot` gets one workload's rows, and the whole group's.
fn by_machine<T>(rows: &[Row<T>], plot: impl Fn(&[Row<T>], &[Row<T>]) -> Html) -> Html {
    html! {
        @for group in rows.chunk_by(|a, b| (a.machine, a.cpus) == (b.machine, b.cpus)) {
            h3 { (group[0].machine.name()) ", " (group[0].cpus) @if group[0].cpus == 1 { " CPU" } @else { " CPUs" } }
            .plots { @for rows in group.chunk_by(|a, b| a.workload == b.workload) { (plot(rows, group)) } }
        }
    }
}

fn figures(Table { caption, header, rows, figures }: &Table) -> Html {
    html! {
        details {
            summary { "The figures" }
            table {
                caption { (caption) }
                tr { @for (column, name) in header.iter().enumerate() { th.figure[figures.contains(&column)] { (name) } } }
                @for row in rows {
                    tr { @for (column, cell) in row.iter().enumerate() { td.figure[figures.contains(&column)] { (cell) } } }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::{
        run::{Measurement, Purpose, Run, Subject},
        settings::{Machine, Workload},
    };
    use crate::{
        options::{Options, Target},
        recording::trace::TimeToSafepoint,
    };

    #[test]
    fn names_stay_text() {
        let (options, name) = (Options::default(), "<b>|\"é\n");
        let subject = Subject::new(&options, Some(Target::Named(name.into()))).unwrap();
        let stop = TimeToSafepoint { last_thread: name.into(), last_place: name.into(), ..Default::default() };
        let run =
            Run { machine: Machine::Metal, cpus: 1, mechanism: options.lab.mechanisms[0], purpose: Purpose::Stops };
        let measurement = Measurement { run, workload: Workload::PROGRAM, time: 1.0, stops: vec![stop] };
        let results = Results::summarize(&options, &subject, &[measurement]);
        let (page, table) = (render(&results), table::markdown(&results));
        assert!(page.matches("&lt;b&gt;|&quot;é").count() == 4 && !page.contains("<b>"), "{page}");
        assert_eq!(table.matches(r#"\<b\>\|"é\\u{a}"#).count(), 2, "{table}");
    }
}
