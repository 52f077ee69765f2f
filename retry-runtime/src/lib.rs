//! Classified, deadline-aware retries for functions, declared in retry.toml.
