//! Prints every call of a workspace with what the checker resolves it to, one to a line.
//!
//! `cargo run --release -p retry-check --example calls -- path/to/Cargo.toml`

use std::io::Write;
use std::path::PathBuf;

use retry_check::analysis::Resolution;
use retry_check::workspace::Workspace;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let manifest = std::env::args_os().nth(1).map(PathBuf::from);
    let workspace = Workspace::load(manifest.as_deref(), false)?;
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    for call in retry_check::calls(&workspace) {
        let target = match &call.resolution {
            Resolution::Function(path) => path,
            Resolution::Value => "(value)",
            Resolution::Foreign => "(foreign)",
            Resolution::Unresolved => "(unresolved)",
        };
        let place = &call.place;
        writeln!(
            out,
            "{}:{}:{}\t{}\t{target}",
            place.file,
            place.line,
            place.column + 1,
            call.name
        )?;
    }
    Ok(out.flush()?)
}
