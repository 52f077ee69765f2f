//! The options and subcommands.

use std::path::PathBuf;

use super::{check, explain, owners};

/// Finds nested retries and policies that cannot fit their deadline
///
/// Reads the workspace's sources. It compiles nothing, runs none of the workspace's code and needs
/// no network.
#[derive(Debug, clap::Parser)]
#[command(
    name = "cargo-retry-check",
    bin_name = "cargo retry-check",
    version,
    after_help = "Exit code: 0 if no finding is an error, 1 if one is, 2 if the workspace could not be checked"
)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,

    #[command(flatten)]
    pub check: check::Arguments,

    /// Path to a Cargo.toml of the workspace
    #[arg(long, global = true, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,

    /// Read tests, examples and benchmarks too
    #[arg(long, global = true)]
    pub all_targets: bool,

    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value_t,
        env = "CARGO_TERM_COLOR",
        hide_env = true
    )]
    pub color: clap::ColorChoice,
}

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Write a starter retry.toml at the root of the workspace
    Init,
    /// Show a policy's waits and worst case, and size it against outages
    Plan(Box<crate::plan::Args>),
    /// List every place that retries, as a tree of who wraps whom
    Owners(owners::Arguments),
    /// Describe a rule, or list them all
    Explain(explain::Arguments),
    /// Record today's findings, so that only new or grown ones fail
    Baseline,
}
