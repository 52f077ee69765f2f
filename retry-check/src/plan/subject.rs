//! The policies to plan: declared ones, with any flags laid over them, or flags alone.

use std::fmt::Write;
use std::path::Path;

use retry_policy::Policy;
use retry_policy::reader::{DeclaredPolicy, POLICY_KEYS, PolicyFile, unknown_policy_help};
use toml::Table;

use super::Error;
use crate::workspace::{self, Workspace};

/// A policy with the keys that it was read from, so that it can be changed and written again.
#[derive(Clone, Debug)]
pub(super) struct Subject {
    /// `None` for flags alone.
    pub name: Option<String>,
    /// The file that declares it, as reports show it.
    pub file: Option<String>,
    keys: Table,
    declared: DeclaredPolicy,
}

impl Subject {
    /// The policy that these keys describe; time limits that they leave out are `"none"`.
    pub fn from_flags(mut keys: Table) -> Result<Self, Error> {
        keys.entry("attempt_timeout").or_insert("none".into());
        keys.entry("deadline").or_insert("none".into());
        keys.insert("idempotent".into(), true.into());
        Self::read(None, None, keys)
    }

    /// The workspace's policies called `name`, of which there must be one, or all of them.
    pub fn declared(manifest_path: Option<&Path>, name: Option<&str>) -> Result<Vec<Self>, Error> {
        let workspace = Workspace::load(manifest_path, false)?;
        let seen = workspace
            .members()
            .flat_map(|(_, package)| package.configs.iter().copied());
        let mut ids: Vec<_> = seen.chain(workspace.root_config).collect();
        ids.sort();
        ids.dedup();
        let configs: Vec<_> = ids.iter().map(|id| &workspace.configs[id.0]).collect();

        let mut subjects = Vec::new();
        for config in &configs {
            let document: Table = toml::from_str(&config.text)
                .map_err(|error| workspace::Error::toml(&config.path, &config.text, &error))?;
            let wanted = |policy: &&DeclaredPolicy| name.is_none_or(|name| name == policy.name);
            for declared in config.policies.policies().iter().filter(wanted) {
                let keys = document["policy"][&declared.name].as_table();
                subjects.push(Self {
                    name: Some(declared.name.clone()),
                    file: Some(workspace.display_path(&config.path)),
                    keys: keys.cloned().unwrap_or_default(),
                    declared: declared.clone(),
                });
            }
        }
        if let Some(name) = name.filter(|_| subjects.is_empty()) {
            let help = unknown_policy_help(name, configs.iter().map(|config| &config.policies));
            return Err(format!("unknown policy `{}`; {help}", name.escape_debug()).into());
        }
        Ok(subjects)
    }

    pub fn policy(&self) -> Policy<'_> {
        self.declared.policy()
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.keys.contains_key(key)
    }

    /// The policy with these keys set, and without those that they take the place of.
    pub fn with(&self, changes: &Table) -> Result<Self, Error> {
        if changes.is_empty() {
            return Ok(self.clone());
        }
        let mut keys = self.keys.clone();
        for (key, value) in changes {
            let displaced: &[&str] = match key.as_str() {
                "max_attempts" | "max_retries" => &["max_attempts", "max_retries"],
                "delays" => &["backoff", "base_delay", "factor"],
                "backoff" if value.as_str() != Some("exponential") => &["delays", "factor"],
                "backoff" | "base_delay" | "factor" => &["delays"],
                _ => &[],
            };
            keys.retain(|key, _| !displaced.contains(&key));
        }
        keys.extend(changes.clone());
        Self::read(self.name.clone(), self.file.clone(), keys)
    }

    /// The policy as a table of `retry.toml`.
    pub fn to_toml(&self) -> String {
        write_table(self.name.as_deref(), &self.keys)
    }

    fn read(name: Option<String>, file: Option<String>, keys: Table) -> Result<Self, Error> {
        let parsed = PolicyFile::parse(&write_table(name.as_deref(), &keys))?;
        Ok(Self {
            name,
            file,
            keys,
            declared: parsed.policies()[0].clone(),
        })
    }
}

fn write_table(name: Option<&str>, keys: &Table) -> String {
    let name = toml_writer::ToTomlKey::to_toml_key(name.unwrap_or("planned"));
    let mut text = format!("[policy.{name}]\n");
    for (key, value) in POLICY_KEYS
        .iter()
        .filter_map(|&key| Some((key, keys.get(key)?)))
    {
        let _ = writeln!(text, "{key} = {value}");
    }
    text
}
