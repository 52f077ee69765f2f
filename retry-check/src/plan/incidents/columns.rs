//! Which columns of a table hold an incident's length, by the names in its header.

use std::time::Duration;

use super::cells::{unit_in, words};

const DURATION_WORDS: &[&str] = &["duration", "downtime", "length", "elapsed", "ttr"];
const START_WORDS: &[&str] = &[
    "start", "started", "begin", "began", "from", "opened", "detected", "created",
];
const END_WORDS: &[&str] = &[
    "end",
    "ended",
    "to",
    "until",
    "stop",
    "resolved",
    "recovered",
    "restored",
    "finished",
    "closed",
];
const OUTAGE_WORDS: &[&str] = &["outage", "incident"];
/// They say nothing of what a column measures.
const FILLER_WORDS: &[&str] = &["total", "time", "in", "of"];

#[derive(Clone, Debug)]
pub(super) enum Columns {
    /// With the unit that the header gives to bare numbers.
    Length(usize, Option<Duration>),
    StartAndEnd(Moment, Moment),
    /// Either could be the length; the first's place, and both names.
    Rivals(usize, [String; 2]),
}

/// Where a date and time stand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    pub time: usize,
    /// The date of a time that has none of its own.
    pub date: Option<usize>,
}

impl Columns {
    /// The columns that a header, in lower case, names.
    pub fn named_by(header: &[String]) -> Option<Self> {
        const UNITS: &[&str] = &[
            "", "ms", "sec", "secs", "seconds", "min", "mins", "minutes", "hours",
        ];
        let named = find(header, DURATION_WORDS, UNITS);
        let length = |candidates| Self::length_among(header, candidates);
        let span = Moment::named_by(header, START_WORDS)
            .zip(Moment::named_by(header, END_WORDS))
            .filter(|(start, end)| start.time != end.time);
        // `40s` in a row of values ends in a unit too.
        let by_unit = |cell: &str| unit_in(cell).is_some() && !cell.contains(char::is_numeric);
        match (length(named), span) {
            // Times may lack a zone, so a duration with its unit is surer.
            (Some(length @ Self::Length(_, Some(_))), _) => Some(length),
            (_, Some((start, end))) => Some(Self::StartAndEnd(start, end)),
            (named, None) => named
                .or_else(|| length(positions(header, |cell| by_unit(cell) || cell == "outage"))),
        }
    }

    /// The column that every incident has a value in.
    pub fn first(&self) -> usize {
        match *self {
            Self::Length(column, _) | Self::Rivals(column, _) => column,
            Self::StartAndEnd(start, _) => start.time,
        }
    }

    /// `outage (min)` is the length where `time to detect (min)` is not.
    fn length_among(header: &[String], candidates: Vec<usize>) -> Option<Self> {
        let is_plain = |&column: &usize| {
            let mut names = words(&header[column])
                .filter(|word| unit_in(word).is_none() && !FILLER_WORDS.contains(word))
                .peekable();
            names.peek().is_some()
                && names.all(|word| DURATION_WORDS.contains(&word) || OUTAGE_WORDS.contains(&word))
        };
        match (candidates.iter().copied().find(is_plain), &candidates[..]) {
            (Some(column), _) | (None, &[column]) => {
                Some(Self::Length(column, unit_in(&header[column])))
            }
            (None, &[first, second, ..]) => {
                let names = [first, second].map(|column| header[column].clone());
                Some(Self::Rivals(first, names))
            }
            (None, []) => None,
        }
    }
}

impl Moment {
    fn named_by(header: &[String], wanted: &[&str]) -> Option<Self> {
        let found = find(header, wanted, &["", "at", "time", "date"]);
        let with = |ending| {
            let has_ending =
                |&&column: &&usize| words(&header[column]).any(|word| word.ends_with(ending));
            found.iter().find(has_ending).copied()
        };
        let time = with("time").or(found.first().copied())?;
        let shared_date = header.iter().position(|cell| cell == "date");
        Some(Self {
            time,
            date: with("date").filter(|&date| date != time).or(shared_date),
        })
    }
}

/// The columns with the first of the `wanted` words that any has, so `started` wins over `created`
/// wherever they stand.
fn find(header: &[String], wanted: &[&str], suffixes: &[&str]) -> Vec<usize> {
    let with = |wanted| {
        let is_wanted = |word: &str| {
            word.strip_prefix(wanted)
                .is_some_and(|rest| suffixes.contains(&rest))
        };
        // `start time` is a time where `started by` is not.
        positions(header, |cell| {
            words(cell).any(is_wanted) && !words(cell).any(|word| word == "by")
        })
    };
    let mut found = wanted.iter().copied().map(with);
    found.find(|found| !found.is_empty()).unwrap_or_default()
}

fn positions(header: &[String], holds: impl Fn(&str) -> bool) -> Vec<usize> {
    (0..header.len())
        .filter(|&column| holds(&header[column]))
        .collect()
}
