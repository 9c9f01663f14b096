//! Small SVG plots, each with one line for each mechanism.

use super::{
    results::{Phases, PollCost, Row, Stops},
    table::figure,
};
use maud::{Html, html};

const WIDTH: f64 = 320.0;
/// Where the axis begins and ends. The labels lie left of it, and the figures right.
const LEFT: f64 = 82.0;
const RIGHT: f64 = 268.0;
const LINE_HEIGHT: f64 = 22.0;
const BAR_HEIGHT: f64 = 12.0;

pub struct Axis {
    ticks: Vec<f64>,
    is_logarithmic: bool,
}

impl Axis {
    /// From zero to a round number.
    pub fn linear(values: impl Iterator<Item = f64>) -> Self {
        let most = values.fold(f64::MIN_POSITIVE, f64::max);
        let decade = 10f64.powf((most / 4.0).log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade * 4.0 >= most).unwrap_or(10.0) * decade;
        Self {
            ticks: (0..=(most / step).ceil() as u32).map(|tick| f64::from(tick) * step).collect(),
            is_logarithmic: false,
        }
    }

    /// Whole powers of ten.
    pub fn logarithmic(values: impl Iterator<Item = f64> + Clone) -> Self {
        let least = values.clone().fold(1.0, f64::min).max(0.01).log10().floor() as i32;
        let most = values.fold(10.0, f64::max).log10().ceil() as i32;
        Self { ticks: (least..=most).map(|power| 10f64.powi(power)).collect(), is_logarithmic: true }
    }

    fn x(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.is_logarithmic { value.log10() } else { value };
        let (first, last) = (scale(self.ticks[0]), scale(self.ticks[self.ticks.len() - 1]));
        let fraction = ((scale(value) - first) / (last - first)).clamp(0.0, 1.0);
        (10.0 * (LEFT + (RIGHT - LEFT) * fraction)).round() / 10.0
    }

    fn bar(&self, class: &str, from: f64, to: f64) -> Html {
        let x = self.x(from);
        html! { rect class=(class) x=(x) y=(-BAR_HEIGHT / 2.0) width=(self.x(to) - x) height=(BAR_HEIGHT) {} }
    }

    fn line(&self, class: &str, from: f64, to: f64) -> Html {
        html! { line class=(class) x1=(self.x(from)) x2=(self.x(to)) {} }
    }
}

fn tick_label(value: f64) -> String {
    if value >= 1000.0 { format!("{}k", value / 1000.0) } else { (value as f32).to_string() }
}

/// What one line of a plot shows.
pub struct Marks {
    shapes: Html,
    /// Written beside them.
    value: f64,
    tooltip: String,
}

pub fn plot<T>(title: &str, rows: &[Row<T>], axis: &Axis, marks: fn(&T, &Axis) -> Marks) -> Html {
    let bottom = LINE_HEIGHT * rows.len() as f64;
    html! {
        figure {
            figcaption { (title) }
            svg viewBox={ "0 0 " (WIDTH) " " (bottom + LINE_HEIGHT) } role="img" aria-label=(title) {
                @for &tick in &axis.ticks {
                    line.grid x1=(axis.x(tick)) x2=(axis.x(tick)) y2=(bottom) {}
                    text.tick x=(axis.x(tick)) y=(bottom + LINE_HEIGHT / 2.0) { (tick_label(tick)) }
                }
                @for (index, row) in rows.iter().enumerate() {
                    @let Marks { shapes, value, tooltip } = marks(&row.figures, axis);
                    g transform={ "translate(0 " (LINE_HEIGHT * (index as f64 + 0.5)) ")" } {
                        title { (row.mechanism) ": " (tooltip) }
                        text { (row.mechanism) }
                        (shapes)
                        text.value x=(WIDTH) { (figure(value)) }
                    }
                }
            }
        }
    }
}

pub fn poll_cost(PollCost { time, unit, .. }: &PollCost, axis: &Axis) -> Marks {
    Marks {
        shapes: html! { (axis.bar("time", 0.0, time.median)) (axis.line("spread", time.least, time.most)) },
        value: time.median,
        tooltip: format!("{} to {} {unit}", figure(time.least), figure(time.most)),
    }
}

pub fn distribution(stops: &Stops, axis: &Axis) -> Marks {
    let &Stops { median_us: median, p99_us: p99, max_us: max, .. } = stops;
    let (thread, place) = (&stops.slowest.last_thread, &stops.slowest.last_place);
    Marks {
        shapes: html! {
            (axis.line("tail", p99, max)) (axis.line("body", median, p99)) circle cx=(axis.x(median)) r="4.5" {}
        },
        value: median,
        tooltip: format!("p99 {} µs; at most {} µs, for thread \"{thread}\" at {place}", figure(p99), figure(max)),
    }
}

pub fn phases(stops: &Stops, axis: &Axis) -> Marks {
    let times = stops.median_phases_us.in_order();
    let start = |phase: usize| times[..phase].iter().sum();
    let named = Phases::NAMES.iter().zip(times).map(|(name, time)| format!("{name} {} µs", figure(time)));
    Marks {
        shapes: html! { @for phase in 0..times.len() { (axis.bar(&phase_class(phase), start(phase), start(phase + 1))) } },
        value: start(times.len()),
        tooltip: named.collect::<Vec<_>>().join(", "),
    }
}

pub fn phase_class(phase: usize) -> String {
    format!("phase-{phase}")
}
