//! The `cargo retry-check` subcommand.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use retry_check::cli::{self, Console, Stream};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // These pass styles on, and translate them for a Windows console.
    let (mut out, mut err) = (
        AutoStream::always(io::stdout()),
        AutoStream::always(io::stderr()),
    );
    let mut console = Console {
        out: Stream {
            writer: &mut out,
            is_styled: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        },
        err: Stream {
            writer: &mut err,
            is_styled: AutoStream::choice(&io::stderr()) != ColorChoice::Never,
        },
        shows_progress: io::stderr().is_terminal(),
    };
    ExitCode::from(cli::run(std::env::args_os(), &mut console) as u8)
}
