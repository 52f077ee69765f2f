//! The check itself, which runs when no subcommand is given.

use std::path::Path;

use retry_policy::reader::suggest;

use super::{Console, Exit, Failure, progress};
use crate::Breadth;
use crate::analysis::Analysis;
use crate::report::{Format, Report};
use crate::rules::{self, Level};
use crate::waivers::{BASELINE_FILE, Baseline, Settings, Verdict};
use crate::workspace::{self, PackageId, Workspace};

#[derive(Debug, Default, PartialEq, clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// Report only findings whose outer owner is in this package; may be repeated
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,

    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Fail on warnings too
    #[arg(short = 'D', long, value_parser = ["warnings"], value_name = "warnings", hide_possible_values = true)]
    deny: Option<String>,

    /// Show every finding in full, however many there are
    #[arg(short, long)]
    verbose: bool,

    /// List the calls inside owners that could not be resolved
    #[arg(long)]
    unresolved: bool,

    /// Report the findings in retry-baseline.toml too
    #[arg(long)]
    no_baseline: bool,
}

pub(super) fn run(
    manifest_path: Option<&Path>,
    all_targets: bool,
    arguments: &Arguments,
    console: &mut Console<'_>,
) -> Result<Exit, Failure> {
    let workspace = Workspace::load(manifest_path, all_targets)?;
    let selected = select(&workspace, &arguments.packages)?;
    let path = workspace.root.join(BASELINE_FILE);
    let text = if arguments.no_baseline {
        None
    } else {
        workspace::read_optional(&path)?
    };
    let baseline = text.map(|text| Baseline::parse(&path, &text)).transpose()?;

    let breadth = match arguments.unresolved {
        true => Breadth::Complete,
        false => Breadth::Fastest,
    };
    let (analysis, mut verdict) = examine(&workspace, breadth, console)?;
    if let Some(baseline) = &baseline {
        baseline.apply(&mut verdict, all_targets);
    }
    if !selected.is_empty() {
        verdict.keep_packages(&selected);
    }
    if arguments.deny.is_some() {
        verdict.deny_warnings();
    }

    let report = Report {
        workspace: &workspace,
        analysis: &analysis,
        verdict: &verdict,
        has_baseline: baseline.is_some() || arguments.no_baseline,
        lists_unresolved: arguments.unresolved,
        is_verbose: arguments.verbose,
        is_styled: console.out.is_styled,
    };
    console
        .out
        .emit(|out| report.write(arguments.format, out))?;
    Ok(if verdict.count(Level::Error) == 0 {
        Exit::Passed
    } else {
        Exit::Failed
    })
}

/// Reads the code, runs the rules, and applies `[rules]` and `[[allow]]`.
pub(super) fn examine(
    workspace: &Workspace,
    breadth: Breadth,
    console: &Console<'_>,
) -> Result<(Analysis, Verdict), Failure> {
    let settings = Settings::read(workspace)?;
    if workspace.unread.is_empty()
        && workspace
            .members()
            .all(|(_, member)| member.targets.is_empty())
    {
        let root = workspace.root.display();
        return Err(format!("there is nothing to check: no member of the workspace at `{root}` has a library or a binary").into());
    }
    let analysis = progress::analyze(workspace, breadth, console.shows_progress)?;
    let verdict = Verdict::new(
        workspace,
        &analysis,
        &settings,
        rules::run(workspace, &analysis),
    );
    Ok((analysis, verdict))
}

/// Shows the unread code of a verdict on the error stream, and fails if that is an error.
pub(super) fn report_unread(
    workspace: &Workspace,
    verdict: Verdict,
    console: &mut Console<'_>,
) -> Result<Exit, Failure> {
    let mut unread = verdict.findings;
    unread.retain(|finding| finding.rule.is_unread_code());
    let is_styled = console.err.is_styled;
    console
        .err
        .emit(|err| crate::report::write_findings(workspace, &unread, is_styled, err))?;
    Ok(
        if unread.iter().any(|finding| finding.level == Level::Error) {
            Exit::Failed
        } else {
            Exit::Passed
        },
    )
}

/// The members that `--package` names, directly or by a glob as in Cargo.
pub(super) fn select(workspace: &Workspace, names: &[String]) -> Result<Vec<PackageId>, Failure> {
    let mut selected = Vec::new();
    for name in names {
        let pattern =
            glob::Pattern::new(name).map_err(|error| format!("`{name}`: {}", error.msg))?;
        let before = selected.len();
        let matching = workspace
            .members()
            .filter(|(_, package)| pattern.matches(&package.name));
        selected.extend(matching.map(|(id, _)| id));
        if selected.len() == before {
            let help = suggest(
                name,
                workspace
                    .members()
                    .map(|(_, package)| package.name.as_str()),
            );
            return Err(format!("the workspace has no member `{name}`; {help}").into());
        }
    }
    Ok(selected)
}
