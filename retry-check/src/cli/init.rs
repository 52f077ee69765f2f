//! `cargo retry-check init`.

use std::io::{ErrorKind, Write};
use std::path::Path;

use retry_policy::reader::FILE_NAME;

use super::{Console, Exit, Failure};
use crate::workspace::Workspace;

const STARTER: &str = include_str!("starter.toml");
const STARTER_POLICY: &str = "remote_read";

pub(super) fn run(
    manifest_path: Option<&Path>,
    console: &mut Console<'_>,
) -> Result<Exit, Failure> {
    let workspace = Workspace::load(manifest_path, false)?;
    // A name in both a member's file and the root's would be an error.
    let mut name = STARTER_POLICY.to_owned();
    while workspace
        .configs
        .iter()
        .any(|config| config.policies.get(&name).is_some())
    {
        name.insert_str(0, "shared_");
    }
    let path = workspace.root.join(FILE_NAME);
    let text = STARTER.replace(STARTER_POLICY, &name);
    let written =
        std::fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    let path = path.display();
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => format!("`{path}` already exists, and was left as it is"),
        _ => format!("cannot write `{path}`: {error}"),
    })?;
    console.out.print(&format!(
        "wrote {path}\nnext, put `#[retry_runtime::retry(policy = \"{name}\")]` on a function and run `cargo retry-check`\n"
    ))?;
    Ok(Exit::Passed)
}
