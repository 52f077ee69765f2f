//! One owner's attempt may reach another.

use super::{Context, Finding, Label, Level, Rule, nesting};

pub(super) static RULE: Rule = Rule {
    name: "possible-nested-retry",
    level: Some(Level::Warning),
    level_remark: Some("error between two attributes"),
    summary: "One owner's attempt may reach another owner; the finding names what is in doubt.",
    explanation: "\
This is `nested-retry` where the source does not settle the matter: a call goes to one of several \
targets and only some retry, a loop may not be a retry, a client is built out of sight, or the \
inner failure leaves the outer loop.

Read the doubt. If the attempts do multiply, retry in one layer. If they cannot, record why in an \
`[[allow]]` entry.",
    example: &[
        (
            "src/lib.rs",
            r#"use retry_runtime::retry;
use std::io;

pub trait Store {
    fn put(&self) -> io::Result<()>;
}

pub struct Memory;
impl Store for Memory {
    fn put(&self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Bucket;
impl Store for Bucket {
    #[retry(policy = "remote")]
    fn put(&self) -> io::Result<()> {
        Ok(())
    }
}

#[retry(policy = "remote")]
pub fn save(store: &dyn Store) -> io::Result<()> {
    store.put()
}
"#,
        ),
        super::nested_retry::RULE.example[1],
    ],
    correction: super::nested_retry::RULE.correction,
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let doubtful = nesting::in_members(context).filter(|found| !found.doubts.is_empty());
    doubtful
        .map(|found| {
            let mut finding = nesting::finding(context, &RULE, found, "may multiply");
            if [found.outer, found.inner]
                .iter()
                .all(|&id| context.owner(id).attribute.is_some())
            {
                finding.level = Level::Error;
            }
            let doubts = found.doubts.iter();
            let labels =
                doubts.map(|doubt| Label::new(&doubt.place, format!("in doubt: {}", doubt.reason)));
            finding.related.splice(0..0, labels);
            finding
        })
        .collect()
}
