//! What the calls of a log did and cost, by function and label.

use std::collections::BTreeMap;

use serde::Serialize;

use super::call_log::{Call, Text};
use crate::plan::units::Millis;

/// Further values of a label, as of one that holds a request's id, are counted together.
const MAX_LABEL_VALUES: usize = 100;
const OTHER_VALUES: &str = "(other values)";

#[derive(Debug, Serialize)]
pub(in crate::plan) struct Usage {
    pub calls: u64,
    /// Records that the runtime dropped before they were written.
    pub dropped_records: u64,
    pub skipped_lines: u64,
    /// The first skipped line, and why.
    pub first_skipped: Option<String>,
    pub functions: BTreeMap<String, Function>,
}

#[derive(Debug, Default, Serialize)]
pub(in crate::plan) struct Function {
    #[serde(flatten)]
    pub tally: Tally,
    /// By a label's name, then its value. A call counts under its last value; an attempt and its
    /// numbers count under their own, so that a fallback's cost is not put down to the primary.
    pub labels: BTreeMap<String, BTreeMap<String, Tally>>,
}

#[derive(Debug, Default, Serialize)]
pub(in crate::plan) struct Tally {
    pub calls: u64,
    pub attempts: u64,
    pub most_attempts: u32,
    /// Of whole calls, waits included.
    pub latency: Option<Latency>,
    pub stops: BTreeMap<String, u64>,
    pub numbers: BTreeMap<String, f64>,
    #[serde(skip)]
    latencies_ms: Vec<f64>,
}

#[derive(Debug, Serialize)]
pub(in crate::plan) struct Latency {
    #[serde(rename = "p50_ms")]
    pub p50: Millis,
    #[serde(rename = "p90_ms")]
    pub p90: Millis,
    #[serde(rename = "p99_ms")]
    pub p99: Millis,
    #[serde(rename = "max_ms")]
    pub max: Millis,
}

#[derive(Default)]
pub(super) struct Counter(BTreeMap<String, Function>);

impl Counter {
    pub fn add(&mut self, call: &Call<'_>) {
        let function = entry(&mut self.0, &call.function);
        function.tally.add_call(call);
        function
            .tally
            .add_attempts(call.attempt_count, &call.numbers);
        for (name, last_value) in &call.labels {
            let values = entry(&mut function.labels, &name.0);
            label_tally(values, last_value).add_call(call);
            for attempt in &call.attempts {
                let value = attempt.labels.get(name).unwrap_or(last_value);
                label_tally(values, value).add_attempts(1, &attempt.numbers);
            }
        }
    }

    pub fn finish(
        mut self,
        dropped_records: u64,
        skipped_lines: u64,
        first_skipped: Option<String>,
    ) -> Usage {
        for function in self.0.values_mut() {
            function.tally.rank_latencies();
            let by_label = function.labels.values_mut().flat_map(BTreeMap::values_mut);
            by_label.for_each(Tally::rank_latencies);
        }
        let calls = self.0.values().map(|function| function.tally.calls).sum();
        Usage {
            calls,
            dropped_records,
            skipped_lines,
            first_skipped,
            functions: self.0,
        }
    }
}

impl Tally {
    fn add_call(&mut self, call: &Call<'_>) {
        self.calls += 1;
        self.most_attempts = self.most_attempts.max(call.attempt_count);
        self.latencies_ms.push(call.elapsed_ms);
        *entry(&mut self.stops, &call.stop) += 1;
    }

    fn add_attempts(&mut self, count: u32, numbers: &BTreeMap<Text<'_>, f64>) {
        self.attempts += u64::from(count);
        for (name, number) in numbers {
            *entry(&mut self.numbers, &name.0) += number;
        }
    }

    fn rank_latencies(&mut self) {
        let mut latencies = std::mem::take(&mut self.latencies_ms);
        let count = latencies.len();
        let mut at = |percentile: usize| {
            let rank = (count * percentile).div_ceil(100) - 1;
            Millis::from_f64(*latencies.select_nth_unstable_by(rank, f64::total_cmp).1)
        };
        self.latency = (count > 0).then(|| Latency {
            p50: at(50),
            p90: at(90),
            p99: at(99),
            max: at(100),
        });
    }
}

fn label_tally<'m>(values: &'m mut BTreeMap<String, Tally>, value: &Text<'_>) -> &'m mut Tally {
    let has_room = values.len() < MAX_LABEL_VALUES || values.contains_key(&*value.0);
    entry(values, if has_room { &value.0 } else { OTHER_VALUES })
}

/// The value under `key`, added if need be. Unlike `BTreeMap::entry`, it copies only a new key.
pub(super) fn entry<'m, V: Default>(map: &'m mut BTreeMap<String, V>, key: &str) -> &'m mut V {
    if map.contains_key(key) {
        return map.get_mut(key).expect("the key was just found");
    }
    map.entry(key.to_owned()).or_default()
}
