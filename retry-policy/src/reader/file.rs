//! The policies of one `retry.toml`.

use std::collections::HashMap;

use super::error::quoted;
use super::{DeclaredPolicy, Document, Error, POLICY_KEYS, nearest, suggest};

/// Every top-level key of `retry.toml`. All but `policy` are the checker's to read.
pub const TOP_LEVEL_KEYS: [&str; 4] = ["policy", "rules", "allow", "owner"];

/// The policies that one `retry.toml` declares.
#[derive(Clone, Debug, Default)]
pub struct PolicyFile {
    policies: Vec<DeclaredPolicy>,
    by_name: HashMap<String, usize>,
}

impl PolicyFile {
    /// Reads the text of a `retry.toml`. Spans are offsets into `text`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::read(&Document::parse(text)?)
    }

    /// Reads the policies of a document whose other tables the caller wants too.
    pub fn read(document: &Document<'_>) -> Result<Self, Error> {
        let root = document.root();
        root.check_keys(&TOP_LEVEL_KEYS).map_err(|error| {
            let stray = root
                .entries()
                .into_iter()
                .find(|entry| entry.key_span() == error.span);
            match stray {
                Some(entry) if POLICY_KEYS.contains(&entry.key()) => {
                    error.with_help("a policy's keys go under a header: `[policy.NAME]`")
                }
                Some(entry) if entry.key() == "policies" => {
                    error.with_help("did you mean `policy`?")
                }
                _ => error,
            }
        })?;
        let Some(tables) = root.get("policy") else {
            return Ok(Self::default());
        };
        let tables = tables
            .table()
            .map_err(|error| error.with_help("give each policy a header: `[policy.NAME]`"))?;
        let policies: Vec<_> = tables
            .entries()
            .iter()
            .map(DeclaredPolicy::read)
            .collect::<Result<_, _>>()?;
        let by_name = policies
            .iter()
            .map(|policy| policy.name.clone())
            .zip(0..)
            .collect();
        Ok(Self { policies, by_name })
    }

    /// Every policy, in the order of the file.
    pub fn policies(&self) -> &[DeclaredPolicy] {
        &self.policies
    }

    /// The policy with this name.
    pub fn get(&self, name: &str) -> Option<&DeclaredPolicy> {
        self.by_name.get(name).map(|&index| &self.policies[index])
    }

    /// Refuses a package's own file, parsed from `text`, if it repeats a name of its workspace's.
    pub fn check_distinct_from(&self, workspace: &Self, text: &str) -> Result<(), Error> {
        let Some(repeated) = self
            .policies
            .iter()
            .find(|own| workspace.get(&own.name).is_some())
        else {
            return Ok(());
        };
        let name = quoted(&repeated.name);
        let message = format!("policy {name} is also declared in the workspace's retry.toml");
        Err(Error::new(text, repeated.span.clone(), message).with_help("rename or remove one"))
    }
}

/// Help for a policy's name that none of the `visible` files declares.
pub fn unknown_policy_help<'f>(
    name: &str,
    visible: impl IntoIterator<Item = &'f PolicyFile>,
) -> String {
    let declared = visible.into_iter().flat_map(PolicyFile::policies);
    let names: Vec<_> = declared.map(|policy| policy.name.as_str()).collect();
    let declare = format!(
        "declare {} in a retry.toml beside the package's or the workspace's Cargo.toml",
        quoted(&format!("[policy.{name}]"))
    );
    if names.is_empty() {
        declare
    } else if nearest(name, names.iter().copied()).is_some() {
        suggest(name, names)
    } else {
        format!("{}; or {declare}", suggest(name, names))
    }
}
