//! The binary as a Cargo subcommand, and the subcommands that need no analysis.

use std::process::{Command, Stdio};

use crate::fixture::Fixture;
use crate::waivers::{nesting, owner};

fn binary(fixture: &Fixture) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-retry-check"));
    command.current_dir(fixture.root.join("src"));
    for variable in ["CARGO_TERM_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "NO_COLOR"] {
        command.env_remove(variable);
    }
    command
}

#[test]
fn it_answers_alike_from_a_subdirectory_with_or_without_cargos_first_argument() {
    let fixture = Fixture::new(&nesting("two"));
    let expected = fixture.run(&[]).out;
    for arguments in [
        &[][..],
        &["retry-check"],
        &["retry-check", "--manifest-path", "../Cargo.toml"],
    ] {
        let output = binary(&fixture).args(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
        assert_eq!(output.stderr, b"");
    }
}

#[test]
fn a_pipe_gets_colour_only_on_request() {
    let fixture = Fixture::new(&nesting("two"));
    let is_coloured = |command: &mut Command| command.output().unwrap().stdout.contains(&0x1b);
    assert!(!is_coloured(&mut binary(&fixture)));
    assert!(is_coloured(binary(&fixture).args(["--color", "always"])));
    assert!(is_coloured(
        binary(&fixture).env("CARGO_TERM_COLOR", "always")
    ));
    assert!(is_coloured(binary(&fixture).env("CLICOLOR_FORCE", "1")));
    assert!(!is_coloured(
        binary(&fixture)
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", "1")
    ));
}

#[test]
fn a_closed_pipe_changes_neither_the_exit_code_nor_the_errors() {
    let fixture = Fixture::new(&nesting("two"));
    for format in ["human", "json", "sarif", "github"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = binary(&fixture)
            .args(["--format", format])
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
    }
}

#[test]
fn help_and_version_pass_and_a_mistake_exits_2() {
    let fixture = Fixture::bare("");
    assert!(
        fixture
            .run(&["--help"])
            .out
            .contains("Usage: cargo retry-check")
    );
    let version = fixture.run(&["--version"]);
    assert_eq!(
        (version.code, version.out),
        (
            0,
            format!("cargo-retry-check {}\n", env!("CARGO_PKG_VERSION"))
        )
    );
    for mistake in [
        &["--format", "xml"][..],
        &["--deny", "errors"],
        &["basline"],
        &["-p", "app", "explain"],
    ] {
        assert_eq!(fixture.run(mistake).code, 2, "{mistake:?}");
    }
}

#[test]
fn explain_needs_no_workspace_and_suggests_a_spelling() {
    let fixture = Fixture::bare("");
    assert!(
        fixture
            .run(&["explain", "unsafe-replay"])
            .out
            .starts_with("## unsafe-replay\n")
    );
    assert_eq!(
        fixture.run(&["explain"]).out.lines().count(),
        retry_check::rules::RULES.len()
    );
    let run = fixture.run(&["explain", "nested"]);
    assert!(
        run.code == 2 && run.err.contains("did you mean `nested-retry`?"),
        "{}",
        run.err
    );
}

#[test]
fn init_writes_a_file_that_passes_used_or_not_and_never_overwrites() {
    let fixture = Fixture::new("//- src/lib.rs\n");
    let path = fixture.root.join("retry.toml");
    let before = std::fs::read(&path).unwrap();
    let run = fixture.run(&["init"]);
    assert!(
        run.code == 2 && run.err.contains("already exists"),
        "{}",
        run.err
    );
    assert_eq!(std::fs::read(&path).unwrap(), before);

    std::fs::remove_file(&path).unwrap();
    assert_eq!(fixture.run(&["init"]).code, 0);
    assert_eq!(fixture.run(&["--deny", "warnings"]).code, 0);
    fixture.write("src/lib.rs", owner("load", "remote_read", "Ok(())"));
    assert_eq!(fixture.run(&["--deny", "warnings"]).code, 0);
}

#[test]
fn a_workspace_without_code_is_not_called_clean() {
    for manifest in [
        "[workspace]\nmembers = [\"crates/*\"]",
        "[package]\nname = \"app\"\n[workspace]",
    ] {
        let run = Fixture::bare(&format!("//- Cargo.toml\n{manifest}")).run(&[]);
        assert!(
            run.code == 2 && run.err.contains("nothing to check"),
            "{run:?}"
        );
    }
}
