//! Past outages, from a table of incidents or from the runtime's call log.

mod call_log;
mod cells;
mod columns;
mod episodes;
mod lengths;
mod table;
mod usage;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use retry_policy::Policy;
use serde::Serialize;

pub(super) use lengths::{Lengths, Percentile};
pub(super) use usage::{Tally, Usage};

use super::Error;
use lengths::Observation;

/// What a file of incidents holds.
#[derive(Debug)]
pub(super) struct History {
    /// Every outage.
    all: Lengths,
    /// From a call log, the outages that each policy's calls met.
    by_policy: std::collections::HashMap<String, Lengths>,
    /// From a call log, what the calls did.
    pub usage: Option<Usage>,
}

/// How a policy fares against past outages.
#[derive(Debug, Serialize)]
pub(super) struct Incidents {
    /// Whether only the outages that this policy's own calls met are counted.
    pub own_calls_only: bool,
    pub count: usize,
    /// The outages whose end was never seen.
    pub lower_bounds: usize,
    pub lengths: Vec<Percentile>,
    /// The share that the policy survives; `None` if there was no outage.
    pub survived: Option<f64>,
    /// The share that lasted longer than any whose end was seen. It counts as not survived.
    pub unknown: f64,
}

impl History {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let read = || -> Result<Self, Error> {
            let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
            if file.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
                file.consume('\u{feff}'.len_utf8());
            }
            if file.fill_buf()?.trim_ascii_start().starts_with(b"{") {
                return Ok(call_log::read(file)?);
            }
            let all = Lengths::estimate(table::read(file)?);
            Ok(Self {
                all,
                by_policy: Default::default(),
                usage: None,
            })
        };
        read().map_err(|reason| Error::from(format!("cannot read `{}`: {reason}", path.display())))
    }

    /// The outages to hold a policy against: those of its own calls if it made any, else all.
    pub fn lengths(&self, policy: Option<&str>) -> &Lengths {
        self.own_lengths(policy).unwrap_or(&self.all)
    }

    pub fn judge(&self, name: Option<&str>, policy: &Policy<'_>) -> Incidents {
        let lengths = self.lengths(name);
        Incidents {
            own_calls_only: self.own_lengths(name).is_some(),
            count: lengths.count,
            lower_bounds: lengths.lower_bounds,
            lengths: lengths.percentiles(),
            survived: (lengths.count > 0).then(|| lengths.survived(policy)),
            unknown: lengths.unknown_share(),
        }
    }

    fn own_lengths(&self, policy: Option<&str>) -> Option<&Lengths> {
        self.by_policy.get(policy?)
    }
}
