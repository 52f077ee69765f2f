//! The retry attribute and the Classify derive of retry-runtime.
