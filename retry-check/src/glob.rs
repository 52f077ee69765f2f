//! The patterns that `retry.toml` names items and packages with.

/// `*` stands for any text. Item paths hold `[`, `?` and the like, so nothing else is special.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    let between = text
        .strip_prefix(head)
        .and_then(|rest| rest.strip_suffix(last));
    let skip_past = |rest: &'_ str, piece: &str| rest.find(piece).map(|at| at + piece.len());
    between.is_some_and(|between| {
        middle
            .split('*')
            .try_fold(0, |at, piece| Some(at + skip_past(&between[at..], piece)?))
            .is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::glob_matches;

    #[test]
    fn a_star_stands_for_any_text_and_nothing_else_is_special() {
        for (pattern, text, expected) in [
            ("app::sync", "app::sync", true),
            ("app::sync", "app::sync_all", false),
            ("app::*", "app::jobs::sync", true),
            ("app::**", "app::jobs::sync", true),
            ("*::sync", "app::resync", false),
            ("a*b*c*d", "a-c-b-d", false),
            ("a*b*c*d", "abcd", true),
            ("ab*ba", "aba", false),
            ("app::[u8]::*", "app::[u8]::send", true),
        ] {
            assert_eq!(glob_matches(pattern, text), expected, "{pattern} on {text}");
        }
    }
}
