//! The built-in catalogue, and a user's `[[owner]]`.

use retry_check::catalogue::{KEYS, read_entries};

use crate::fixture::Fixture;
use crate::marks::{assert_samples, count, faults, package, samples};

const PAGE: &str = include_str!("../../../docs/owners.md");

#[track_caller]
fn assert_marks(tables: &str, sample: &str) {
    assert!(sample.contains("//~"));
    assert_eq!(faults(tables, sample.trim_start()), [""; 0]);
}

/// The counts of a package's owners.
fn counts(fixture: &Fixture) -> Vec<String> {
    fixture.json(&[])["owners"]
        .as_array()
        .unwrap()
        .iter()
        .map(count)
        .collect()
}

#[test]
fn each_sample_has_the_owners_that_it_marks() {
    assert_samples("catalogue");
}

#[test]
fn each_entry_has_a_sample_and_a_place_in_the_manual() {
    let samples = samples("catalogue");
    let dependencies = samples.iter().flat_map(|(_, sample)| sample.lines());
    let sampled: Vec<_> = dependencies
        .filter_map(|line| line.strip_prefix("//: ")?.split(' ').next())
        .collect();
    let documented: Vec<_> = PAGE.split('`').collect();
    for entry in read_entries(include_str!("../../src/catalogue/owners.toml"), true).unwrap() {
        let is_in = |names: &[&str]| {
            names
                .iter()
                .any(|name| entry.is_of(&name.replace('-', "_")))
        };
        assert!(is_in(&sampled) && is_in(&documented), "{}", entry.name);
    }
}

#[test]
fn the_manual_explains_each_key() {
    for key in KEYS {
        assert!(PAGE.contains(&format!("| `{key}` |")), "{key}");
    }
}

#[test]
fn the_manuals_examples_have_the_owners_that_they_mark() {
    let (mut tables, mut examples) = ("", 0);
    for block in PAGE.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("toml", text) => tables = text,
            ("rust", sample) => {
                assert_marks(std::mem::take(&mut tables), sample);
                examples += 1;
            }
            _ => {}
        }
    }
    assert_eq!(examples, PAGE.matches("```rust").count());
    assert_eq!(tables, "", "a table has no code after it");
}

#[test]
fn the_locked_version_chooses_the_entry() {
    let kube = "async fn list(pods: kube::Api<Pod>) { pods.list().await; }";
    let openai = "async fn list() { async_openai::Client::new().models().list().await; }";
    let cases: [(_, _, _, &[&str]); 5] = [
        ("kube", "3.1.0", kube, &[]),
        ("kube", "4.0.0", kube, &["16"]),
        ("kube", "4.0.0-rc.1", kube, &["16"]),
        ("async-openai", "0.36.1", openai, &["unknown"]),
        ("async-openai", "0.37.0", openai, &["4"]),
    ];
    for (name, version, source, expected) in cases {
        let fixture = package("", &format!("//: {name} = '*'\n{source}"));
        let lock = format!(
            "version = 4\n[[package]]\nname = '{name}'\nversion = '{version}'\nsource = 'registry+index'"
        );
        fixture.write("Cargo.lock", lock);
        assert_eq!(counts(&fixture), expected, "{name} {version}");
    }
}

#[test]
fn a_client_without_its_retry_feature_is_no_owner() {
    let with = |features: &str| {
        counts(&package("", &format!(
            "//: octocrab = {{ version = '0.55', default-features = false, features = [{features}] }}
            async fn user() {{ octocrab::instance().current().user().await; }}"
        )))
    };
    assert_eq!(with("'retry'"), ["4"]);
    assert_eq!(with("'rustls'"), [""; 0]);
}

#[test]
fn a_client_nests_for_certain_only_if_it_is_seen_to_retry() {
    let fixture = package(
        "",
        r#"
        //: aws-config = "1"
        //: aws-sdk-sqs = "1"
        use aws_config::retry::RetryConfig;
        use aws_sdk_sqs::Client;
        use retry_runtime::retry;
        #[retry(policy = "two")]
        async fn built() { Client::new(&aws_config::load_from_env().await).list_queues().send().await }
        #[retry(policy = "two")]
        pub async fn given(client: &Client) { client.list_queues().send().await }
        #[retry(policy = "two")]
        async fn off() {
            let config = aws_config::from_env().retry_config(RetryConfig::disabled()).load().await;
            Client::new(&config).list_queues().send().await
        }
    "#,
    );
    assert_eq!(
        fixture.findings(),
        [
            "nested-retry app::built > app::built = 6",
            "possible-nested-retry app::given > app::given = ?",
        ]
    );
}

#[test]
fn a_private_sdk_nests_with_its_name_and_its_switch() {
    let tables = "[[owner]]\nname = 'the billing SDK'\npackage = 'billing-sdk'\ntypes = ['Client']
        methods = ['charge']\nattempts = 5\noff = '.no_retries()'";
    let fixture = package(
        tables,
        r#"
        //: billing-sdk = "1"
        #[retry_runtime::retry(policy = "three")]
        pub async fn pay(client: &billing_sdk::Client) { client.quote().await; client.charge().await }
    "#,
    );
    assert_eq!(
        fixture.findings(),
        ["nested-retry app::pay > app::pay = 15"]
    );
    assert_eq!(
        fixture.json(&[])["findings"][0]["inner"]["kind"],
        "declared"
    );
    let out = fixture.run(&[]).out;
    assert!(
        out.contains("the billing SDK") && out.contains(".no_retries()"),
        "{out}"
    );
}

#[test]
fn foreign_functions_are_declared_by_path() {
    let tables = "[[owner]]\nattempts = 4
        functions = ['mesh-client::http::post', 'mesh_client::Channel::call', 'mesh_client::Queue::*']";
    assert_marks(tables, "
        //: mesh-client = '1'
        //: other = '1'
        use mesh_client::http::post as submit;
        async fn calls(channel: mesh_client::Channel, queue: &mesh_client::Queue, other: other::Channel) {
            mesh_client::http::post().await; //~ 4
            submit().await; //~ 4
            channel.call().await; //~ 4
            mesh_client::Channel::call(&channel).await; //~ 4
            queue.push().await; //~ 4
            mesh_client::http::get().await;
            channel.close().await;
            other::post().await;
            other.call().await;
        }
    ");
}

#[test]
fn a_gateway_of_the_workspace_nests_both_ways() {
    let fixture = package(
        "[[owner]]\nfunctions = ['app::Gateway::*']\nattempts = 5",
        r#"
        use retry_runtime::retry;
        struct Gateway;
        impl Gateway { async fn send(&self) { wire().await } }
        #[retry(policy = "two")] async fn wire() {}
        #[retry(policy = "three")] async fn job(gateway: &Gateway) { gateway.send().await }
    "#,
    );
    assert_eq!(
        fixture.findings(),
        [
            "nested-retry app::Gateway::send > app::wire = 10",
            "nested-retry app::job > app::Gateway::send = 30",
        ]
    );
}

#[test]
fn a_declared_helper_repeats_its_operation_and_no_other_argument() {
    let tables = "[[owner]]\nfunctions = ['app::persist', 'steady::run']\noperation = 1\nattempts = 5
        [[owner]]\nfunctions = ['app::Runner::run', 'steady::Runner::run']\noperation = 1\nattempts = 4";
    let fixture = package(
        tables,
        r#"
        //: steady = "1"
        struct Runner;
        impl Runner { fn run(&self, operation: impl Fn()) {} }
        fn persist(label: &str, operation: impl Fn(), on_failure: impl Fn()) {}
        #[retry_runtime::retry(policy = "two")] fn send() {}
        fn own(label: &str) { persist(label, || send(), || ()) }
        fn foreign(label: &str) { steady::run(label, send) }
        fn own_method(runner: Runner) { runner.run(send) }
        fn foreign_method(runner: steady::Runner) { runner.run(send) }
        fn other_argument() { persist("x", || (), send) }
    "#,
    );
    assert_eq!(
        fixture.findings(),
        [
            "nested-retry app::own > app::send = 10",
            "nested-retry app::foreign > app::send = 10",
            "nested-retry app::own_method > app::send = 8",
            "nested-retry app::foreign_method > app::send = 8",
        ]
    );
}

#[test]
fn a_correction_sets_the_count_of_loops_helpers_and_clients() {
    let tables = "[[owner]]\ninside = ['app::counted', 'app::helper', 'app::sdk::*']\nattempts = 6
        [[owner]]\ninside = ['app::poll']\nattempts = 1";
    assert_marks(
        tables,
        "
        //: aws-sdk-sqs = '1'
        fn counted() { while read().is_err() {} } //~ 6
        fn untouched() { while read().is_err() {} } //~ unlimited
        fn poll() { while read().is_err() {} }
        fn helper(operation: impl Fn() -> std::io::Result<()>) { while operation().is_err() {} }
        fn job() { helper(read) } //~ 6
        mod sdk {
            async fn list(client: aws_sdk_sqs::Client) { client.list_queues().send().await; } //~ 6
        }
    ",
    );
}

#[test]
fn a_users_entry_replaces_the_catalogues() {
    let tables =
        "[[owner]]\npackage = 'aws-sdk-sqs'\ntypes = ['Client']\nmethods = ['send']\nattempts = 10";
    assert_marks(
        tables,
        "
        //: aws-sdk-sns = '1'
        //: aws-sdk-sqs = '1'
        async fn list(queues: aws_sdk_sqs::Client, topics: aws_sdk_sns::Client) {
            queues.list_queues().send().await; //~ 10
            topics.list_topics().send().await; //~ 3
        }
    ",
    );
}

#[test]
fn an_invalid_table_is_refused_at_its_line() {
    let client = "package = 'sdk'\ntypes = ['Client']\nmethods = ['send']\nattempts = 3";
    let with = |more: &str| format!("{client}\n{more}");
    // The fault is in each table's last line, but for those that lack something.
    let cases = [
        ("functions = ['app::f']".into(), "missing key `attempts`"),
        (
            "attempts = 3".into(),
            "with `functions`, `types` or `inside`",
        ),
        (
            "package = 'sdk'\ntypes = ['Client']\nattempts = 3".into(),
            "goes together with `methods`",
        ),
        (
            "package = 'sdk'\nmethods = ['send']\nattempts = 3".into(),
            "goes together with `methods`",
        ),
        ("attempts = 3\ntypes = ['Client']".into(), "needs `package`"),
        (
            "inside = ['app::f']\nattempts = 0".into(),
            "a whole number from 1",
        ),
        (
            "inside = ['app::f']\nattempts = 'unlimted'".into(),
            "`unlimited`",
        ),
        (
            "attempts = 3\nfunctions = ['send']".into(),
            "starts with a crate's name",
        ),
        (
            "attempts = 3\ninside = ['crate::f']".into(),
            "starts with a crate's name",
        ),
        (
            "attempts = 3\nfunctions = 'app::f'".into(),
            "must be an array",
        ),
        (with("method = ['send']"), "`methods`"),
        (with("versions = 'latest'"), "not a version requirement"),
        (with("operation = -1"), "from 0 to 255"),
        (with("awaited = 'yes'"), "`true` or `false`"),
        (with("layers = ['Layer::new(']"), "never closed"),
        (with("layers = ['.layer']"), "expected a name such as"),
        (with("settings = { retries = 'n+1' }"), "as in `retries(n)`"),
        (with("settings = { 'retries(n)' = 'n+2' }"), "`n+1`"),
        (with("defaults = { 'new(n)' = 'n' }"), "`unknown`"),
        (with("powers = { base = 'new' }"), "missing key `factor`"),
    ];
    let fixture = Fixture::new("fn main() {}");
    for (index, (table, cause)) in cases.into_iter().enumerate() {
        fixture.write("retry.toml", format!("[[owner]]\n{table}\n"));
        let run = fixture.run(&[]);
        let line = if index < 4 {
            1
        } else {
            1 + table.lines().count()
        };
        assert_eq!(run.code, 2, "{table}");
        assert!(
            run.err.contains(cause) && run.err.contains(&format!("retry.toml:{line}:")),
            "{}",
            run.err
        );
    }
}
