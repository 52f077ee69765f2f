//! `cargo retry-check owners`.

use std::path::Path;

use super::{Console, Exit, Failure, check};
use crate::Breadth;
use crate::report::owners::{self, Format};
use crate::workspace::Workspace;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// List only the owners in this package, and those that they reach; may be repeated
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,

    /// Leave out the owners that neither wrap nor are wrapped
    #[arg(long)]
    nested: bool,

    /// How to write the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(
    manifest_path: Option<&Path>,
    all_targets: bool,
    arguments: &Arguments,
    console: &mut Console<'_>,
) -> Result<Exit, Failure> {
    let workspace = Workspace::load(manifest_path, all_targets)?;
    let selected = check::select(&workspace, &arguments.packages)?;
    let (analysis, verdict) = check::examine(&workspace, Breadth::Fastest, console)?;
    let analysis = owners::narrow(analysis, &selected, arguments.nested);
    console
        .out
        .emit(|out| owners::write(&workspace, &analysis, arguments.format, out))?;
    check::report_unread(&workspace, verdict, console)
}
