//! Suggestions for misspelt names.

use super::error::quoted;

/// Comparing takes time in proportion to the product of the lengths, and nobody types more.
const MAX_LENGTH: usize = 200;

/// The most candidates that a help text lists.
const MAX_LISTED: usize = 20;

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn nearest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    if word.len() > MAX_LENGTH {
        return None;
    }
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= MAX_LENGTH)
        .filter_map(|candidate| {
            let folded = candidate.to_lowercase();
            let distance = strsim::osa_distance(&word, &folded);
            let is_typo = distance <= (word.len().max(folded.len()) / 3).max(1);
            // `timeout` for `attempt_timeout`, or `deadline_ms` for `deadline`.
            let is_part = word.len().min(folded.len()) >= 4
                && (folded.contains(&word) || word.contains(&folded));
            (is_typo || is_part).then_some((!is_part && distance > 2, distance, candidate))
        })
        .min()
        .map(|(_, _, candidate)| candidate)
}

/// Help for an unknown `word`: the nearest spelling or, if none is close, the choices.
pub fn suggest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> String {
    let candidates: Vec<_> = candidates.into_iter().collect();
    if let Some(nearest) = nearest(word, candidates.iter().copied()) {
        return format!("did you mean {}?", quoted(nearest));
    }
    let listed: Vec<_> = candidates
        .iter()
        .copied()
        .take(MAX_LISTED)
        .map(quoted)
        .collect();
    match candidates.len() {
        1 => format!("expected {}", listed[0]),
        count if count > MAX_LISTED => format!("expected one of {}, …", listed.join(", ")),
        _ => format!("expected one of {}", listed.join(", ")),
    }
}
