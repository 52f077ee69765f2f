//! The manual's Rust examples run as doctests, under this package's `retry.toml`.

#[test]
fn the_policies_shown_are_those_that_the_examples_run_under() {
    for page in [
        include_str!("../../../docs/attribute.md"),
        include_str!("../../../docs/migrating.md"),
        include_str!("../../../docs/runtime.md"),
    ] {
        let blocks = page.split("```");
        let shown: Vec<_> = blocks
            .filter_map(|block| block.strip_prefix("toml"))
            .collect();
        assert!(!shown.is_empty());
        for policy in shown {
            let declared = include_str!("../../retry.toml");
            assert!(declared.contains(policy), "{policy}");
        }
    }
}
