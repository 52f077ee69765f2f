//! `[rules]`, `[[allow]]`, the baseline and the flags that filter findings.

use crate::fixture::{Fixture, default_policies};
use crate::workspace::package;

const NONE: [&str; 0] = [];

/// A function under a policy, with this body.
pub fn owner(name: &str, policy: &str, body: &str) -> String {
    format!(
        "#[retry_runtime::retry(policy = \"{policy}\")]\nfn {name}() -> std::io::Result<()> {{\n    {body}\n}}\n"
    )
}

/// `outer` under the given policy, around `inner` with three attempts.
pub fn nesting(outer_policy: &str) -> String {
    owner("outer", outer_policy, "inner()") + &owner("inner", "three", "Ok(())")
}

/// A function with one retry loop around `inner` for each of the bounds.
fn loops(bounds: &[&str]) -> String {
    let each = bounds
        .iter()
        .map(|bound| format!("    for _ in 0..{bound} {{ if inner().is_ok() {{ break; }} }}\n"));
    format!(
        "fn outer(limit: u32) {{\n{}}}\n{}",
        each.collect::<String>(),
        owner("inner", "three", "Ok(())")
    )
}

/// `settings` go at the end of the default `[rules]` table.
fn with_settings(source: &str, settings: &str) -> Fixture {
    let fixture = Fixture::new(source);
    fixture.write("retry.toml", default_policies() + settings);
    fixture
}

fn allow(keys: &str) -> String {
    format!("[[allow]]\nrule = \"nested-retry\"\nreason = \"known\"\n{keys}\n")
}

fn baselined(source: &str) -> Fixture {
    let fixture = Fixture::new(source);
    assert_eq!(fixture.run(&[]).code, 1);
    assert_eq!(fixture.run(&["baseline"]).code, 0);
    assert_eq!(fixture.findings(), NONE);
    fixture
}

fn baseline_text(fixture: &Fixture) -> String {
    std::fs::read_to_string(fixture.root.join("retry-baseline.toml")).unwrap()
}

#[test]
fn rules_set_levels_and_deny_raises_warnings() {
    let outcome = |level: &str, flags: &[&str]| {
        let fixture = with_settings(&nesting("two"), &format!("nested-retry = \"{level}\""));
        (
            fixture.run(flags).code,
            fixture.json(flags)["findings"][0]["level"]
                .as_str()
                .map(String::from),
        )
    };
    assert_eq!(outcome("warning", &[]), (0, Some("warning".into())));
    assert_eq!(
        outcome("warning", &["--deny", "warnings"]),
        (1, Some("error".into()))
    );
    assert_eq!(outcome("off", &["--deny", "warnings"]), (0, None));
}

#[test]
fn an_entry_waives_what_all_its_patterns_match_up_to_its_limit() {
    let rules = |keys: &str| {
        let findings = with_settings(&nesting("two"), &allow(keys)).findings();
        findings
            .iter()
            .map(|line| line.split(' ').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    for keys in [
        "outer = \"app::outer\"",
        "outer = \"app::*\"\ninner = \"*::inner\"",
        "policy = \"three\"",
        "inner = \"*\"\nmax_attempts = 6",
    ] {
        assert_eq!(rules(keys), NONE, "{keys}");
    }
    for keys in [
        "outer = \"app::inner\"",
        "outer = \"app::outer\"\ninner = \"app::other\"",
        "policy = \"four\"",
    ] {
        assert_eq!(rules(keys), ["nested-retry", "unused-allow"], "{keys}");
    }
    assert_eq!(
        rules("outer = \"app::outer\"\nmax_attempts = 5"),
        ["nested-retry"]
    );
    let unknown = with_settings(
        &loops(&["limit"]),
        &allow("outer = \"app::outer\"\nmax_attempts = 1000"),
    );
    assert_eq!(
        unknown.findings(),
        ["nested-retry app::outer > app::inner = ?"]
    );
}

#[test]
fn mistakes_in_the_settings_exit_2_and_say_what_to_write() {
    for (settings, advice) in [
        (
            "nested_retry = \"off\"".into(),
            "did you mean `nested-retry`?",
        ),
        ("nested-retry = \"warn\"".into(), "did you mean `warning`?"),
        (
            "[allow]\nrule = \"nested-retry\"".into(),
            "head each entry `[[allow]]`",
        ),
        (
            "[[allow]]\nrule = \"nested-retry\"\nouter = \"*\"".into(),
            "missing key `reason`",
        ),
        (
            "[[allow]]\nrule = \"nested-retry\"\nouter = \"*\"\nreason = \" \"".into(),
            "`reason` is empty",
        ),
        (allow(""), "needs `outer`, `inner` or `policy`"),
        (allow("outter = \"*\""), "did you mean `outer`?"),
        (
            allow("outer = \"*\"\nmax_attempts = -1"),
            "a whole number above 0",
        ),
    ] {
        let run = with_settings("//- src/lib.rs\n", &settings).run(&[]);
        assert!(
            run.code == 2 && run.err.contains(advice) && run.err.contains("retry.toml:"),
            "{}",
            run.err
        );
    }
}

#[test]
fn a_members_settings_and_the_package_flag_go_by_the_outer_owner() {
    let runtime = "[dependencies]\nretry-runtime = \"0.1\"";
    let fixture = Fixture::new(
        &[
            "//- Cargo.toml\n[workspace]\nmembers = [\"api\", \"jobs\"]\n".into(),
            package("api", "api", runtime),
            package("jobs", "jobs", runtime),
            format!(
                "//- api/src/lib.rs\n{0}//- jobs/src/lib.rs\n{0}",
                nesting("two")
            ),
        ]
        .concat(),
    );
    let in_jobs = ["nested-retry jobs::outer > jobs::inner = 6"];
    assert_eq!(fixture.findings_with(&["-p", "jobs"]), in_jobs);
    assert_eq!(fixture.findings_with(&["-p", "j*", "-p", "api"]).len(), 2);
    let run = fixture.run(&["-p", "job"]);
    assert!(
        run.code == 2 && run.err.contains("did you mean `jobs`?"),
        "{}",
        run.err
    );

    for settings in [
        allow("outer = \"*\""),
        "[rules]\nnested-retry = \"off\"".into(),
    ] {
        fixture.write("api/retry.toml", settings);
        assert_eq!(fixture.findings(), in_jobs);
    }
    fixture.write("jobs/src/lib.rs", "mod absent;");
    assert_eq!(
        fixture.findings_with(&["-p", "api"]),
        ["unread-code jobs/src/lib.rs:1"]
    );
}

#[test]
fn a_baseline_outlasts_moved_lines_and_lets_findings_shrink() {
    let fixture = baselined(&nesting("three"));
    let text = baseline_text(&fixture);
    fixture.write(
        "src/lib.rs",
        format!("\n\n// Moved.\n{}", nesting("three").replace('\n', " ")),
    );
    assert_eq!(fixture.findings(), NONE);
    assert_eq!(fixture.findings_with(&["--no-baseline"]).len(), 1);
    fixture.run(&["baseline"]);
    assert_eq!(baseline_text(&fixture), text);

    fixture.write("src/lib.rs", nesting("two"));
    assert_eq!(fixture.findings(), NONE);
    fixture.write("src/lib.rs", nesting("one"));
    let run = fixture.run(&["--deny", "warnings"]);
    assert!(
        run.code == 0 && run.out.contains("1 finding that no longer"),
        "{}",
        run.out
    );
}

#[test]
fn a_new_or_grown_finding_fails_despite_the_baseline() {
    let after = |before: &str, after: &str| {
        let fixture = baselined(before);
        fixture.write("src/lib.rs", after);
        fixture.findings()
    };
    let found = |total: &str| [format!("nested-retry app::outer > app::inner = {total}")];
    assert_eq!(after(&nesting("two"), &nesting("three")), found("9"));
    assert_eq!(
        after(
            &nesting("two"),
            &(nesting("two") + &owner("other", "two", "inner()"))
        ),
        ["nested-retry app::other > app::inner = 6"]
    );
    assert_eq!(after(&loops(&["5"]), &loops(&["limit"])), found("?"));
    assert_eq!(after(&loops(&["limit"]), &loops(&["5"])), NONE);
    assert_eq!(
        after(
            &loops(&["limit"]),
            &loops(&["limit"]).replace("three", "four")
        ),
        found("?")
    );
    assert_eq!(after(&loops(&["5"]), &loops(&["2", "5"])), found("6"));
    assert_eq!(after(&loops(&["2", "5"]), &loops(&["5", "2"])), NONE);
    assert_eq!(after(&loops(&["2", "5"]), &loops(&["5", "3"])), found("9"));

    let late = |deadline: &str| {
        format!(
            "//- src/lib.rs\n//- retry.toml\n[policy.late]\nmax_attempts = 1\nattempt_timeout = \"9s\"\ndeadline = \"{deadline}\"\nidempotent = true\n"
        )
    };
    let fixture = baselined(&late("5s"));
    fixture.add(&late("4s"));
    assert_eq!(fixture.findings(), ["deadline-exceeded retry.toml:4"]);
}

#[test]
fn unread_code_is_never_baselined_and_costs_no_entry() {
    let fixture = baselined(&format!("mod jobs;\n//- src/jobs.rs\n{}", nesting("two")));
    let text = baseline_text(&fixture);
    fixture.write("src/jobs.rs", "fn broken( {");
    let run = fixture.run(&["baseline"]);
    assert!(
        run.code == 1 && run.err.contains("error[unread-code]"),
        "{run:?}"
    );
    assert_eq!(baseline_text(&fixture), text);

    let forged = "{ rule = \"unread-code\", outer = \"src/jobs.rs\" },\n]";
    fixture.write("retry-baseline.toml", text.replace("\n]", forged));
    assert_eq!(fixture.findings(), ["unread-code src/jobs.rs:1"]);

    fixture.write(
        "retry.toml",
        default_policies()
            + &allow("outer = \"src/jobs.rs\"").replace("nested-retry", "unread-code"),
    );
    let run = fixture.run(&[]);
    assert!(
        run.code == 0
            && run
                .out
                .contains("no findings in the code that could be read"),
        "{}",
        run.out
    );
}

#[test]
fn a_baseline_of_all_targets_stays_one() {
    let fixture = Fixture::new(&format!(
        "//- src/lib.rs\n//- tests/flaky.rs\n{}",
        nesting("two")
    ));
    assert_eq!(fixture.findings(), NONE);
    assert_eq!(
        fixture.findings_with(&["--all-targets"]),
        ["nested-retry flaky::outer > flaky::inner = 6"]
    );
    fixture.run(&["baseline", "--all-targets"]);
    fixture.run(&["baseline"]);
    assert_eq!(fixture.findings_with(&["--all-targets"]), NONE);
    assert_eq!(fixture.json(&[])["waived"]["stale_baseline_entries"], 0);
}

#[test]
fn a_conflicted_baseline_is_written_anew_but_a_later_format_is_left_alone() {
    let fixture = baselined(&nesting("two"));
    let text = baseline_text(&fixture);
    fixture.write(
        "retry-baseline.toml",
        text.replace("findings = [", "findings = [\n<<<<<<< HEAD"),
    );
    let run = fixture.run(&[]);
    assert!(
        run.code == 2 && run.err.contains("run `cargo retry-check baseline`"),
        "{}",
        run.err
    );
    fixture.run(&["baseline"]);
    assert_eq!(baseline_text(&fixture), text);

    fixture.write("retry-baseline.toml", "version = 2\n");
    assert_eq!(
        [fixture.run(&[]).code, fixture.run(&["baseline"]).code],
        [2, 2]
    );
    assert_eq!(baseline_text(&fixture), "version = 2\n");
}

/// The sample stands for the files that users have committed, so it must go on waiving all this.
#[test]
fn the_stored_sample_is_what_is_written_and_opens_as_people_save_it() {
    let endless = "fn endless() { loop { if inner().is_ok() { return; } std::thread::sleep(std::time::Duration::from_secs(1)); } }\n";
    let late = "[policy.late]\nmax_attempts = 1\nattempt_timeout = \"9s\"\ndeadline = \"5s\"\nidempotent = true\n";
    let fixture = with_settings(&(loops(&["2", "2", "limit"]) + endless), late);
    fixture.run(&["baseline"]);
    let sample = include_str!("samples/retry-baseline-1.toml");
    assert_eq!(baseline_text(&fixture), sample);
    fixture.write(
        "retry-baseline.toml",
        format!("\u{feff}{}", sample.replace('\n', "\r\n")),
    );
    assert_eq!(fixture.findings(), NONE);
}

#[test]
fn going_without_one_module_excuses_nothing_else_in_its_parent() {
    let fixture = Fixture::new("mod generated;");
    let entry = fixture.json(&[])["findings"][0]["fixes"][1]["paste"].clone();
    fixture.write("retry.toml", default_policies() + entry.as_str().unwrap());
    assert_eq!(fixture.findings(), NONE);
    fixture.write("src/lib.rs", "mod generated;\nmod absent;");
    assert_eq!(fixture.findings(), ["unread-code src/lib.rs:2"]);
}

#[test]
fn rewriting_a_baseline_says_what_that_accepts() {
    let fixture = baselined(&(nesting("two") + &owner("mended", "two", "inner()")));
    fixture.write(
        "src/lib.rs",
        nesting("three") + &owner("new", "two", "inner()"),
    );
    assert_eq!(
        fixture.run(&["baseline"]).out.replace('\\', "/"),
        "wrote 2 findings to $ROOT/retry-baseline.toml (2 new or grown, 1 gone); commit it\n"
    );
}

#[test]
fn settling_a_conflict_keeps_the_baselines_targets_and_tells_what_neither_side_had() {
    let fixture = Fixture::new(&format!(
        "//- src/lib.rs\n//- tests/flaky.rs\n{}",
        nesting("two")
    ));
    fixture.run(&["baseline", "--all-targets"]);
    let text = baseline_text(&fixture);
    let conflicted = text
        .replace("= [\n", "= [\n<<<<<<< HEAD\n")
        .replace("\n]", "\n=======\n>>>>>>> topic\n]");
    fixture.write("retry-baseline.toml", conflicted);
    assert!(fixture.run(&[]).err.contains("merge conflict"));
    assert!(
        fixture
            .run(&["baseline"])
            .out
            .contains("(0 new or grown, 0 gone)")
    );
    assert_eq!(baseline_text(&fixture), text);
}

#[test]
fn a_key_that_a_baseline_cannot_have_is_refused() {
    let fixture = baselined(&nesting("two"));
    let text = baseline_text(&fixture);
    for edited in [
        text.replace("outer =", "outter ="),
        text + &allow("outer = \"*\""),
    ] {
        fixture.write("retry-baseline.toml", edited);
        let run = fixture.run(&[]);
        assert!(run.code == 2 && run.err.contains("unknown key"), "{run:?}");
    }
}

#[test]
fn an_entry_for_a_policys_finding_may_name_its_only_user() {
    let late = "[policy.late]\nmax_attempts = 1\nattempt_timeout = \"9s\"\ndeadline = \"5s\"\nidempotent = true\n";
    let settings =
        allow("outer = \"app::first\"").replace("nested-retry", "deadline-exceeded") + late;
    let first = owner("first", "late", "Ok(())");
    assert_eq!(with_settings(&first, &settings).findings(), NONE);
    let both = first + &owner("second", "late", "Ok(())");
    assert_eq!(with_settings(&both, &settings).run(&[]).code, 1);
}
