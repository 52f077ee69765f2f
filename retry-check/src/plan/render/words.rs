//! Numbers, times and tables as people read them.

use std::time::Duration;

use retry_policy::{Jitter, format_duration};

/// A duration without digits that say nothing at its size.
pub(super) fn time(duration: Duration) -> String {
    const YEAR: u64 = 365 * 24 * 60 * 60;
    let step = match duration.as_secs() {
        0 if duration < Duration::from_millis(10) => Duration::from_micros(1),
        0..60 => Duration::from_millis(1),
        60..86_400 => Duration::from_secs(1),
        86_400..YEAR => Duration::from_mins(1),
        seconds if seconds < 1000 * YEAR => {
            return format!("{:.1} years", seconds as f64 / YEAR as f64);
        }
        _ => return "over 1000 years".to_owned(),
    };
    let rounded = step * duration.div_duration_f64(step).round() as u32;
    match rounded.as_millis() {
        0..10 if rounded.subsec_micros() >= 1000 => {
            format!("{}ms", rounded.as_micros() as f64 / 1e3)
        }
        10_000..60_000 => format!("{}s", rounded.as_millis() as f64 / 1e3),
        _ => format_duration(rounded),
    }
}

/// A moment on a timeline, which may never come.
pub(super) fn moment(seconds: f64) -> String {
    Duration::try_from_secs_f64(seconds).map_or("for ever".to_owned(), time)
}

/// A share to a tenth of a point, never rounded to "never" or "always".
pub(super) fn percent(share: f64) -> String {
    match (share * 1000.0).round() {
        0.0 if share > 0.0 => "<0.1%".to_owned(),
        1000.0 if share < 1.0 => ">99.9%".to_owned(),
        tenths => format!("{}%", tenths / 10.0),
    }
}

pub(super) fn count(number: impl Into<u64>, one: &str, several: &str) -> String {
    let number = number.into();
    format!("{number} {}", if number == 1 { one } else { several })
}

/// Both counts, because libraries disagree on which of them a setting means.
pub(super) fn attempts(attempts: Option<u32>) -> String {
    attempts.map_or("unlimited attempts".to_owned(), |attempts| {
        let retries = count(attempts - 1, "retry", "retries");
        format!("{} ({retries})", count(attempts, "attempt", "attempts"))
    })
}

pub(super) fn jitter(jitter: Jitter) -> String {
    match jitter {
        Jitter::NONE => "no jitter".to_owned(),
        Jitter::EQUAL => "equal jitter".to_owned(),
        Jitter::FULL => "full jitter".to_owned(),
        Jitter(fraction) => format!("jitter {fraction}"),
    }
}

/// Indented lines with their cells in columns; those in `numeric` are aligned to the right.
pub(super) fn table(rows: &[Vec<String>], numeric: std::ops::Range<usize>) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            // A formatter panics on a width above 65,535.
            *width = cell.chars().count().clamp(*width, 200);
        }
    }
    let line = |row: &Vec<String>| {
        let cells =
            row.iter()
                .zip(&widths)
                .enumerate()
                .map(|(column, (cell, &width))| match numeric.contains(&column) {
                    true => format!("  {cell:>width$}"),
                    false => format!("  {cell:width$}"),
                });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// The cells of one row of a [`table`].
pub(super) fn row<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(str::to_owned).into()
}
