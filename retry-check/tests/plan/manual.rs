//! The examples of the pages on policies and the planner.

use retry_check::cli::Exit;

use crate::{Files, LONG};

const PLANNER: &str = include_str!("../../../docs/planner.md");
const POLICIES: &str = include_str!("../../../docs/policies.md");

fn blocks<'p>(page: &'p str, language: &str) -> Vec<&'p str> {
    let fenced = page.split("```").skip(1).step_by(2);
    let blocks: Vec<_> = fenced
        .filter_map(|block| block.strip_prefix(language))
        .collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn commands_print_what_the_page_shows() {
    for block in blocks(PLANNER, "console") {
        let mut lines = block.trim().lines();
        let flags = lines
            .next()
            .unwrap()
            .strip_prefix("$ cargo retry-check plan")
            .unwrap();
        let shown = lines
            .filter(|&line| line != "…")
            .collect::<Vec<_>>()
            .join("\n");
        let printed = Files::new(&[]).text(flags);
        assert!(printed.contains(&shown), "{printed}");
    }
}

#[test]
fn the_table_of_incidents_is_read() {
    let files = Files::new(&[("i.csv", blocks(PLANNER, "csv")[0])]);
    assert_eq!(
        files.json(&format!("{LONG} --incidents @i.csv"))["incidents"]["count"],
        2
    );
}

#[test]
fn the_policies_pass_the_check() {
    let (exit, out, err) = Files::package(&blocks(POLICIES, "toml").concat()).run("");
    assert_eq!(exit, Exit::Passed, "{out}{err}");
}
