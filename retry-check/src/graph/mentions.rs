//! Finds the functions that could use a name, without parsing any.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::CallGraph;
use crate::lower::Mention;
use crate::lower::facts::TypeRef;
use crate::resolve::names::{AdtId, Def, Definitions, FnId, Function, Target};
use crate::resolve::types::Kind;

const BUCKETS: usize = 1 << 16;

pub struct Index {
    /// The macros that write each word, and the other names that it is imported under.
    stand_ins: FxHashMap<Mention, Vec<Mention>>,
    /// Where each bucket starts, and the functions that mention a word of it.
    buckets: OnceLock<(Vec<u32>, Vec<FnId>)>,
}

fn mentions(function: &Function) -> &[Mention] {
    function
        .facts
        .body
        .as_ref()
        .map_or(&[], |body| &body.mentions)
}

impl Index {
    pub fn new(names: &Definitions) -> Self {
        let mut stand_ins: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for definition in &names.macros {
            definition.rules.mentions.iter().for_each(|&word| {
                stand_ins
                    .entry(word)
                    .or_default()
                    .push(Mention::of(&definition.name))
            });
        }
        for (name, bindings) in names.modules.iter().flat_map(|module| &module.bindings) {
            for binding in bindings {
                let original = match &binding.target {
                    Target::Import(path) => path.name(),
                    Target::Def(Def::Alias(alias)) => match &names[*alias].ty {
                        TypeRef::Path(path) => path.name(),
                        _ => continue,
                    },
                    Target::Def(_) => continue,
                };
                if original != *name && *name != "_" {
                    stand_ins
                        .entry(Mention::of(&original))
                        .or_default()
                        .push(Mention::of(name));
                }
            }
        }
        Self {
            stand_ins,
            buckets: OnceLock::new(),
        }
    }

    fn buckets(&self, names: &Definitions) -> &(Vec<u32>, Vec<FnId>) {
        self.buckets.get_or_init(|| {
            let all = || {
                names.written_functions().flat_map(|(id, function)| {
                    mentions(function)
                        .iter()
                        .map(move |word| (id, word.bucket(BUCKETS)))
                })
            };
            let mut starts = vec![0_u32; BUCKETS + 1];
            all().for_each(|(_, bucket)| starts[bucket + 1] += 1);
            (0..BUCKETS).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
            let (mut next, mut functions) = (
                starts.clone(),
                vec![FnId::default(); starts[BUCKETS] as usize],
            );
            for (id, bucket) in all() {
                functions[next[bucket] as usize] = id;
                next[bucket] += 1;
            }
            (starts, functions)
        })
    }
}

/// A set of words, with every macro and rename that can stand for one.
pub struct Words(FxHashSet<Mention>);

impl Words {
    pub fn are_in(&self, function: &Function) -> bool {
        let mentions = mentions(function);
        if self.0.len() * 4 < mentions.len() {
            return self
                .0
                .iter()
                .any(|word| mentions.binary_search(word).is_ok());
        }
        mentions.iter().any(|word| self.0.contains(word))
    }
}

impl CallGraph {
    pub fn words<'w>(&self, words: impl IntoIterator<Item = &'w str>) -> Words {
        self.with_stand_ins(words.into_iter().map(Mention::of).collect())
    }

    fn with_stand_ins(&self, mut pending: Vec<Mention>) -> Words {
        let mut all = FxHashSet::default();
        while let Some(word) = pending.pop() {
            if all.insert(word) {
                pending.extend(self.mentions.stand_ins.get(&word).into_iter().flatten());
            }
        }
        Words(all)
    }

    /// The functions that may use `word`, in order.
    pub fn mentioning(&self, word: Mention) -> Vec<FnId> {
        let names = self.program.names();
        let (starts, functions) = self.mentions.buckets(names);
        let mut found = Vec::new();
        for word in self.with_stand_ins(vec![word]).0 {
            let bucket = word.bucket(BUCKETS);
            let candidates = &functions[starts[bucket] as usize..starts[bucket + 1] as usize];
            found.extend(
                candidates
                    .iter()
                    .filter(|&&id| mentions(&names[id]).binary_search(&word).is_ok()),
            );
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The functions that can write the type's name, as `Self` or otherwise, in order.
    pub fn naming(&self, adt: AdtId) -> Vec<FnId> {
        let (types, names) = (&self.program.types, self.program.names());
        let mut functions = self.mentioning(Mention::of(&names[adt].name));
        let own = types
            .impls_for(&Kind::Adt(adt).into())
            .iter()
            .flat_map(|&id| &names[id].functions);
        functions.extend(own.map(|&(_, function)| function));
        functions.sort_unstable();
        functions.dedup();
        functions
    }
}
