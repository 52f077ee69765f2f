//! One picture for a design review: the schedule against deadline and outage, and the load.

use std::time::Duration;

use retry_policy::Jitter;

use super::human::{load_title, title, verdict};
use super::timeline::Timeline;
use super::words::{jitter, moment, percent, time};
use crate::plan::Plan;
use crate::plan::load::{Curve, Load};
use crate::plan::units::round_step;

const WIDTH: f64 = 960.0;
const MARGIN: f64 = 24.0;
/// The edges of both plots.
const LEFT: f64 = 140.0;
const RIGHT: f64 = 850.0;
const ROW: f64 = 34.0;
const LOAD_HEIGHT: f64 = 170.0;

// Blue and orange stay apart under every common kind of colour blindness.
const INK: &str = "#1f2933";
const MUTED: &str = "#616e7c";
const GRID: &str = "#e4e7eb";
const BLUE: &str = "#1f6fb2";
const PALE_BLUE: &str = "#a9cbe8";
const ORANGE: &str = "#e08a1e";
const PALE_ORANGE: &str = "#fdf0dc";
const RED: &str = "#b3261e";

pub(in crate::plan) fn svg(plan: &Plan<'_>) -> String {
    let mut canvas = Canvas::default();
    let title = title(plan);
    canvas.text(MARGIN, 36.0, r#"font-size="18" font-weight="bold""#, &title);
    canvas.note(
        MARGIN,
        60.0,
        &format!("Worst case: {}", verdict(&plan.subject.policy())),
    );
    let mut top = 60.0;
    if let Some(outage) = &plan.outage {
        let mut line = format!(
            "Outage of {}: outlasted by {} of calls",
            time(outage.length.0),
            percent(outage.survival)
        );
        if outage.fan_out > 1 {
            line += &format!(
                " and {} of jobs of {} calls",
                percent(outage.job_survival),
                outage.fan_out
            );
        }
        top += 20.0;
        canvas.note(MARGIN, top, &line);
    }
    let mut bottom = canvas.timeline(top + 40.0, &Timeline::of(plan));
    if let Some(load) = &plan.load {
        bottom = canvas.load(bottom + 44.0, load);
    }
    let height = bottom + MARGIN;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="13" fill="{INK}">
<title>{}</title>
<rect width="{WIDTH}" height="{height}" fill="white"/>
{}</svg>
"#,
        escape(&title),
        canvas.0
    )
}

#[derive(Default)]
struct Canvas(String);

impl Canvas {
    /// Draws from `top` down, and returns where it ends.
    fn timeline(&mut self, top: f64, timeline: &Timeline) -> f64 {
        self.heading(
            top,
            "When every attempt fails",
            [(BLUE, "attempt"), (PALE_BLUE, "wait")],
        );
        let top = top + 46.0;
        let bottom = top + ROW * timeline.runs.len() as f64;
        let x = |seconds| position(seconds, timeline.span);
        if let Some(outage) = timeline.outage {
            self.rectangle(
                LEFT,
                top - 18.0,
                x(outage) - LEFT,
                bottom - top + 18.0,
                PALE_ORANGE,
            );
            self.text(
                LEFT + 6.0,
                top - 4.0,
                "",
                &format!("outage {}", moment(outage)),
            );
        }
        self.time_axis(top, bottom, timeline.span);
        for (run, index) in timeline.runs.iter().zip(0..) {
            let middle = top + ROW * (f64::from(index) + 0.5);
            self.text(LEFT - 12.0, middle + 4.0, r#"text-anchor="end""#, run.name);
            self.rectangle(LEFT, middle - 3.0, x(run.end) - LEFT, 6.0, PALE_BLUE);
            for &start in &run.starts {
                let width = (x(start + run.attempt_length) - x(start)).max(2.0);
                self.rectangle(x(start), middle - 10.0, width, 20.0, BLUE);
            }
            let onward = if run.end > timeline.span { "→ " } else { "" };
            self.note(
                RIGHT + 12.0,
                middle + 4.0,
                &format!("{onward}{}", moment(run.end)),
            );
        }
        if let Some(deadline) = timeline.deadline {
            self.rectangle(x(deadline) - 1.0, top - 20.0, 2.0, bottom - top + 20.0, RED);
            let style = format!(r#"text-anchor="middle" fill="{RED}""#);
            self.text(
                x(deadline),
                top - 25.0,
                &style,
                &format!("deadline {}", moment(deadline)),
            );
        }
        bottom + 18.0
    }

    fn load(&mut self, top: f64, load: &Load) -> f64 {
        let legend = |jitter: String, curve: &Curve| format!("{jitter}: peak {}", curve.peak);
        let exact = legend(jitter(Jitter::NONE), &load.without_jitter);
        let spread = legend(jitter(Jitter(load.jitter)), &load.with_jitter);
        self.heading(top, &load_title(load), [(ORANGE, &exact), (BLUE, &spread)]);
        let (top, bottom) = (top + 24.0, top + 24.0 + LOAD_HEIGHT);
        let peak = load.with_jitter.peak.max(load.without_jitter.peak).max(1) as f64;
        let height = |requests: f64| requests / peak * LOAD_HEIGHT;
        for requests in ticks(peak, round_step(peak / 3.0).max(1.0)) {
            let y = bottom - height(requests);
            self.rectangle(LEFT, y, RIGHT - LEFT, 1.0, GRID);
            self.text(
                LEFT - 12.0,
                y + 4.0,
                &format!(r#"text-anchor="end" fill="{MUTED}""#),
                &requests.to_string(),
            );
        }
        self.time_axis(top, bottom, load.span.0.as_secs_f64());
        for (curve, colour) in [(&load.without_jitter, ORANGE), (&load.with_jitter, BLUE)] {
            let width = (RIGHT - LEFT) / curve.points.len() as f64;
            for (&requests, index) in curve
                .points
                .iter()
                .zip(0..)
                .filter(|(requests, _)| **requests > 0)
            {
                let height = height(requests as f64).max(1.0);
                self.rectangle(
                    LEFT + width * f64::from(index),
                    bottom - height,
                    width,
                    height,
                    colour,
                );
            }
        }
        bottom + 18.0
    }

    fn heading(&mut self, y: f64, heading: &str, legend: [(&str, &str); 2]) {
        self.text(MARGIN, y, r#"font-size="14" font-weight="bold""#, heading);
        for ((colour, name), x) in legend.into_iter().zip([540.0, 740.0]) {
            self.rectangle(x, y - 11.0, 12.0, 12.0, colour);
            self.text(x + 18.0, y, "", name);
        }
    }

    fn time_axis(&mut self, top: f64, bottom: f64, span: f64) {
        const CLOCK_STEPS: [f64; 13] = [
            10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, 3600.0, 7200.0, 21_600.0,
            43_200.0,
        ];
        const DAY: f64 = 86_400.0;
        let step = match span / 4.0 {
            limit if limit >= DAY => round_step(limit / DAY) * DAY,
            limit => CLOCK_STEPS
                .into_iter()
                .rfind(|&step| step <= limit)
                .unwrap_or(round_step(limit)),
        };
        for seconds in ticks(span, step) {
            let x = position(seconds, span);
            let label = time(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
            self.rectangle(x, top, 1.0, bottom - top, GRID);
            self.text(
                x,
                bottom + 18.0,
                &format!(r#"text-anchor="middle" fill="{MUTED}""#),
                &label,
            );
        }
        self.rectangle(LEFT, bottom, RIGHT - LEFT, 1.0, MUTED);
    }

    fn rectangle(&mut self, x: f64, y: f64, width: f64, height: f64, fill: &str) {
        self.0 += &format!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{fill}"/>"#
        );
        self.0.push('\n');
    }

    fn note(&mut self, x: f64, y: f64, text: &str) {
        self.text(x, y, &format!(r#"fill="{MUTED}""#), text);
    }

    fn text(&mut self, x: f64, y: f64, attributes: &str, text: &str) {
        self.0 += &format!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{}</text>\n",
            escape(text)
        );
    }
}

fn position(seconds: f64, span: f64) -> f64 {
    LEFT + (seconds / span).min(1.0) * (RIGHT - LEFT)
}

fn ticks(last: f64, step: f64) -> impl Iterator<Item = f64> {
    (0..=(last / step + 1e-9) as u32).map(move |index| f64::from(index) * step)
}

/// Control characters are spelt out by now; XML refuses two more.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
