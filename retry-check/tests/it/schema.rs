//! The JSON Schema of `retry.toml` accepts what the checker accepts, and nothing else.
//!
//! Only limits that a schema cannot state, such as 30 days for a duration, are left out.

use std::collections::BTreeSet;
use std::error::Error;

use boon::{Compiler, SchemaIndex, Schemas};
use retry_check::catalogue::read_entries;
use retry_check::waivers::Settings;
use retry_check::workspace::Workspace;
use serde_json::{Value, json};

use crate::fixture::Fixture;

const SCHEMA: &str = include_str!("../../../docs/retry.schema.json");

/// A file with every table, each with few keys beyond those it needs.
const FILE: &str = "
[policy.p]
max_attempts = 3
base_delay = '1s'
attempt_timeout = '1s'
deadline = '1m'
idempotent = true
budget = { max_tokens = 10, token_ratio = 0.1 }

[rules]

[[allow]]
rule = 'nested-retry'
outer = 'app::*'
reason = 'on purpose'

[[owner]]
functions = ['app::send']
attempts = 3

[[owner]]
package = 'sdk'
types = ['Client']
methods = ['send']
attempts = 3
powers = { base = 'from_millis', factor = 'factor' }
";

/// Each table's place in [`FILE`] and in the schema.
const TABLES: &[(&str, &str)] = &[
    ("", ""),
    ("/policy/p", "/definitions/policy"),
    ("/policy/p/budget", "/definitions/policy/properties/budget"),
    ("/rules", "/properties/rules"),
    ("/allow/0", "/definitions/allow"),
    ("/owner/0", "/definitions/owner"),
    ("/owner/1", "/definitions/owner"),
    ("/owner/1/powers", "/definitions/owner/properties/powers"),
];

/// A word that is close to no other, so that the checker answers it with all that it knows.
const UNKNOWN: &str = "zzzzzzzzzzzz";

/// Values of every type, on both sides of every bound.
const VALUES: &str = r#"[
    null, true, false, -1, 0, 1, 2, 255, 256, 0.0009, 0.001, 0.5, 1.5,
    1000000, 1000001, 4294967294, 4294967295, 4294967296,
    "", " ", "0", "0s", "5", "1.5s", "2m 30s", "3 days", "7µs", "1S", "s", "none", "unlimited",
    "A::b(_, n)", "b(", [], [1], [""], ["1s"], ["my-app::é::*"], ["crate::f"], ["b(n)"],
    {}, {"a": 1}, {"a": 0}, {"a": "n"}, {"a(_, n)": "n + 1"}, {"a(n)": "n+2"}, {"a(": 1}
]"#;

struct Judges {
    schema: Value,
    compiled: (Schemas, SchemaIndex),
    workspace: Fixture,
}

impl Judges {
    fn new() -> Self {
        let schema: Value = serde_json::from_str(SCHEMA).unwrap();
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        compiler.add_resource("urn:retry", schema.clone()).unwrap();
        let index = compiler.compile("urn:retry", &mut schemas).unwrap();
        Self {
            schema,
            compiled: (schemas, index),
            workspace: Fixture::new("fn main() {}"),
        }
    }

    fn keys(&self, table: &str) -> BTreeSet<String> {
        let properties = self.schema.pointer(table).unwrap()["properties"].as_object();
        properties.unwrap().keys().cloned().collect()
    }

    /// The checker's reason for refusing the file, if it does.
    fn refusal(&self, file: &Value) -> Option<String> {
        let text = toml::to_string(file).unwrap();
        self.workspace.write("retry.toml", &text);
        // The file's three readers, without the analysis, which would take most of the time.
        let read = || -> Result<(), Box<dyn Error>> {
            let manifest = self.workspace.root.join("Cargo.toml");
            Settings::read(&Workspace::load(Some(&manifest), false)?)?;
            read_entries(&text, false)?;
            Ok(())
        };
        read().err().map(|error| error.to_string())
    }

    /// The choices that the checker lists when it refuses the file.
    fn choices(&self, file: &Value) -> BTreeSet<String> {
        let refusal = self.refusal(file).unwrap_or_default();
        let listed = refusal.split("expected ").nth(1).unwrap_or_default();
        let quoted = listed.lines().next().unwrap_or_default().split('`');
        quoted.skip(1).step_by(2).map(str::to_owned).collect()
    }

    /// Whether both accept the file.
    fn agreed_verdict(&self, file: &Value) -> bool {
        let (schemas, index) = &self.compiled;
        let (by_schema, refusal) = (schemas.validate(file, *index), self.refusal(file));
        assert_eq!(
            by_schema.is_ok(),
            refusal.is_none(),
            "{file}\n{by_schema:?}\n{refusal:?}"
        );
        refusal.is_none()
    }
}

/// [`FILE`] with these keys of one table set; null removes a key.
fn file_with(table: &str, changes: &[(&str, &Value)]) -> Value {
    let mut file: Value = toml::from_str(FILE).unwrap();
    let table = file.pointer_mut(table).unwrap().as_object_mut().unwrap();
    for &(key, value) in changes {
        match value {
            Value::Null => table.remove(key),
            _ => table.insert(key.to_owned(), value.clone()),
        };
    }
    file
}

/// Every word that the schema offers as a value, at any depth.
fn offered(schema: &Value) -> Vec<Value> {
    let fields = schema.as_object().into_iter().flatten();
    let in_fields = fields.flat_map(|(keyword, value)| match keyword.as_str() {
        "enum" => value.as_array().unwrap().clone(),
        "const" => vec![value.clone()],
        _ => offered(value),
    });
    let items = schema.as_array().into_iter().flatten();
    in_fields.chain(items.flat_map(offered)).collect()
}

#[test]
fn each_table_has_the_keys_that_the_checker_knows() {
    let judges = Judges::new();
    for (in_file, in_schema) in TABLES {
        let file = file_with(in_file, &[(UNKNOWN, &json!(1))]);
        assert!(!judges.agreed_verdict(&file));
        assert_eq!(judges.keys(in_schema), judges.choices(&file));
    }
}

#[test]
fn each_key_takes_the_same_values() {
    let judges = Judges::new();
    let values: Vec<Value> = serde_json::from_str(VALUES).unwrap();
    for (in_file, in_schema) in TABLES {
        for key in judges.keys(in_schema) {
            let with = |value: &Value| file_with(in_file, &[(&key, value)]);
            let mut words = offered(&judges.schema.pointer(in_schema).unwrap()["properties"][&key]);
            for unknown in [json!(UNKNOWN), json!([UNKNOWN])] {
                words.extend(judges.choices(&with(&unknown)).into_iter().map(Value::from));
            }
            let words = words.into_iter().flat_map(|word| [json!([word]), word]);
            // The grammar of version requirements is Cargo's, and the schema does not repeat it.
            let is_version = |value: &Value| key == "versions" && value.is_string();
            let values = values.iter().filter(|value| !is_version(value)).cloned();
            for value in words.chain(values) {
                judges.agreed_verdict(&with(&value));
            }
        }
    }
}

#[test]
fn the_same_keys_of_a_policy_contradict_each_other() {
    let judges = Judges::new();
    let choices = json!({
        "max_attempts": [null, null, 1, 3, "unlimited"],
        "max_retries": [null, null, null, 0, 2],
        "backoff": [null, null, "exponential", "linear"],
        "base_delay": [null, "1s"],
        "delays": [null, null, ["1s"]],
        "factor": [null, null, 3],
        "idempotent": [true, false],
        "retry_on": [null, ["throttled"], ["conflict", "unclassified"], ["unavailable"]],
        "fallback_on": [null, ["permanent"], ["timeout"]],
    });
    let mut rng = fastrand::Rng::with_seed(0);
    let verdicts = (0..600).map(|_| {
        let changes: Vec<_> = (choices.as_object().unwrap().iter())
            .map(|(key, values)| (&**key, rng.choice(values.as_array().unwrap()).unwrap()))
            .collect();
        judges.agreed_verdict(&file_with("/policy/p", &changes))
    });
    assert!(verdicts.filter(|&is_valid| is_valid).count() > 30);
}

#[test]
fn the_built_in_catalogue_is_valid_as_a_users_file() {
    let catalogue = toml::from_str(include_str!("../../src/catalogue/owners.toml")).unwrap();
    assert!(Judges::new().agreed_verdict(&catalogue));
}
