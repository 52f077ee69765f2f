//! Each rule, firing and silent, and whether the fixes that it offers work.

use expect_test::expect_file;
use retry_check::rules::RULES;
use serde_json::Value;

use crate::fixture::{Fixture, default_policies};
use crate::waivers::owner;
use crate::workspace::package;

const NONE: [&str; 0] = [];

/// A policy's table: three idempotent attempts without jitter, and these further lines.
fn policy(name: &str, lines: &str) -> String {
    let mut table = format!("[policy.{name}]\n{lines}\n");
    for default in [
        "max_attempts = 3",
        "base_delay = \"100ms\"",
        "jitter = \"none\"",
        "attempt_timeout = \"none\"",
        "deadline = \"none\"",
        "idempotent = true",
    ] {
        let key = default.split(' ').next().unwrap();
        if !lines.replace("max_retries", "max_attempts").contains(key) {
            table += &format!("{default}\n");
        }
    }
    table
}

fn with_policies(source: &str, policies: &[String]) -> Fixture {
    let fixture = Fixture::new(&format!(
        "use retry_runtime::retry; use std::io::Result;\n{source}"
    ));
    fixture.write("retry.toml", policies.concat() + &default_policies());
    fixture
}

/// Pastes a fix where its advice says: over the same keys of a policy, or at the end of the file.
fn paste(policies: &str, fix: &Value) -> Option<String> {
    let (advice, lines) = (fix["advice"].as_str()?, fix["paste"].as_str()?);
    if advice.ends_with("in retry.toml") && !advice.contains("`policy = ") {
        return Some(format!("{policies}\n{lines}\n"));
    }
    let name = advice
        .split_once(", in `[policy.")?
        .1
        .trim_end_matches("]`");
    let mut document: toml::Table = policies.parse().unwrap();
    document["policy"][name]
        .as_table_mut()?
        .extend(lines.parse::<toml::Table>().unwrap());
    Some(document.to_string())
}

/// Pastes in turn each fix for retry.toml that the rule's first finding offers, and demands that
/// the rule falls silent without a deadline being broken. Returns how many there were.
fn try_fixes(fixture: &Fixture, rule: &str) -> usize {
    let Ok(policies) = std::fs::read_to_string(fixture.root.join("retry.toml")) else {
        return 0;
    };
    let of_rule = |rule: &str| {
        let mut findings: Vec<Value> =
            serde_json::from_value(fixture.json(&[])["findings"].take()).unwrap();
        findings.retain(|finding| finding["rule"] == rule);
        findings
    };
    let Some(finding) = of_rule(rule).into_iter().next() else {
        return 0;
    };
    let broken_deadlines = of_rule("deadline-exceeded").len();
    let mended: Vec<_> = finding["fixes"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|fix| paste(&policies, fix))
        .collect();
    for text in &mended {
        fixture.write("retry.toml", text);
        assert_eq!(
            of_rule(rule),
            [Value::Null; 0],
            "{policies}\nwas mended to\n{text}"
        );
        assert!(
            of_rule("deadline-exceeded").len() <= broken_deadlines,
            "{text}"
        );
    }
    fixture.write("retry.toml", policies);
    mended.len()
}

#[test]
fn each_documented_example_fires_and_its_correction_is_silent() {
    for rule in RULES {
        let fixture = Fixture::new("//- src/lib.rs\n//- retry.toml\n");
        let snapshot = |files: &[(&str, &str)]| {
            files
                .iter()
                .for_each(|(path, text)| fixture.write(path, text));
            let fires = fixture
                .findings()
                .iter()
                .any(|line| line.starts_with(rule.name));
            let run = fixture.run(&[]);
            // Another rule may fire too, such as unused-policy where the example has no code.
            let own = run.out.split("\n\n").filter(|text| {
                text.lines()
                    .next()
                    .is_some_and(|title| title.contains(&format!("[{}]", rule.name)))
            });
            (
                fires,
                format!(
                    "exit {}\n{}",
                    run.code,
                    own.map(|text| format!("{text}\n")).collect::<String>()
                ),
            )
        };
        let (fires, example) = snapshot(rule.example);
        assert!(fires, "{}", rule.name);
        try_fixes(&fixture, rule.name);
        let (still_fires, correction) = snapshot(rule.correction);
        assert!(!still_fires, "{}", rule.name);
        expect_file![format!("snapshots/{}.txt", rule.name)]
            .assert_eq(&format!("== example: {example}== correction: {correction}"));
    }
}

#[test]
fn the_rules_page_is_current() {
    expect_file!["../../../docs/rules.md"]
        .assert_eq(&Fixture::bare("").run(&["explain", "--all"]).out);
}

#[test]
fn a_worst_case_of_2300_ms_fails_any_shorter_deadline() {
    let check = |deadline: &str| {
        let lines = format!(
            "max_retries = 4\nmax_delay = \"250ms\"\nattempt_timeout = \"300ms\"\ndeadline = \"{deadline}\""
        );
        let fixture = with_policies(
            "#[retry(policy = \"fetch\")] async fn fetch() -> Result<()> { Ok(()) }",
            &[policy("fetch", &lines)],
        );
        let finding = fixture.json(&[])["findings"][0].clone();
        (
            fixture.run(&[]).code,
            finding["worst_case_ms"].as_u64(),
            finding["deadline_ms"].as_u64(),
        )
    };
    assert_eq!(check("1000ms"), (1, Some(2300), Some(1000)));
    assert_eq!(check("2299ms"), (1, Some(2300), Some(2299)));
    assert_eq!(check("2300ms"), (0, None, None));
}

#[test]
fn a_fallback_adds_an_attempt_or_its_own_worst_case() {
    let worst_case = |attribute: &str, fallback: &str| {
        let source = format!(
            "#[retry(policy = \"main\"{fallback})] async fn load() -> Result<()> {{ Ok(()) }}\n{attribute} async fn spare() -> Result<()> {{ Ok(()) }}"
        );
        let policies = [
            policy("main", "attempt_timeout = \"1s\"\ndeadline = \"3300ms\""),
            policy("spare", "attempt_timeout = \"2s\""),
        ];
        let fixture = with_policies(&source, &policies);
        try_fixes(&fixture, "deadline-exceeded");
        fixture.json(&[])["findings"][0]["worst_case_ms"].as_u64()
    };
    assert_eq!(worst_case("", ""), None);
    assert_eq!(
        worst_case("", ", fallback = |_| spare()"),
        Some(3300 + 1000)
    );
    assert_eq!(
        worst_case("#[retry(policy = \"spare\")]", ", fallback = |_| spare()"),
        Some(3300 + 6300)
    );
}

#[test]
fn the_values_offered_for_random_policies_mend_them() {
    let mut random = fastrand::Rng::with_seed(1);
    let fixture = Fixture::new("//- src/lib.rs\n");
    let mut tried = 0;
    for _ in 0..60 {
        let mut pick = |choices: &[&'static str]| *random.choice(choices).unwrap();
        let lines = [
            pick(&[
                "max_attempts = 2",
                "max_retries = 6",
                "max_attempts = 4000000000",
                "max_attempts = \"unlimited\"",
            ]),
            pick(&[
                "backoff = \"fixed\"",
                "backoff = \"linear\"",
                "backoff = \"fibonacci\"",
                "factor = 1.5",
                "max_delay = \"2s\"",
            ]),
            pick(&[
                "jitter = \"full\"",
                "jitter = \"equal\"",
                "jitter = 0.1",
                "",
            ]),
            pick(&[
                "attempt_timeout = \"333ms\"",
                "attempt_timeout = \"20s\"",
                "",
            ]),
            pick(&[
                "deadline = \"100ms\"",
                "deadline = \"1m\"",
                "deadline = \"1h\"",
                "",
            ]),
            pick(&["survives = \"1s\"", "survives = \"10m\"", ""]),
        ];
        fixture.write("retry.toml", policy("random", &lines.join("\n")));
        tried += try_fixes(&fixture, "deadline-exceeded") + try_fixes(&fixture, "short-horizon");
    }
    assert!(tried > 60, "{tried}");
}

#[test]
fn deferring_holds_only_under_an_attribute_in_the_same_task_that_retries_every_class() {
    let findings = |outer: &str| {
        let source = format!(
            "#[retry(policy = \"polite\")] async fn inner() -> Result<()> {{ Ok(()) }}\n{outer}"
        );
        with_policies(
            &source,
            &[
                policy("polite", "nested = \"defer\""),
                policy("picky", "retry_on = [\"throttled\"]"),
            ],
        )
        .findings()
    };
    let nested = ["nested-retry app::outer > app::inner = 9"];
    assert_eq!(
        findings("#[retry(policy = \"three\")] async fn outer() -> Result<()> { inner().await }"),
        NONE
    );
    assert_eq!(
        findings("#[retry(policy = \"picky\")] async fn outer() -> Result<()> { inner().await }"),
        nested
    );
    assert_eq!(
        findings(
            "#[retry(policy = \"three\")] async fn outer() -> Result<()> { tokio::spawn(inner()).await? }"
        ),
        nested
    );
    assert_eq!(
        findings(
            "async fn outer() -> Result<()> { for _ in 0..3 { if inner().await.is_ok() { return Ok(()); } } Err(std::io::Error::other(\"failed\")) }"
        ),
        nested
    );
}

#[test]
fn an_inner_call_must_fit_the_enclosing_attempt_unless_it_defers() {
    let fixture = |outer_timeout: &str, inner: &str| {
        let source = "#[retry(policy = \"outer\")] async fn outer() -> Result<()> { inner().await }\n#[retry(policy = \"inner\")] async fn inner() -> Result<()> { Ok(()) }";
        let outer = policy(
            "outer",
            &format!("attempt_timeout = \"{outer_timeout}\"\ndeadline = \"10200ms\""),
        );
        with_policies(
            source,
            &[
                outer,
                policy("inner", &format!("attempt_timeout = \"1s\"\n{inner}")),
            ],
        )
    };
    let times = |fixture: Fixture| {
        try_fixes(&fixture, "inner-outlives-outer");
        let report = fixture.json(&[]);
        let found = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["rule"] == "inner-outlives-outer");
        found.map(|finding| {
            (
                finding["worst_case_ms"].as_u64(),
                finding["deadline_ms"].as_u64().unwrap(),
            )
        })
    };
    assert_eq!(times(fixture("3300ms", "")), None);
    assert_eq!(times(fixture("3299ms", "")), Some((Some(3300), 3299)));
    assert_eq!(
        times(fixture(
            "2s",
            "max_attempts = \"unlimited\"\ndeadline = \"5s\""
        )),
        Some((Some(5000), 2000))
    );
    assert_eq!(
        times(fixture("2s", "max_attempts = \"unlimited\"")),
        Some((None, 2000))
    );
    assert_eq!(times(fixture("1s", "nested = \"defer\"")), None);
    assert_eq!(
        times(fixture("900ms", "nested = \"defer\"")),
        Some((Some(1000), 900))
    );
}

#[test]
fn a_replay_is_safe_only_under_an_attribute_that_hears_of_it() {
    let is_unsafe = |arguments: &str, body: &str| {
        let source = format!(
            "#[retry(policy = \"one\", idempotent = false)] async fn charge() -> Result<()> {{ Ok(()) }}\n\
             async fn between() -> Result<()> {{ charge().await }}\n\
             #[retry({arguments})] async fn outer() -> Result<()> {{ {body} }}"
        );
        with_policies(&source, &[])
            .findings()
            .iter()
            .any(|line| line.starts_with("unsafe-replay app::outer > app::charge"))
    };
    let careful = "policy = \"three\", idempotent = false";
    assert!(is_unsafe("policy = \"three\"", "between().await"));
    assert!(!is_unsafe("policy = \"one\"", "between().await"));
    assert!(!is_unsafe(careful, "between().await"));
    assert!(is_unsafe(careful, "tokio::spawn(between()).await?"));
    assert!(!is_unsafe(
        careful,
        "tokio::spawn(retry_runtime::propagate(between())).await?"
    ));
}

#[test]
fn an_endless_loop_is_a_warning_unless_a_timeout_ends_it() {
    let connect = "async fn connect() { loop { match tokio::net::TcpStream::connect(\"peer\").await { Ok(_) => return, Err(_) => tokio::time::sleep(std::time::Duration::from_secs(1)).await } } }";
    let report = Fixture::new(connect).json(&[]);
    assert_eq!(
        [
            &report["findings"][0]["rule"],
            &report["findings"][0]["level"]
        ],
        ["unbounded-retry", "warning"]
    );
    let limited = format!(
        "{connect}\nasync fn start() {{ let _ = tokio::time::timeout(std::time::Duration::from_secs(9), connect()).await; }}"
    );
    assert_eq!(Fixture::new(&limited).findings(), NONE);

    let limited_via = |first: &str| {
        let source = format!(
            "{connect} enum Job {{ Dial, Idle }}
             async fn near(job: Job) {{ match job {{ Job::Dial => connect().await, Job::Idle => {{}} }} }}
             async fn far(job: Job) {{ match job {{ Job::Dial => near(job).await, Job::Idle => {{}} }} }}
             async fn start(job: Job, limit: std::time::Duration) {{ let _ = tokio::time::timeout(limit, {first}(job)).await; }}"
        );
        Fixture::new(&source).findings().is_empty()
    };
    assert_eq!([limited_via("near"), limited_via("far")], [true, false]);
}

#[test]
fn a_dependency_counts_as_an_inner_owner_but_gets_no_findings_of_its_own() {
    let runtime = "[dependencies]\nretry-runtime = \"0.1\"";
    let fixture = Fixture::new(&[
        "//- Cargo.toml\n[workspace]\nmembers = [\"api\"]\nexclude = [\"sdk\"]\n".into(),
        package("api", "api", &format!("{runtime}\nsdk = {{ path = \"../sdk\" }}")),
        package("sdk", "sdk", runtime),
        "//- api/src/lib.rs\n#[retry_runtime::retry(policy = \"two\")] fn load() -> std::io::Result<()> { sdk::get() }\n".into(),
        "//- sdk/src/lib.rs\nuse retry_runtime::retry;\n#[retry(policy = \"own\")] pub fn get() -> std::io::Result<()> { send() }\n#[retry(policy = \"own\")] fn send() -> std::io::Result<()> { Ok(()) }\n".into(),
        format!("//- sdk/retry.toml\n{}{}", policy("own", ""), policy("late", "deadline = \"1ms\"")),
    ].concat());
    assert_eq!(
        fixture.findings(),
        ["nested-retry api::load > sdk::get = 18"]
    );
}

#[test]
fn only_a_crate_set_up_for_publishing_needs_its_policies_inside_it() {
    let findings = |keys: &str, own_file: bool| {
        let fixture = Fixture::bare(&[
            "//- Cargo.toml\n[workspace]\nmembers = [\"sdk\"]\n".into(),
            package("sdk", "sdk", &format!("{keys}\n[dependencies]\nretry-runtime = \"0.1\"")),
            "//- sdk/src/lib.rs\n#[retry_runtime::retry(policy = \"two\")] fn get() -> std::io::Result<()> { Ok(()) }\n".into(),
        ].concat());
        fixture.write(
            if own_file {
                "sdk/retry.toml"
            } else {
                "retry.toml"
            },
            default_policies(),
        );
        fixture.findings()
    };
    let (ready, found) = (
        "description = \"An SDK\"\nlicense = \"MIT\"",
        ["unpackaged-policy sdk/src/lib.rs:1"],
    );
    assert_eq!(findings("", false), NONE);
    assert_eq!(findings(&format!("{ready}\npublish = false"), false), NONE);
    assert_eq!(findings(ready, false), found);
    assert_eq!(findings(ready, true), NONE);
    assert_eq!(
        findings(&format!("{ready}\nexclude = [\"/*.toml\"]"), true),
        found
    );
    assert_eq!(
        findings(
            &format!("{ready}\nexclude = [\"*.toml\", \"!retry.toml\"]"),
            true
        ),
        NONE
    );
}

#[test]
fn the_single_attempt_policy_that_is_offered_mends_a_nesting_under_one_policy() {
    let source =
        |inner: &str| owner("outer", "shared", "inner()") + &owner("inner", inner, "Ok(())");
    let policies = [
        policy("shared", "deadline = \"9s\""),
        policy("shared_once", ""),
    ];
    let fixture = with_policies(&source("shared"), &policies);
    let table = fixture.json(&[])["findings"][0]["fixes"][1]["paste"].clone();
    let table = table.as_str().unwrap().to_owned() + "\n";
    assert!(table.contains("deadline = \"9s\""), "{table}");
    let mended = with_policies(&source("shared_once_once"), &[policies.concat(), table]);
    assert_eq!(mended.findings(), NONE);
}

#[test]
fn the_switch_that_is_offered_turns_a_library_off_where_the_advice_says() {
    let source = |switch: &str| {
        format!(
            "use backon::{{BlockingRetryable, ConstantBuilder}};\n\
             fn waits() -> ConstantBuilder {{ ConstantBuilder::default().with_max_times(2){switch} }}\n{}",
            owner(
                "outer",
                "two",
                "(|| std::fs::remove_file(\"a\")).retry(waits()).call()"
            )
        )
    };
    let dependencies = "[dependencies]\nbackon = \"1\"\nretry-runtime = \"0.1\"\n[workspace]";
    let fixture = Fixture::new(&package(".", "app", dependencies));
    fixture.write("src/lib.rs", source(""));
    let fix = fixture.json(&[])["findings"][0]["fixes"][0].clone();
    assert_eq!(
        fix["advice"],
        "turn the inner library's retries off (they come from src/lib.rs:2)"
    );
    fixture.write("src/lib.rs", source(fix["paste"].as_str().unwrap()));
    assert_eq!(fixture.findings(), NONE);
}
