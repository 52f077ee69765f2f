//! The settings, commands and output that the README and the CI page show.

use crate::fixture::Fixture;

const PAGE: &str = include_str!("../../../docs/ci.md");

#[test]
fn every_toml_block_is_accepted() {
    let blocks: Vec<_> = PAGE
        .split("```toml\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next())
        .collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let fixture = Fixture::new("//- src/lib.rs\n");
        fixture.write(
            if block.contains("findings = [") {
                "retry-baseline.toml"
            } else {
                "retry.toml"
            },
            block,
        );
        let run = fixture.run(&[]);
        assert_eq!(run.code, 0, "{}", run.err);
    }
}

#[test]
fn every_command_runs() {
    let commands: Vec<_> = PAGE
        .split("cargo retry-check")
        .skip(1)
        .filter_map(|rest| rest.split(['\n', '`', '#', '>']).next())
        .collect();
    assert!(!commands.is_empty());
    for command in commands {
        let fixture = Fixture::bare(
            "//- src/lib.rs\n//- Cargo.toml\n[package]\nname = \"app\"\n[workspace]\n",
        );
        let run = fixture.run(&command.split_whitespace().collect::<Vec<_>>());
        assert_eq!(run.code, 0, "{command}: {}", run.err);
    }
}

const README: &str = include_str!("../../../README.md");

fn readme_block(language: &str) -> &'static str {
    let (_, rest) = README.split_once(&format!("```{language}\n")).unwrap();
    rest.split("```").next().unwrap()
}

#[test]
fn the_readmes_example_is_clean_and_its_commands_run() {
    let fixture = Fixture::new(readme_block("rust"));
    fixture.write("retry.toml", readme_block("toml"));
    assert_eq!(fixture.findings(), [""; 0]);
    let rows = README
        .lines()
        .filter_map(|line| line.strip_prefix("| `cargo retry-check"));
    let commands: Vec<_> = rows.filter_map(|rest| rest.split('`').next()).collect();
    assert!(!commands.is_empty());
    for command in commands {
        if command == " init" {
            std::fs::remove_file(fixture.root.join("retry.toml")).unwrap();
        }
        let run = fixture.run(&command.split_whitespace().collect::<Vec<_>>());
        assert_eq!(run.code, 0, "{command}: {}", run.err);
    }
}

#[test]
fn the_readmes_diagnostic_is_the_real_one() {
    let (command, shown) = readme_block("console").split_once('\n').unwrap();
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_cargo-retry-check"))
        .args(command.split_whitespace().skip(2))
        .args(["--color", "never"])
        .current_dir(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../examples/flaky-http"
        ))
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(printed.starts_with(shown), "{printed}");
}
