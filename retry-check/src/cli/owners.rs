//! `cargo retry-check owners`.

use std::path::Path;

use super::{Console, Exit, Failure, check};
use crate::report::owners::{self, Format};
use crate::workspace::Workspace;

pub(super) fn run(
    manifest_path: Option<&Path>,
    all_targets: bool,
    format: Format,
    console: &mut Console<'_>,
) -> Result<Exit, Failure> {
    let workspace = Workspace::load(manifest_path, all_targets)?;
    let (analysis, verdict) = check::examine(&workspace, console)?;
    console
        .out
        .emit(|out| owners::write(&workspace, &analysis, format, out))?;
    check::report_unread(&workspace, verdict, console)
}
