//! The checker against the compiler and the runtime.
//!
//! Generated programs call an always-failing leaf through owners and many forms of call. Each is
//! compiled and run, and the calls that it makes must equal the checker's `total_attempts`.
//!
//! `RETRY_AGREEMENT_PROGRAMS` sets how many random programs are tried, and `RETRY_AGREEMENT_SEED`
//! the seed of the first.

mod batch;
mod form;
mod program;

use batch::{Batch, Origin};
use form::Forms;
use program::{ENTRY_ATTEMPTS, Program, Writer};
use serde_json::Value;

const MAX_BATCH_SIZE: usize = 200;

/// The programs on which the checker and the run disagree, each described on a line.
fn disagreements(batch_name: &str, origin: Origin, programs: &[Program]) -> Vec<String> {
    let batch = Batch::write(batch_name, origin, programs);
    let (observed, findings) = (batch.run(), batch.check());
    let unread = findings
        .iter()
        .find(|finding| finding["rule"] == "unread-code");
    assert_eq!(unread, None);
    let disagreement = |Program {
                            name,
                            forms,
                            is_doubtful,
                            ..
                        }: &Program| {
        let entry = format!("{batch_name}::{name}::entry");
        let from_entry: Vec<&Value> = findings
            .iter()
            .filter(|finding| finding["outer"]["function"] == *entry)
            .collect();
        let totals = from_entry
            .iter()
            .map(|finding| finding["total_attempts"].as_u64().unwrap_or(u64::MAX));
        let (claimed, observed) = (totals.max().unwrap_or(ENTRY_ATTEMPTS), observed[name]);
        let is_certain = from_entry
            .iter()
            .all(|finding| finding["rule"] == "nested-retry");
        let doubt = if is_certain { "" } else { " with doubts" };
        let file = batch.root.join(format!("app/src/{name}.rs"));
        (claimed != observed || !(is_certain || *is_doubtful)).then(|| {
            format!(
                "{}: ran {observed}, reported {claimed}{doubt}: {}",
                file.display(),
                forms.join(" ")
            )
        })
    };
    programs.iter().filter_map(disagreement).collect()
}

fn assert_none(mut disagreements: Vec<String>, tried: usize) {
    // The programs with the fewest forms are the easiest to study.
    disagreements.sort_by_key(|line| line.split(' ').count());
    assert!(
        disagreements.is_empty(),
        "{} of {tried} disagree:\n{}",
        disagreements.len(),
        disagreements.join("\n")
    );
}

#[test]
fn three_attempts_over_three_through_a_plain_function_of_another_crate_make_nine_calls() {
    let program = Program {
        name: "nine".into(),
        forms: Vec::new(),
        is_doubtful: false,
        upper: "#[support::retry(policy = \"three\")]\npub async fn entry() -> support::Outcome { lower::nine::plain().await }".into(),
        lower: "pub async fn plain() -> support::Outcome { inner().await }\n\
                #[support::retry(policy = \"three\")]\nasync fn inner() -> support::Outcome { support::leaf() }".into(),
    };
    let batch = Batch::write("crates", Origin::Member, &[program]);
    assert_eq!(batch.run()["nine"], 9);
    let findings = batch.check();
    let totals: Vec<_> = findings
        .iter()
        .filter(|finding| finding["rule"] == "nested-retry")
        .map(|finding| &finding["total_attempts"])
        .collect();
    assert_eq!(totals, [9]);
}

/// The depth is a run-time value, so any number that the checker gave would be wrong for some run.
#[test]
fn an_owner_that_calls_itself_is_reported_once_and_without_a_number() {
    let program = Program {
        name: "again".into(),
        forms: Vec::new(),
        is_doubtful: false,
        upper: "pub async fn entry() -> support::Outcome { down(2) }\n\
                #[support::retry(policy = \"two\")]\n\
                fn down(depth: u32) -> support::Outcome { if depth == 0 { support::leaf() } else { down(depth - 1) } }".into(),
        lower: String::new(),
    };
    let batch = Batch::write("recursive", Origin::Member, &[program]);
    assert_eq!(batch.run()["again"], 8);
    let mut findings = batch.check();
    findings.retain(|finding| finding["rule"] == "nested-retry");
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0]["total_attempts"], Value::Null);
}

#[test]
fn each_form_alone_makes_the_reported_attempts() {
    let forms = Forms::load();
    let each = forms
        .0
        .iter()
        .flat_map(|(&role, forms)| forms.iter().map(move |form| (role, form)));
    let programs: Vec<_> = each
        .map(|focus| {
            Writer::new(&forms, 0, Some(focus))
                .program(format!("only_{}", focus.1.name.replace('-', "_")))
        })
        .collect();
    assert_none(
        disagreements("alone", Origin::Member, &programs),
        programs.len(),
    );
}

#[test]
fn random_mixtures_of_forms_make_the_reported_attempts() {
    let setting = |name, default| {
        std::env::var(name).map_or(default, |text| text.parse::<u64>().expect(name))
    };
    let (first, count) = (
        setting("RETRY_AGREEMENT_SEED", 0),
        setting("RETRY_AGREEMENT_PROGRAMS", 60),
    );
    let forms = Forms::load();
    let programs: Vec<_> = (first..first + count)
        .map(|seed| Writer::new(&forms, seed, None).program(format!("seed_{seed}")))
        .collect();
    let origins = [Origin::Member, Origin::Path, Origin::Registry, Origin::Git];
    let batches = programs.chunks(programs.len().div_ceil(origins.len()).min(MAX_BATCH_SIZE));
    let found: Vec<_> = (batches.zip(origins.into_iter().cycle()).enumerate())
        .flat_map(|(n, (batch, origin))| disagreements(&format!("mixed_{n}"), origin, batch))
        .collect();
    assert_none(found, programs.len());
}
