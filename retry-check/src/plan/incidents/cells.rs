//! Lengths and times as they stand in the cells of a table. All text here is in lower case.

use std::time::Duration;

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, fmt::temporal::Pieces};
use retry_policy::reader::parse_duration;

use super::Observation;

/// What stands in place of the end or length of an incident that is not over.
const ONGOING: &[&str] = &["", "ongoing", "open"];

/// What stands in place of an end or length that nobody knows.
const UNRECORDED: &[&str] = &["-", "unknown", "n/a", "na", "null"];

const MARKS: [char; 2] = ['.', ','];

/// An incident of which nothing is known but that it began.
const BEGUN: Observation = Observation {
    length: Duration::ZERO,
    is_lower_bound: true,
};

/// How to read `01/02/2026`.
#[derive(Clone, Copy, Debug)]
pub(super) enum DateOrder {
    DayFirst,
    MonthFirst,
}

pub(super) fn is_ongoing(cell: &str) -> bool {
    ONGOING.contains(&cell)
}

pub(super) fn words(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(|character: char| !character.is_alphabetic())
        .filter(|word| !word.is_empty())
}

/// The unit that a header such as `duration (min)` or `downtime_seconds` ends in.
pub(super) fn unit_in(header: &str) -> Option<Duration> {
    let last = words(header).last()?;
    let unit = ["duration", "downtime"]
        .iter()
        .find_map(|stem| last.strip_prefix(stem))
        .unwrap_or(last);
    match unit {
        "ms" | "millis" | "milliseconds" => Some(Duration::from_millis(1)),
        "s" | "sec" | "secs" | "seconds" => Some(Duration::from_secs(1)),
        "m" | "min" | "mins" | "minutes" => Some(Duration::from_mins(1)),
        "h" | "hr" | "hrs" | "hours" => Some(Duration::from_hours(1)),
        "days" => Some(Duration::from_hours(24)),
        _ => None,
    }
}

/// Reads `12m`, `1h 30m`, `0:12:30` or a number of `unit`s. `>45m` and `45m+` are lower bounds.
pub(super) fn length(
    cell: &str,
    unit: Option<Duration>,
    decimal_mark: Option<char>,
) -> Result<Observation, String> {
    if is_ongoing(cell) || UNRECORDED.contains(&cell) {
        return Ok(BEGUN);
    }
    let text = cell
        .trim_start_matches(['>', '=', '≥'])
        .trim_end_matches('+');
    let is_lower_bound = text.len() < cell.len();
    let text = text.trim();
    let shown = text.escape_debug();
    let length = match (
        number(text, decimal_mark)?,
        text.split(':').collect::<Vec<_>>().as_slice(),
    ) {
        (Some(number), _) => {
            let unit = unit.ok_or_else(|| {
                format!("`{shown}` has no unit; name one in the header, as in `duration (minutes)`")
            })?;
            Duration::try_from_secs_f64(number * unit.as_secs_f64())
                .map_err(|_| format!("`{shown}` is not the length of an outage"))?
        }
        (None, [hours, minutes, seconds]) => {
            parse_duration(&format!("{hours}h {minutes}m {seconds}s"))
                .map_err(|_| format!("`{shown}` is not a length in hours:minutes:seconds"))?
        }
        (None, [_, _]) => {
            return Err(format!(
                "`{shown}` could be hours:minutes or minutes:seconds; write it as h:mm:ss"
            ));
        }
        (None, _) => parse_duration(&text.replace(", ", " ").replace(',', "."))?,
    };
    Ok(Observation {
        length,
        is_lower_bound,
    })
}

/// The mark that stands before the fraction of a number, if the cell shows which it is.
pub(super) fn decimal_mark_in(cell: &str) -> Option<char> {
    let last = cell.chars().rfind(|character| MARKS.contains(character))?;
    matches!(number(cell, None), Ok(Some(number)) if number.is_finite()).then_some(last)
}

/// A number with a point or a comma before its fraction, if the text is one. `decimal_mark` decides
/// what the text leaves open.
fn number(text: &str, decimal_mark: Option<char>) -> Result<Option<f64>, String> {
    let text = text.replace([' ', '\u{a0}', '\u{202f}', '\''], "");
    let Some((whole, fraction)) = text.rsplit_once(MARKS) else {
        return Ok(text.parse().ok());
    };
    let mark = char::from(text.as_bytes()[whole.len()]);
    let are_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let may_be_thousands = (1..=3).contains(&whole.len())
        && fraction.len() == 3
        && !whole.starts_with('0')
        && are_digits(whole)
        && are_digits(fraction);
    let plain = match decimal_mark {
        None if may_be_thousands => {
            let name = if mark == ',' { "comma" } else { "point" };
            return Err(format!(
                "`{text}` could hold a decimal {name} or a thousands separator; \
                 write `{whole}{fraction}` or `{text}0`"
            ));
        }
        Some(decimal) if may_be_thousands && decimal != mark => format!("{whole}{fraction}"),
        _ => {
            let grouping = if mark == ',' { '.' } else { ',' };
            format!("{}.{fraction}", whole.replace(grouping, ""))
        }
    };
    Ok(plain.parse().ok())
}

/// The incident between two times. One that is still open lasts until `latest`, if that is known.
pub(super) fn span(
    start: &str,
    end: &str,
    order: DateOrder,
    latest: Option<Timestamp>,
) -> Result<Observation, String> {
    let read = |text: &str| {
        time(text, order).ok_or_else(|| {
            format!(
                "`{}` is not a date and time such as `2026-01-31 14:05:00`",
                text.escape_debug()
            )
        })
    };
    let (began, start_has_zone) = read(start)?;
    if is_ongoing(end) {
        let so_far = latest.and_then(|latest| latest.duration_since(began).try_into().ok());
        return Ok(Observation {
            length: so_far.unwrap_or_default(),
            ..BEGUN
        });
    }
    if UNRECORDED.contains(&end) {
        return Ok(BEGUN);
    }
    let (ended, end_has_zone) = read(end)?;
    if start_has_zone != end_has_zone {
        return Err("only one of the start and the end has a time zone".to_owned());
    }
    let length = ended.duration_since(began).try_into();
    let length = length.map_err(|_| "the incident ends before it starts".to_owned())?;
    Ok(Observation {
        length,
        is_lower_bound: false,
    })
}

/// Whether the text starts with a date whose day and month could be swapped.
pub(super) fn has_date_order(text: &str) -> bool {
    text.find(['/', '-'])
        .is_some_and(|separator| (1..=2).contains(&separator))
}

/// The moment, and whether the text has a zone. One without is taken as UTC.
pub(super) fn time(text: &str, order: DateOrder) -> Option<(Timestamp, bool)> {
    if let Ok(Some(number)) = number(text, None) {
        // From 1973 on, the ranges of a spreadsheet's days and of Unix time do not meet.
        let milliseconds = match number {
            2e4..1e5 => (number * 86_400.0).round() * 1e3,
            1e8..1e11 => number * 1e3,
            1e11.. => number,
            _ => return None,
        };
        return Some((Timestamp::from_millisecond(milliseconds as i64).ok()?, true));
    }
    let iso = text
        .replace(" utc", "z")
        .replace(" +", "+")
        .replace(" -", "-");
    let (date, time, offset) = match Pieces::parse(&iso) {
        Ok(pieces) => (pieces.date(), pieces.time()?, pieces.to_numeric_offset()),
        Err(_) => {
            let (date, time) = local_time(text, order)?;
            (date, time, None)
        }
    };
    let moment =
        TimeZone::fixed(offset.unwrap_or(Offset::UTC)).to_timestamp(date.to_datetime(time));
    Some((moment.ok()?, offset.is_some()))
}

/// The forms that spreadsheets give to dates and times.
fn local_time(text: &str, order: DateOrder) -> Option<(Date, Time)> {
    const DATES: [&str; 9] = [
        "%d.%m.%Y",
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d %b %Y",
        "%d-%b-%Y",
        "%d %B %Y",
        "%b %d, %Y",
        "%B %d, %Y",
        "%Y.%m.%d",
    ];
    const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
    let ordered = match order {
        DateOrder::DayFirst => ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"],
        DateOrder::MonthFirst => ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"],
    };
    let (date, time) = text.split_at(text[..text.find(':')?].rfind(' ')?);
    let date = date.trim_end_matches([',', ' ']);
    // A year of two digits at the front would be a day or a month misread.
    let starts_with_year = date.find(|character: char| !character.is_numeric()) == Some(4);
    let formats = ordered
        .into_iter()
        .chain(DATES)
        .filter(|format| format.starts_with("%Y") == starts_with_year);
    let date = formats
        .filter_map(|format| Date::strptime(format, date).ok())
        .next()?;
    let time = TIMES
        .iter()
        .find_map(|format| Time::strptime(format, time.trim()).ok())?;
    Some((date, time))
}
