//! Any text is refused, or is a duration within the limit that is written back exactly.
#![no_main]

use retry_policy::reader::parse_duration;
use retry_policy::{MAX_DURATION, format_duration};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(duration) = parse_duration(text) {
        assert!(duration <= MAX_DURATION);
        assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
    }
});
