//! The settings and commands that the CI page shows.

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
