//! A status line on the terminal while a long analysis runs.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::Breadth;
use crate::analysis::Analysis;
use crate::rules::wording::count;
use crate::workspace::{Error, Workspace};

/// A run shorter than this shows nothing.
const INTERVAL: Duration = Duration::from_millis(500);

pub(super) fn analyze(
    workspace: &Workspace,
    breadth: Breadth,
    shows_progress: bool,
) -> Result<Analysis, Error> {
    std::thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        if shows_progress {
            scope.spawn(move || show_until(&finished, workspace.packages.len()));
        }
        crate::analyze_with(workspace, breadth)
    })
}

fn show_until(finished: &mpsc::Receiver<()>, packages: usize) {
    let start = Instant::now();
    let mut line = String::new();
    // Progress is a courtesy, so a failure to write it is ignored.
    while finished.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
        line = format!(
            "checking {} ({:.1}s)",
            count(packages, "package"),
            start.elapsed().as_secs_f32()
        );
        let _ = write!(std::io::stderr(), "\r{line}");
    }
    if !line.is_empty() {
        let _ = write!(std::io::stderr(), "\r{}\r", " ".repeat(line.len()));
    }
}
