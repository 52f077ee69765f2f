//! `cargo retry-check explain`.

use retry_policy::reader::suggest;

use super::{Console, Exit, Failure};
use crate::report::documentation;
use crate::rules::Rule;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// The rule's name, such as nested-retry
    rule: Option<String>,

    /// Describe every rule, as one Markdown page
    #[arg(long, conflicts_with = "rule")]
    all: bool,
}

pub(super) fn run(arguments: &Arguments, console: &mut Console<'_>) -> Result<Exit, Failure> {
    let text = match &arguments.rule {
        Some(name) => documentation::rule(Rule::named(name).ok_or_else(|| {
            format!(
                "there is no rule `{name}`; {}",
                suggest(name, Rule::names())
            )
        })?),
        None if arguments.all => documentation::page(),
        None => documentation::list(),
    };
    console.out.print(&text)?;
    Ok(Exit::Passed)
}
