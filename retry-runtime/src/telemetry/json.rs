//! The lines of the call log. Within a version, fields are only ever added.

use std::time::{Duration, UNIX_EPOCH};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::events::milliseconds;
use super::{AttemptRecord, Notes, Record};

const VERSION: u32 = 1;

pub(super) fn call_line(record: &Record) -> Vec<u8> {
    let mut line = Vec::with_capacity(512);
    serde_json::to_writer(&mut line, &Json(record))
        .expect("every key is a string, and a `Vec` accepts every write");
    line.push(b'\n');
    line
}

pub(super) fn dropped_line(records: u64) -> String {
    format!("{{\"version\":{VERSION},\"dropped\":{records}}}\n")
}

/// Keeps the format out of the public types. Serde's derive would add a macro to users' builds.
struct Json<'a, T: ?Sized>(&'a T);

impl Serialize for Json<'_, Record> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let record = self.0;
        let since_epoch = record.started_at.duration_since(UNIX_EPOCH);
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("version", &VERSION)?;
        map.serialize_entry(
            "started_at_ms",
            &since_epoch.unwrap_or_default().as_millis(),
        )?;
        map.serialize_entry("function", record.function)?;
        map.serialize_entry("policy", record.policy)?;
        map.serialize_entry("stop", record.outcome.name())?;
        map.serialize_entry("elapsed_ms", &Json(&record.elapsed))?;
        map.serialize_entry("attempt_count", &record.attempt_count)?;
        map.serialize_entry("attempts", &Json(record.attempts.as_slice()))?;
        serialize_notes(&mut map, &record.notes)?;
        map.end()
    }
}

impl Serialize for Json<'_, [AttemptRecord]> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Json))
    }
}

impl Serialize for Json<'_, AttemptRecord> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let attempt = self.0;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("start_ms", &Json(&attempt.start))?;
        map.serialize_entry("latency_ms", &Json(&attempt.latency))?;
        map.serialize_entry("class", &attempt.class.map(|class| class.name()))?;
        if let Some(hint) = &attempt.retry_after {
            map.serialize_entry("retry_after_ms", &Json(hint))?;
        }
        if let Some(wait) = &attempt.wait {
            map.serialize_entry("wait_ms", &Json(wait))?;
        }
        if attempt.is_fallback {
            map.serialize_entry("fallback", &true)?;
        }
        if let Some(error) = &attempt.error {
            map.serialize_entry("error", error)?;
        }
        serialize_notes(&mut map, &attempt.notes)?;
        map.end()
    }
}

impl Serialize for Json<'_, Duration> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(milliseconds(*self.0))
    }
}

fn serialize_notes<M: SerializeMap>(map: &mut M, notes: &Notes) -> Result<(), M::Error> {
    if !notes.numbers.is_empty() {
        map.serialize_entry("numbers", &notes.numbers)?;
    }
    if !notes.labels.is_empty() {
        map.serialize_entry("labels", &notes.labels)?;
    }
    Ok(())
}
