//! Runs `cargo retry-check` for the targets whose input is a file.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{fs, io, process};

use retry_check::cli::{self, Console, Exit, Stream};

/// An empty package of this process's own.
static PACKAGE: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = std::env::temp_dir().join(format!("retry-fuzz-{}", process::id()));
    fs::create_dir_all(root.join("src")).unwrap();
    let manifest = "[package]\nname = 'app'\nedition = '2024'\n[workspace]";
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    fs::write(root.join("src/lib.rs"), "").unwrap();
    root
});

/// Writes a file of the package, and returns its path.
pub fn write(name: &str, contents: &[u8]) -> String {
    let path = PACKAGE.join(name);
    fs::write(&path, contents).unwrap();
    path.display().to_string()
}

/// Runs a command line on the package.
pub fn run(arguments: &[&str]) -> Exit {
    let manifest = PACKAGE.join("Cargo.toml").display().to_string();
    let command = ["cargo-retry-check", "--manifest-path", &manifest];
    let stream = |writer| Stream {
        writer,
        is_styled: false,
    };
    let (mut out, mut err) = (io::sink(), io::sink());
    let mut console = Console {
        out: stream(&mut out),
        err: stream(&mut err),
        shows_progress: false,
    };
    cli::run(command.iter().chain(arguments), &mut console)
}
