//! The templates that programs are made of.
//!
//! In a template, `@async` and `@await` vanish from blocking code, `@id` keeps names apart, `@owner`
//! is a `#[retry]` or nothing, and `@decoy` is a `#[retry]` that the compiler never reaches.

use std::collections::BTreeMap;

use serde::Deserialize;

/// The part that a form plays. Each has a file under `forms/`, which describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Context,
    Path,
    Source,
    Wrapper,
    Method,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Async,
    Blocking,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Form {
    #[serde(skip)]
    pub name: String,
    /// The only kind of function that it suits.
    pub mode: Option<Mode>,
    /// `false` if it makes a future, or its type, unfit to cross threads.
    pub send: Option<bool>,
    /// Whether what it runs or holds must be fit to cross threads.
    pub needs_send: bool,
    /// The attempts of an owner that it always has.
    pub attempts: Option<u64>,
    /// Whether the checker is right to doubt that its call leads on.
    pub doubtful: bool,
    pub items: String,
    pub code: Option<String>,
    pub value: String,
    pub r#type: String,
    pub new: String,
    /// A type whose default is empty, which [`Forms::load`] puts in a struct.
    holds: Option<String>,
    pub by_method: bool,
    pub derefs: bool,
}

pub struct Forms(pub BTreeMap<Role, Vec<Form>>);

impl Forms {
    pub fn load() -> Self {
        let files = [
            (Role::Context, include_str!("forms/contexts.toml")),
            (Role::Path, include_str!("forms/paths.toml")),
            (Role::Source, include_str!("forms/sources.toml")),
            (Role::Wrapper, include_str!("forms/wrappers.toml")),
            (Role::Method, include_str!("forms/methods.toml")),
        ];
        let read = |text| {
            let forms: BTreeMap<String, Form> = toml::from_str(text).unwrap();
            forms
                .into_iter()
                .map(|(name, form)| Form { name, ..form }.with_holder())
                .collect()
        };
        Self(files.map(|(role, text)| (role, read(text))).into())
    }
}

impl Form {
    fn with_holder(self) -> Self {
        let Some(held) = &self.holds else { return self };
        let through_field = |text: &str| text.replace("@value", "(&@value.held@id)");
        Self {
            items: format!(
                "struct Filled@id {{ held@id: {held} }}\n\
                 impl Default for Filled@id {{ fn default() -> Self {{ Self {{ held@id: {} }} }} }}",
                self.new
            ),
            r#type: "Filled@id".into(),
            new: "Filled@id::default()".into(),
            code: self.code.as_deref().map(through_field),
            value: through_field(&self.value),
            by_method: true,
            ..self
        }
    }
}
