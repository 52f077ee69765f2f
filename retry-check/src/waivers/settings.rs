//! The `[rules]` and `[[allow]]` tables of each `retry.toml`.

use retry_policy::reader::{self, Document};

use super::allow::Allow;
use crate::rules::{Finding, Level, Rule};
use crate::workspace::{Config, ConfigId, Error, Workspace};

const LEVELS: [(&str, Option<Level>); 3] = [
    ("error", Some(Level::Error)),
    ("warning", Some(Level::Warning)),
    ("off", None),
];

/// The levels and waivers of a workspace.
#[derive(Debug)]
pub struct Settings {
    /// Indexed by [`ConfigId`].
    files: Vec<FileSettings>,
}

#[derive(Debug, Default)]
struct FileSettings {
    levels: Vec<(&'static Rule, Option<Level>)>,
    allows: Vec<Allow>,
}

impl Settings {
    /// Reads the files that members see. A dependency's waivers are its own business.
    pub fn read(workspace: &Workspace) -> Result<Self, Error> {
        let mut files: Vec<_> = workspace
            .configs
            .iter()
            .map(|_| FileSettings::default())
            .collect();
        let own = workspace
            .members()
            .filter_map(|(_, package)| package.own_config);
        for id in own
            .chain(workspace.root_config)
            .collect::<std::collections::BTreeSet<_>>()
        {
            let config = &workspace.configs[id.0];
            files[id.0] = FileSettings::read(config).map_err(|fault| config.invalid(fault))?;
        }
        Ok(Self { files })
    }

    /// The level that the first file of `scope` to mention the rule gives it; `Some(None)` is off.
    pub(super) fn level(&self, scope: &[ConfigId], rule: &Rule) -> Option<Option<Level>> {
        let mut levels = scope.iter().flat_map(|id| &self.files[id.0].levels);
        levels
            .find(|(named, _)| *named == rule)
            .map(|&(_, level)| level)
    }

    pub(super) fn allows(&self, config: ConfigId) -> &[Allow] {
        &self.files[config.0].allows
    }
}

/// The files whose settings apply to a finding, nearest first.
pub(super) fn scope(workspace: &Workspace, finding: &Finding) -> Vec<ConfigId> {
    let own = finding.config.or_else(|| {
        let package = match finding.packages.first() {
            Some(id) => &workspace.packages[id.0],
            None => {
                let file = workspace.root.join(&*finding.primary.place.file);
                let members = workspace.members().map(|(_, package)| package);
                let around = members.filter(|package| file.starts_with(&package.root));
                around.max_by_key(|package| package.root.as_os_str().len())?
            }
        };
        package.own_config
    });
    let mut scope: Vec<_> = own.into_iter().chain(workspace.root_config).collect();
    scope.dedup();
    scope
}

impl FileSettings {
    fn read(config: &Config) -> Result<Self, reader::Error> {
        let document = Document::parse(&config.text)?;
        let root = document.root();
        let mut settings = Self::default();
        if let Some(rules) = root.optional("rules", reader::Value::table)? {
            rules.check_keys(&Rule::names())?;
            for entry in rules.entries() {
                let level = entry.choice(&LEVELS)?;
                settings
                    .levels
                    .extend(Rule::named(entry.key()).map(|rule| (rule, level)));
            }
        }
        if let Some(entries) = root.get("allow") {
            let entries = entries
                .array()
                .map_err(|fault| fault.with_help("head each entry `[[allow]]`"))?;
            for entry in entries {
                settings.allows.push(Allow::read(&entry.table()?)?);
            }
        }
        Ok(settings)
    }
}
