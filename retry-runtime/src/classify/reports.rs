//! `anyhow::Error` and `eyre::Report`.
//!
//! `#[retry]` walks the chain of either through `AsRef<dyn Error>` even without these features.
//! They add the trait itself, and reach a boxed error at the root, which the chain hides.

macro_rules! classify_report {
    ($feature:literal, $report:ty) => {
        #[cfg(feature = $feature)]
        impl super::Classify for $report {
            fn classify(&self) -> super::Failure {
                // A report that was made from a box holds it as the root, beneath any context.
                match self.downcast_ref::<Box<dyn std::error::Error + Send + Sync>>() {
                    Some(root) => root.classify(),
                    None => super::classify(self.as_ref()),
                }
            }
        }
    };
}

classify_report!("anyhow", anyhow::Error);
classify_report!("eyre", eyre::Report);
