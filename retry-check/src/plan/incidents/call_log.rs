//! Streams the runtime's call log: one JSON object a line.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, Read};

use retry_policy::Class;
use serde::Deserialize;

use super::episodes::Evidence;
use super::usage::{Counter, entry};
use super::{History, Lengths, Observation};

/// The newest version of the format that is known here.
const VERSION: u32 = 1;

const MAX_LINE_BYTES: u64 = 16 << 20;

/// A string that is copied only if it holds an escape.
#[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Text<'l>(#[serde(borrow)] pub Cow<'l, str>);

#[derive(Debug, Deserialize)]
pub(super) struct Call<'l> {
    version: u32,
    started_at_ms: f64,
    #[serde(borrow)]
    pub function: Cow<'l, str>,
    #[serde(borrow)]
    policy: Cow<'l, str>,
    #[serde(borrow)]
    pub stop: Cow<'l, str>,
    pub elapsed_ms: f64,
    pub attempt_count: u32,
    pub attempts: Vec<Attempt<'l>>,
    #[serde(default)]
    pub numbers: BTreeMap<Text<'l>, f64>,
    #[serde(default)]
    pub labels: BTreeMap<Text<'l>, Text<'l>>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Attempt<'l> {
    start_ms: f64,
    latency_ms: f64,
    #[serde(borrow)]
    class: Option<Text<'l>>,
    #[serde(default)]
    fallback: bool,
    #[serde(default)]
    pub numbers: BTreeMap<Text<'l>, f64>,
    #[serde(default)]
    pub labels: BTreeMap<Text<'l>, Text<'l>>,
}

/// What is known of a line that is no call.
#[derive(Deserialize)]
struct Other {
    version: u32,
    /// Records that the writer could not keep up with.
    dropped: Option<u64>,
}

/// A line that cannot be read, as when a crash cut it short, is counted and skipped.
pub(super) fn read(mut file: impl BufRead) -> io::Result<History> {
    let mut counter = Counter::default();
    let mut evidence = BTreeMap::<String, BTreeMap<String, Evidence>>::new();
    let (mut dropped, mut skipped, mut first_fault) = (0_u64, 0, None);
    let mut buffer = Vec::new();
    for number in 1_u64.. {
        let fault = |reason: &str| format!("line {number}: {reason}");
        buffer.clear();
        match file
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut buffer)? as u64
        {
            0 => break,
            MAX_LINE_BYTES => return Err(io::Error::other(fault("longer than 16 MiB"))),
            _ if buffer.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let line = buffer.trim_ascii();
        let reason = match serde_json::from_slice::<Call<'_>>(line) {
            Ok(call) if call.version <= VERSION => {
                counter.add(&call);
                add_evidence(
                    entry(entry(&mut evidence, &call.policy), &call.function),
                    &call,
                );
                continue;
            }
            Ok(_) => String::new(),
            Err(error) if error.is_eof() => "cut short".to_owned(),
            Err(error) => {
                format!("not a record of a call ({error})").replace(" at line 1 ", " at ")
            }
        };
        match serde_json::from_slice(line) {
            Ok(Other { version, .. }) if version > VERSION => {
                let reason = format!("the log has version {version}; update cargo-retry-check");
                return Err(io::Error::other(fault(&reason)));
            }
            Ok(Other {
                dropped: Some(records),
                ..
            }) => dropped = dropped.saturating_add(records),
            _ => {
                skipped += 1;
                first_fault.get_or_insert_with(|| fault(&reason));
            }
        }
    }
    if let Some(fault) = first_fault.as_ref().filter(|_| evidence.is_empty()) {
        return Err(io::Error::other(fault.clone()));
    }

    let mut all = Vec::new();
    let mut by_policy = HashMap::new();
    for (policy, functions) in evidence {
        let outages: Vec<Observation> = functions
            .into_values()
            .flat_map(Evidence::outages)
            .collect();
        all.extend(&outages);
        by_policy.insert(policy, Lengths::estimate(outages));
    }
    let usage = Some(counter.finish(dropped, skipped, first_fault));
    Ok(History {
        all: Lengths::estimate(all),
        by_policy,
        usage,
    })
}

fn add_evidence(evidence: &mut Evidence, call: &Call<'_>) {
    // A fallback's answer says nothing of the service that failed.
    let mut attempts = call
        .attempts
        .iter()
        .filter(|attempt| !attempt.fallback)
        .peekable();
    while let Some(attempt) = attempts.next() {
        let start = call.started_at_ms + attempt.start_ms;
        match (
            attempt
                .class
                .as_ref()
                .map(|class| Class::from_name(&class.0)),
            attempts.peek(),
        ) {
            (None, _) if call.stop == "success" => evidence.add_success(start),
            // Whatever its class, a failure that was retried is one that the policy must outlast.
            (Some(_), Some(next)) => {
                evidence.add_failure(start, call.started_at_ms + next.start_ms)
            }
            (Some(Some(class)), None) if class.is_transient() => {
                evidence.add_failure(start, start + attempt.latency_ms);
            }
            _ => {}
        }
    }
}
