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
