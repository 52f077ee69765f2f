//! Past outages and the call log, for the terminal.

use super::words::{attempts, count, percent, row, table, time};
use crate::plan::incidents::{Incidents, Percentile, Tally, Usage};
use crate::plan::sizing::Sizing;
use crate::rules::wording::printable;

pub(super) fn incidents(incidents: &Incidents) -> String {
    let whose = if incidents.own_calls_only {
        " that this policy's calls met"
    } else {
        ""
    };
    let Some(survived) = incidents.survived else {
        return format!("The log shows no outage{whose}.\n");
    };
    let length = |at: &Percentile| {
        let name = match at.percentile {
            50 => "median".to_owned(),
            100 => "longest".to_owned(),
            other => format!("p{other}"),
        };
        let bound = if at.is_lower_bound { "at least " } else { "" };
        format!("{name} {bound}{}", time(at.length.0))
    };
    let lengths: Vec<_> = incidents.lengths.iter().map(length).collect();
    let mut rows = vec![row(["length", &lengths.join(", ")])];
    if incidents.lower_bounds > 0 {
        rows.push(row([
            "end not seen",
            &format!("{}, taken as lower bounds", incidents.lower_bounds),
        ]));
    }
    let mut survived = percent(survived);
    if incidents.unknown > 0.0 {
        survived += &format!(
            "; the {} of unknown length count as not survived",
            percent(incidents.unknown)
        );
    }
    rows.push(row(["survived", &survived]));
    let outages = count(incidents.count as u64, "past outage", "past outages");
    format!("{outages}{whose}\n{}", table(&rows, 0..0))
}

pub(super) fn sizing(sizing: &Sizing) -> String {
    let target = format!("{}%", (sizing.target * 1e8).round() / 1e6);
    let Some(sized) = &sizing.policy else {
        return format!(
            "No policy with these waits survives {target} within 30 days; lengthen them.\n"
        );
    };
    let attempts = attempts(Some(sized.attempts));
    let heading = match sized.is_lower_bound {
        true => format!(
            "Too many outages have no known end to promise {target}. If they ended when last seen, it takes {attempts}"
        ),
        false => format!(
            "To survive {target}: {attempts}, which survive {}",
            percent(sized.survived)
        ),
    };
    format!("{heading}\n\n{}", sized.toml)
}

pub(super) fn usage(usage: &Usage) -> String {
    let mut text = format!("{} in the log\n", count(usage.calls, "call", "calls"));
    if usage.dropped_records > 0 {
        text += &format!(
            "  The runtime dropped {} more before they were written.\n",
            usage.dropped_records
        );
    }
    if let Some(first) = &usage.first_skipped {
        text += &format!(
            "  Skipped {}; {}.\n",
            count(usage.skipped_lines, "line", "lines"),
            printable(first)
        );
    }
    let mut rows = vec![row([
        "function", "calls", "attempts", "p50", "p90", "p99", "stops", "recorded",
    ])];
    for (name, function) in &usage.functions {
        rows.push(tally(name, &function.tally));
        for (label, values) in &function.labels {
            rows.extend(
                values
                    .iter()
                    .map(|(value, counted)| tally(&format!("  {label} = {value}"), counted)),
            );
        }
    }
    text + &table(&rows, 1..6)
}

fn tally(name: &str, tally: &Tally) -> Vec<String> {
    let latencies = tally
        .latency
        .as_ref()
        .map(|at| [at.p50, at.p90, at.p99].map(|value| time(value.0)));
    let [p50, p90, p99] = latencies.unwrap_or_default();
    let stops: Vec<_> = tally
        .stops
        .iter()
        .map(|(stop, calls)| format!("{stop} {calls}"))
        .collect();
    let rounded = |(name, sum): (_, &f64)| format!("{name} {}", (sum * 1e6).round() / 1e6);
    let numbers: Vec<_> = tally.numbers.iter().map(rounded).collect();
    let (calls, attempts) = (tally.calls.to_string(), tally.attempts.to_string());
    [
        name,
        &calls,
        &attempts,
        &p50,
        &p90,
        &p99,
        &stops.join(", "),
        &numbers.join(", "),
    ]
    .map(|cell| printable(cell).into_owned())
    .into()
}
