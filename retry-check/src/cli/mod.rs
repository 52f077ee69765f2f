//! The command line of `cargo retry-check`.

mod arguments;
mod baseline;
mod check;
mod explain;
mod init;
mod owners;
mod progress;

use std::ffi::OsString;
use std::io::{self, Write};

use arguments::{Arguments, Command};
use clap::{ColorChoice, Parser};

use crate::{plan, report};

/// How a run ended. The discriminant is the process's exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// No finding is an error.
    Passed = 0,
    /// Some finding is an error.
    Failed = 1,
    /// The command could not do its job.
    Unable = 2,
}

/// Where a run writes.
pub struct Console<'a> {
    /// Takes the report.
    pub out: Stream<'a>,
    /// Takes errors and remarks.
    pub err: Stream<'a>,
    /// Whether a long run shows its progress on the process's standard error.
    pub shows_progress: bool,
}

impl<'a> Console<'a> {
    /// Writes to these without colour or progress, as to a pipe.
    pub fn plain(out: &'a mut dyn Write, err: &'a mut dyn Write) -> Self {
        let stream = |writer| Stream {
            writer,
            is_styled: false,
        };
        Self {
            out: stream(out),
            err: stream(err),
            shows_progress: false,
        }
    }
}

/// One output of a run.
pub struct Stream<'a> {
    /// Takes the bytes.
    pub writer: &'a mut dyn Write,
    /// Whether it gets colour unless `--color` says otherwise.
    pub is_styled: bool,
}

/// Why a command could not do its job.
type Failure = Box<dyn std::error::Error>;

/// Runs a command line, the program's name included.
pub fn run(
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
    console: &mut Console<'_>,
) -> Exit {
    let mut arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    // Cargo passes the subcommand's name on.
    if arguments.get(1).is_some_and(|first| first == "retry-check") {
        arguments.remove(1);
    }
    let outcome = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => dispatch(arguments, console),
        Err(message) => usage(&message, console),
    };
    outcome.unwrap_or_else(|failure| {
        let text = report::render_error(&*failure, console.err.is_styled);
        // Nowhere is left to report a failure to write this.
        let _ = console.err.print(&(text + "\n"));
        Exit::Unable
    })
}

fn dispatch(arguments: Arguments, console: &mut Console<'_>) -> Result<Exit, Failure> {
    if arguments.color != ColorChoice::Auto {
        console.out.is_styled = arguments.color == ColorChoice::Always;
        console.err.is_styled = console.out.is_styled;
    }
    let manifest_path = arguments.manifest_path.as_deref();
    let all_targets = arguments.all_targets;
    if arguments.command.is_some() && arguments.check != check::Arguments::default() {
        return Err(
            "the options of the check cannot come before a subcommand; put its own after it".into(),
        );
    }
    match arguments.command {
        None => check::run(manifest_path, all_targets, &arguments.check, console),
        Some(Command::Init) => init::run(manifest_path, console),
        Some(Command::Owners(arguments)) => {
            owners::run(manifest_path, all_targets, &arguments, console)
        }
        Some(Command::Plan(arguments)) => {
            console.out.print(&plan::run(&arguments, manifest_path)?)?;
            Ok(Exit::Passed)
        }
        Some(Command::Explain(arguments)) => explain::run(&arguments, console),
        Some(Command::Baseline) => baseline::run(manifest_path, all_targets, console),
    }
}

/// Prints the help, the version or a mistake in the arguments.
fn usage(message: &clap::Error, console: &mut Console<'_>) -> Result<Exit, Failure> {
    let (stream, exit) = match message.use_stderr() {
        true => (&mut console.err, Exit::Unable),
        false => (&mut console.out, Exit::Passed),
    };
    let text = message.render();
    stream.print(&if stream.is_styled {
        text.ansi().to_string()
    } else {
        text.to_string()
    })?;
    Ok(exit)
}

impl Stream<'_> {
    /// Runs `write` on a buffer over the stream. A reader that has left is no failure.
    fn emit(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let mut buffer = io::BufWriter::with_capacity(64 << 10, &mut *self.writer);
        match write(&mut buffer).and_then(|()| buffer.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot write the output: {error}").into())
            }
            _ => Ok(()),
        }
    }

    fn print(&mut self, text: &str) -> Result<(), Failure> {
        self.emit(|out| out.write_all(text.as_bytes()))
    }
}
