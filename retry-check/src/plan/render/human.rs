//! A plan for the terminal.

use retry_policy::{Attempts, Budget, Fallback, Jitter, MAX_DURATION, Policy, format_duration};

use super::history;
use super::timeline::Timeline;
use super::words::{attempts, count, jitter, moment, percent, row, table, time};
use crate::plan::Plan;
use crate::plan::incidents::Usage;
use crate::plan::load::{Curve, Load};
use crate::plan::outage::Outage;
use crate::plan::schedule::within_budget;
use crate::plan::units::Range;
use crate::rules::wording::printable;

const MAX_ROWS: usize = 20;
const COLUMNS: usize = 60;

pub(in crate::plan) fn human(plans: &[Plan<'_>], log: Option<&Usage>) -> String {
    let mut paragraphs = Vec::new();
    for plan in plans {
        let policy = plan.subject.policy();
        paragraphs.push(title(plan) + "\n");
        if !plan.schedule.waits.is_empty() {
            paragraphs.push(waits(plan));
        }
        paragraphs.extend([
            totals(plan, &policy),
            timeline(&Timeline::of(plan)),
            notes(&policy),
        ]);
        paragraphs.extend(plan.outage.as_ref().map(|section| outage(section, &policy)));
        paragraphs.extend(plan.incidents.as_ref().map(history::incidents));
        paragraphs.extend(plan.sizing.as_ref().map(history::sizing));
        paragraphs.extend(plan.load.as_ref().map(load));
    }
    paragraphs.extend(log.map(history::usage));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}

pub(super) fn title(plan: &Plan<'_>) -> String {
    let name = match plan.policy.zip(plan.file) {
        Some((name, file)) => format!("Policy `{}` in {}", printable(name), printable(file)),
        None => "Policy".to_owned(),
    };
    format!(
        "{name}: {}, {}",
        attempts(plan.schedule.attempts),
        jitter(plan.subject.policy().jitter)
    )
}

fn waits(plan: &Plan<'_>) -> String {
    let schedule = &plan.schedule;
    let total = schedule
        .total_wait
        .map(|total| total.max.0)
        .filter(|total| !total.is_zero());
    let line = |label: &str, range: &Range| {
        let share = total.map(|total| percent(range.max.0.div_duration_f64(total)));
        let [min, expected, max] =
            [range.min, range.expected, range.max].map(|value| time(value.0));
        row([label, &min, &expected, &max, &share.unwrap_or_default()])
    };
    let mut rows = vec![row([
        "wait",
        "least",
        "expected",
        "greatest",
        total.map_or("", |_| "share"),
    ])];
    let listed = schedule.waits.iter().take(MAX_ROWS).zip(1..);
    rows.extend(listed.map(|(range, number): (_, u32)| line(&number.to_string(), range)));
    if schedule.waits.len() > MAX_ROWS {
        rows.push(row(["…"]));
    }
    rows.extend(schedule.total_wait.map(|total| line("total", &total)));
    table(&rows, 0..5)
}

fn totals(plan: &Plan<'_>, policy: &Policy<'_>) -> String {
    let schedule = &plan.schedule;
    let waiting = match schedule.total_wait {
        Some(total) if total.min == total.max => time(total.max.0),
        Some(total) => format!(
            "{} expected, {} at most",
            time(total.expected.0),
            time(total.max.0)
        ),
        None if policy.deadline.is_some() => "until the deadline".to_owned(),
        None => "without limit".to_owned(),
    };
    let requests = match (policy.attempt_timeout, schedule.attempts) {
        (Some(timeout), Some(attempts)) => {
            format!(
                "{} at most ({attempts} × {})",
                time(timeout.saturating_mul(attempts)),
                time(timeout)
            )
        }
        (Some(timeout), None) => format!("{} at most for each attempt", time(timeout)),
        (None, _) => "no attempt timeout".to_owned(),
    };
    let rows = [
        row(["waiting", &waiting]),
        row(["requests", &requests]),
        row(["worst case", &verdict(policy)]),
    ];
    table(&rows, 0..0)
}

/// The worst case against the deadline.
pub(super) fn verdict(policy: &Policy<'_>) -> String {
    let worst_case = policy.worst_case(Fallback::None);
    // Rounding must not hide the difference that the verdict rests on.
    let is_close = worst_case.map(time) == policy.deadline.map(time);
    let time = if is_close { format_duration } else { time };
    let worst_case = worst_case.map(time);
    let Some(deadline) = policy.deadline.map(time) else {
        return format!(
            "{}; there is no deadline",
            worst_case.as_deref().unwrap_or("unbounded")
        );
    };
    let room = || match policy.attempts_that_fit(Fallback::None) {
        0 => "which has no room for one attempt".to_owned(),
        fitting => format!(
            "which has room for {}",
            count(fitting, "attempt", "attempts")
        ),
    };
    match (worst_case, policy.fits(Fallback::None)) {
        (Some(worst_case), true) => format!("{worst_case}, within the deadline of {deadline}"),
        (Some(worst_case), false) => format!(
            "{worst_case} EXCEEDS the deadline of {deadline}, {}",
            room()
        ),
        (None, true) => format!("the deadline of {deadline}"),
        (None, false) => format!(
            "the waits alone EXCEED the deadline of {deadline}, {}",
            room()
        ),
    }
}

fn timeline(timeline: &Timeline) -> String {
    let column =
        |seconds: f64| ((seconds / timeline.span).min(1.0) * (COLUMNS - 1) as f64).round() as usize;
    let mut rows = Vec::new();
    for run in &timeline.runs {
        let mut bar = vec!['·'; column(run.end) + 1];
        for &start in &run.starts {
            // An attempt leaves its last column to the wait after it, if there is one.
            let end = start + run.attempt_length;
            let end = column(end)
                .saturating_sub(usize::from(end < run.end))
                .max(column(start));
            bar[column(start)..=end].fill('█');
        }
        if run.end > timeline.span {
            bar[COLUMNS - 1] = '→';
        }
        rows.push(row([run.name, &String::from_iter(bar), &moment(run.end)]));
    }
    for (name, limit) in [("deadline", timeline.deadline), ("outage", timeline.outage)] {
        rows.extend(
            limit.map(|limit| row([name, &("─".repeat(column(limit)) + "┤"), &moment(limit)])),
        );
    }
    rows.push(row(["", "█ attempt  · wait"]));
    table(&rows, 0..0)
}

fn notes(policy: &Policy<'_>) -> String {
    let mut notes = Vec::new();
    if policy.attempts.allows_more_than(1) {
        let bound = if policy.deadline.is_some() {
            "within the deadline"
        } else {
            "for a hint of up to 1h"
        };
        notes.push(format!(
            "A server's Retry-After can lengthen any wait, {bound}."
        ));
        notes.push(
            "Run-time `limits` can only shorten the schedule; a `fallback` adds to the worst case."
                .to_owned(),
        );
    }
    if let Some(budget) = policy.budget {
        let retries = count(budget.retries_when_full(), "retry", "retries");
        notes.push(format!(
            "A full budget pays for {retries} in a row, shared by all the policy's calls."
        ));
    }
    notes.iter().map(|note| format!("  {note}\n")).collect()
}

fn outage(outage: &Outage, policy: &Policy<'_>) -> String {
    let greatest = |policy: &Policy<'_>| policy.total_wait().map(|total| total.max);
    let cut = match outage.horizon.map(|horizon| horizon.0) {
        horizon if horizon == greatest(policy) => "",
        horizon if horizon == greatest(&within_budget(policy)) => ", cut short by the budget",
        _ => ", cut short by the deadline",
    };
    let horizon = outage
        .horizon
        .map_or("never gives up".to_owned(), |horizon| {
            format!("{} of waiting at most{cut}", time(horizon.0))
        });
    let mut rows = vec![
        row([
            "covered",
            &format!("{} ({horizon})", percent(outage.covered)),
        ]),
        row([
            "outlasted by",
            &format!("{} of calls", percent(outage.survival)),
        ]),
    ];
    if outage.fan_out > 1 {
        let jobs = format!(
            "{} of jobs that need all of {} calls",
            percent(outage.job_survival),
            outage.fan_out
        );
        rows.push(row(["", &jobs]));
    }
    // More attempts are no advice to a policy that has no limit on them and gets through.
    if policy.attempts.limit().is_some() || outage.job_survival < 1.0 {
        rows.push(row(["to be sure", &remedy(outage, policy)]));
    }
    format!(
        "An outage of {}, with instant failures\n{}",
        time(outage.length.0),
        table(&rows, 0..0)
    )
}

fn remedy(outage: &Outage, policy: &Policy<'_>) -> String {
    let Some(needed) = outage.attempts_needed else {
        return match policy.jitter == Jitter::FULL {
            true => {
                "no count is enough, since full jitter lets every wait be zero; try `jitter = 0.2`"
            }
            false => "no count is enough with waits this short",
        }
        .to_owned();
    };
    let sized = Policy {
        attempts: Attempts::Limited(needed),
        ..*policy
    };
    let mut remedy = format!(
        "{}, which wait {} at least",
        attempts(Some(needed)),
        time(policy.sum_of_waits(needed - 1).min)
    );
    let mut needs = Vec::new();
    if !sized.fits(Fallback::None) {
        needs.push(match sized.deadline_that_fits(Fallback::None) {
            Some(deadline) if deadline <= MAX_DURATION => {
                format!("a deadline of {}", format_duration(deadline))
            }
            _ => "`deadline = \"none\"`".to_owned(),
        });
    }
    let retries = u64::from(needed - 1) * u64::from(outage.fan_out);
    if policy
        .budget
        .is_some_and(|budget| u64::from(budget.retries_when_full()) < retries)
    {
        needs.push(format!(
            "a budget of {} tokens",
            Budget::tokens_for(retries)
        ));
    }
    if !needs.is_empty() {
        remedy += &format!(" and need {}", needs.join(" and "));
    }
    remedy
}

fn load(load: &Load) -> String {
    const LEVELS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let top = load.with_jitter.peak.max(load.without_jitter.peak).max(1);
    let line = |name: &str, curve: &Curve| {
        let parts = curve.points.chunks(curve.points.len().div_ceil(COLUMNS));
        let busiest = parts.map(|part| part.iter().copied().max().unwrap_or(0));
        let bars: String = busiest
            .map(|requests| LEVELS[(requests * 8).div_ceil(top) as usize])
            .collect();
        row([
            name,
            &bars,
            &format!("peak {} at {}", curve.peak, time(curve.peak_at.0)),
        ])
    };
    let rows = [
        line("no jitter", &load.without_jitter),
        line(&jitter(Jitter(load.jitter)), &load.with_jitter),
    ];
    format!(
        "{}, over {}\n{}",
        load_title(load),
        time(load.span.0),
        table(&rows, 0..0)
    )
}

pub(super) fn load_title(load: &Load) -> String {
    let clients = count(load.clients, "client fails", "clients fail together");
    format!("Retries per {} when {clients}", time(load.window.0))
}
