//! Retry policies, their schedule arithmetic and the retry.toml reader.
