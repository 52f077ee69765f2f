//! A search among counts of attempts, which may run to billions.

/// The least number from `least` to `most` for which `holds`, which then holds for all above it.
/// Small numbers are tried first, because they are the quickest to judge.
pub(super) fn first_where(least: u32, most: u32, holds: impl Fn(u32) -> bool) -> Option<u32> {
    let (mut low, mut high) = (least, least);
    while high > most || !holds(high) {
        if high >= most {
            return None;
        }
        (low, high) = (high + 1, high.saturating_mul(2).clamp(1, most));
    }
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if holds(middle) {
            (low, middle)
        } else {
            (middle + 1, high)
        };
    }
    Some(high)
}
