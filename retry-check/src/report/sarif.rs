//! SARIF 2.1.0.

use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Report, advice, documentation, write_json};
use crate::rules::wording::printable;
use crate::rules::{Finding, Label, Level, RULES, Rule};
use crate::workspace::Workspace;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    column_kind: &'static str,
    results: Results<'a>,
}

/// Built one at a time, so that memory does not grow with the report.
struct Results<'a> {
    workspace: &'a Workspace,
    repository: &'a Path,
    findings: &'a [Finding],
}

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let driver = json!({ "name": "cargo-retry-check", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.map(rule) });
    let workspace = report.workspace;
    let results = Results {
        workspace,
        repository: workspace.repository_root(),
        findings: &report.verdict.findings,
    };
    let run = Run {
        tool: json!({ "driver": driver }),
        column_kind: "unicodeCodePoints",
        results,
    };
    write_json(
        &Log {
            schema: SCHEMA,
            version: "2.1.0",
            runs: [run],
        },
        out,
    )
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": rule.summary },
        "help": { "text": rule.explanation, "markdown": documentation::rule_body(rule) },
        "defaultConfiguration": {
            "enabled": rule.level.is_some(),
            "level": rule.level.unwrap_or(Level::Warning).name(),
        },
    })
}

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.findings.iter().map(|finding| self.result(finding)))
    }
}

impl Results<'_> {
    fn result(&self, finding: &Finding) -> Value {
        let mut lines = advice(finding);
        lines.insert(0, finding.message.clone());
        let mut result = json!({
            "ruleId": finding.rule.name,
            "ruleIndex": RULES.iter().position(|rule| *rule == finding.rule),
            "level": finding.level.name(),
        });
        result["message"] = message(&lines);
        result["locations"] = vec![self.location(&finding.primary)].into();
        if !finding.related.is_empty() {
            let numbered = finding.related.iter().enumerate().map(|(id, label)| {
                let mut location = self.location(label);
                location["id"] = id.into();
                location
            });
            result["relatedLocations"] = numbered.collect();
        }
        if !finding.trail.is_empty() {
            let labels = [&finding.primary].into_iter().chain(&finding.trail);
            let steps = labels.map(|label| object("location", self.location(label)));
            let flow = object("locations", steps.collect());
            result["codeFlows"] = vec![object("threadFlows", vec![flow].into())].into();
        }
        result
    }

    fn location(&self, label: &Label) -> Value {
        let place = &label.place;
        let mut location = json!({ "physicalLocation": {
            "artifactLocation": { "uri": uri(&self.workspace.path_from(self.repository, &place.file)) },
            "region": { "startLine": place.line.max(1), "startColumn": place.column + 1 },
        }});
        if !place.function.is_empty() {
            location["logicalLocations"] =
                json!([{ "fullyQualifiedName": &*place.function, "kind": "function" }]);
        }
        if !label.text.is_empty() {
            location["message"] = message(std::slice::from_ref(&label.text));
        }
        location
    }
}

/// Unlike `json!`, this does not copy the value.
fn object(key: &str, value: Value) -> Value {
    Value::from_iter([(key, value)])
}

/// In SARIF's plain text, `{0}` is a placeholder and `[text](target)` a link.
fn message(lines: &[String]) -> Value {
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    let text = lines
        .join("\n")
        .replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "] (");
    object("text", text.into())
}

fn uri(path: &str) -> String {
    let encoded = utf8_percent_encode(path, ESCAPED_IN_PATH).to_string();
    match Path::new(path).is_absolute() {
        true => format!(
            "file:///{}",
            encoded.trim_start_matches('/').replacen("%3A", ":", 1)
        ),
        false => encoded,
    }
}
