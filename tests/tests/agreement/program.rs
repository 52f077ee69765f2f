//! Writes one program: a chain of steps from a retrying entry down to the failing leaf.

use crate::form::{Form, Forms, Mode, Role};

/// A name, a number of attempts and further keys.
type Policy = (&'static str, u64, &'static str);

/// The policies that owners draw from.
pub const POLICIES: [Policy; 5] = [
    ("one", 1, ""),
    ("two", 2, ""),
    ("three", 3, ""),
    ("four", 4, ""),
    ("polite", 3, "nested = \"defer\""),
];

/// More attempts than any program makes, so that a call wrongly resolved to a decoy shows.
pub const DECOY: Policy = ("decoy", 1009, "");

pub const ENTRY_ATTEMPTS: u64 = 2;

/// Owners are no longer drawn once they would take a program's attempts past this.
const MAX_PRODUCT: u64 = 120;

const LEAF: &str = "support::leaf()";

pub struct Program {
    pub name: String,
    pub forms: Vec<String>,
    /// Whether the source leaves open which of several targets a call takes.
    pub is_doubtful: bool,
    /// Its module in the binary, with `entry`.
    pub upper: String,
    /// Its module in the library, with the last steps.
    pub lower: String,
}

pub struct Writer<'a> {
    forms: &'a Forms,
    random: fastrand::Rng,
    /// The form to try alone, among the plainest companions.
    focus: Option<(Role, &'a Form)>,
    mode: Mode,
    needs_send: bool,
    product: u64,
    used: Vec<String>,
    is_doubtful: bool,
    /// The items of the step being written.
    items: String,
}

impl<'a> Writer<'a> {
    pub fn new(forms: &'a Forms, seed: u64, focus: Option<(Role, &'a Form)>) -> Self {
        Self {
            forms,
            random: fastrand::Rng::with_seed(seed),
            focus,
            mode: focus.and_then(|(_, form)| form.mode).unwrap_or(Mode::Async),
            needs_send: false,
            product: ENTRY_ATTEMPTS,
            used: Vec::new(),
            is_doubtful: false,
            items: String::new(),
        }
    }

    pub fn program(mut self, name: String) -> Program {
        let steps = if self.focus.is_some() {
            1
        } else {
            self.random.usize(1..=4)
        };
        let first_lower = if self.focus.is_some() {
            steps
        } else {
            self.random.usize(0..=steps)
        };
        let mut modules = [String::new(), String::new()];
        // The code that so far ends in `@next`.
        let mut caller = (0, "use support::*;\n#[retry(policy = \"two\")]\npub async fn entry() -> Outcome { @next }\n".to_owned());
        for step in 0..steps {
            if self.focus.is_none() && self.random.u8(..4) == 0 {
                self.mode = Mode::Blocking;
            }
            self.needs_send &= self.mode == Mode::Async;
            let side = usize::from(step >= first_lower);
            let root = if side == caller.0 { "crate" } else { "lower" };
            let call = self.in_mode(&format!("{root}::{name}::step{step}::enter()@await"));
            modules[caller.0] += &caller.1.replace("@next", &call);
            caller = (
                side,
                format!(
                    "pub mod step{step} {{\nuse support::*;\n{}}}\n",
                    self.step()
                ),
            );
        }
        // Under a form that is tried alone there must be an owner to lose.
        let last = match self.focus {
            Some(_) => {
                format!("#[retry(policy = \"three\")] pub fn last() -> Outcome {{ {LEAF} }}\n")
            }
            None => format!("pub fn last() -> Outcome {{ {LEAF} }}\n"),
        };
        modules[caller.0] += &caller
            .1
            .replace("@next", &format!("crate::{name}::end::last()"));
        modules[caller.0] += &format!("pub mod end {{ use support::*; {last}}}\n");
        let [upper, lower] = modules;
        Program {
            name,
            forms: self.used,
            is_doubtful: self.is_doubtful,
            upper,
            lower,
        }
    }

    fn step(&mut self) -> String {
        let (attribute, has_receiver, contexts) = match self.focus {
            Some((Role::Context, _)) => (String::new(), false, 1),
            Some((role, _)) => (String::new(), role != Role::Path, 0),
            None => (
                self.owner(),
                self.random.u8(..3) > 0,
                self.random.usize(..=2),
            ),
        };
        self.items = self.in_mode(&format!(
            "{attribute} pub @async fn enter() -> Outcome {{ @then }}\n"
        ));
        for _ in 0..contexts {
            let form = self.draw(Role::Context, "");
            self.add(&form);
        }
        if has_receiver {
            self.method_call();
        } else {
            let form = self.draw(Role::Path, "free-function");
            self.add(&form);
        }
        std::mem::take(&mut self.items)
    }

    fn method_call(&mut self) {
        self.items +=
            "#[derive(Default)] pub struct Client; #[derive(Default)] pub struct Other;\n";
        let mut source = self.draw(Role::Source, "annotated-local");
        let depth = self.focus.map_or_else(
            || self.random.usize(..=3),
            |(role, _)| usize::from(role == Role::Wrapper),
        );
        let mut wrappers: Vec<_> = (0..depth).map(|_| self.draw(Role::Wrapper, "")).collect();
        let method = self.draw(Role::Method, "inherent");

        let (mut inner_type, mut inner_new) = ("Client".to_owned(), "Client".to_owned());
        let mut is_reached_by_method = method.by_method;
        for form in wrappers.iter_mut().rev().chain([&mut source]) {
            form.fill("@Type", &inner_type);
            form.fill("@new", &format!("({inner_new})"));
            (inner_type, inner_new) = (form.r#type.clone(), form.new.clone());
            if form.derefs && is_reached_by_method && (self.focus.is_some() || self.random.bool()) {
                form.value = "@value".into();
            } else {
                is_reached_by_method = form.by_method;
            }
        }
        let mut value = String::new();
        for mut form in [source].into_iter().chain(wrappers).chain([method]) {
            form.fill("@value", &value);
            self.add(&form);
            value = form.value;
        }
    }

    /// A form that suits the code so far, with its names and owner filled in.
    fn draw(&mut self, role: Role, plainest: &str) -> Form {
        let candidates = self.forms.0[&role].iter().filter(|form| match self.focus {
            Some((focus_role, focus)) if focus_role == role => form.name == focus.name,
            Some(_) => form.name == plainest,
            None => {
                form.mode.is_none_or(|mode| mode == self.mode)
                    && !(self.needs_send && form.send == Some(false))
                    && self.product * form.attempts.unwrap_or(1) <= MAX_PRODUCT
            }
        });
        let mut form = self
            .random
            .choice(candidates.collect::<Vec<_>>())
            .unwrap()
            .clone();
        self.needs_send |= form.needs_send;
        self.is_doubtful |= form.doubtful;
        self.product *= form.attempts.unwrap_or(1);
        self.used.push(form.name.clone());
        form.fill("@id", &self.used.len().to_string());
        if form.texts().any(|text| text.contains("@owner")) {
            form.fill("@owner", &self.owner());
        }
        form.fill("@decoy", "#[retry(policy = \"decoy\")]");
        form.fill("@leaf", LEAF);
        form.texts().for_each(|text| *text = self.in_mode(text));
        form
    }

    /// Puts a form's code in the step's open hole, `@then`, and its items beside the others.
    fn add(&mut self, form: &Form) {
        if let Some(code) = &form.code {
            self.items = self.items.replace("@then", code);
        }
        // A macro must be defined above its uses.
        self.items.insert_str(0, &format!("{}\n", form.items));
    }

    fn owner(&mut self) -> String {
        let drawn = if self.focus.is_some() {
            1
        } else {
            self.random.usize(..POLICIES.len() + 3)
        };
        match POLICIES.get(drawn) {
            Some((name, attempts, _)) if self.product * attempts <= MAX_PRODUCT => {
                self.product *= attempts;
                format!("#[retry(policy = \"{name}\")]")
            }
            _ => String::new(),
        }
    }

    fn in_mode(&self, text: &str) -> String {
        match self.mode {
            Mode::Async => text.replace("@async", "async").replace("@await", ".await"),
            Mode::Blocking => text.replace("@async ", "").replace("@await", ""),
        }
    }
}

impl Form {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [
            &mut self.items,
            &mut self.value,
            &mut self.r#type,
            &mut self.new,
        ]
        .into_iter()
        .chain(&mut self.code)
    }

    fn fill(&mut self, placeholder: &str, with: &str) {
        self.texts()
            .for_each(|text| *text = text.replace(placeholder, with));
    }
}
