//! Finds the functions that could use a name, without parsing any.

use rayon::prelude::*;

use rustc_hash::{FxHashMap, FxHashSet};

use super::CallGraph;
use crate::lower::facts::TypeRef;
use crate::lower::{Mention, Mentions, Uses};
use crate::resolve::names::{AdtId, Definitions, FnId, Function};
use crate::resolve::types::Kind;

const BUCKETS: usize = 1 << 14;
const FUNCTIONS_PER_PART: usize = 1 << 12;

// An entry keeps its function's place in the bits that chose its bucket.
const _: () = assert!(FUNCTIONS_PER_PART <= BUCKETS);

pub struct Index {
    /// By [`Mention::word`]: uses of it, each with a macro or another name that can stand for them.
    stand_ins: FxHashMap<u32, Vec<(Mention, Mention)>>,
    /// For consecutive runs of functions, so that threads can share the work of listing them.
    parts: Vec<Buckets>,
}

/// The functions that mention a word of each bucket.
struct Buckets {
    first: u32,
    starts: Vec<u32>,
    /// The part of each word that chose its bucket is replaced by its function's place in the run.
    entries: Vec<Mention>,
}

impl Buckets {
    fn new<'n>(names: &Definitions, first: usize, run: &'n [Function]) -> Self {
        let words = |function: &'n Function| match names.is_prelude(function.module) {
            true => &[],
            false => function.facts.mentions.all(),
        };
        let mut starts = vec![0_u32; BUCKETS + 1];
        for &word in run.iter().flat_map(words) {
            starts[bucket(word)] += 1;
        }
        (0..BUCKETS).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
        // Each bucket is filled from its end, which leaves its start behind.
        let mut entries = vec![Mention::default(); starts[BUCKETS] as usize];
        for (index, function) in run.iter().enumerate().rev() {
            for &word in words(function) {
                starts[bucket(word)] -= 1;
                entries[starts[bucket(word)] as usize] = entry(word, index);
            }
        }
        Self {
            first: first as u32,
            starts,
            entries,
        }
    }

    fn around(&self, word: Mention) -> &[Mention] {
        &self.entries[self.starts[bucket(word)] as usize..self.starts[bucket(word) + 1] as usize]
    }

    fn mentioning(&self, word: Mention) -> impl Iterator<Item = FnId> {
        self.around(word)
            .iter()
            .filter(move |&&found| found.meets(entry(word, bucket(found))))
            .map(|&found| FnId(self.first + bucket(found) as u32))
    }
}

fn bucket(mention: Mention) -> usize {
    mention.word() as usize % BUCKETS
}

fn entry(mention: Mention, place: usize) -> Mention {
    mention.with_word(mention.word() - bucket(mention) as u32 + place as u32)
}

impl Index {
    pub fn new(names: &Definitions) -> Self {
        let of_macros = names.macros.iter().flat_map(|definition| {
            let words = definition.rules.mentions.all().iter();
            let name = Mention::new(&definition.name, Uses::MACRO);
            words.map(move |&word| (word, name))
        });
        let of_imports = names.renames.iter().flat_map(|(original, others)| {
            let named = others.iter().filter(|&&other| other != "_");
            named.map(|other| (Mention::of(original), Mention::of(other)))
        });
        let associated = names.impls.iter().flat_map(|block| &block.types);
        let aliases = (names.aliases.iter())
            .map(|alias| (&alias.ty, Mention::of(&alias.name)))
            .chain(associated.map(|(name, ty)| (ty, Mention::new(name, Uses::QUALIFIED))));
        let of_aliases = aliases.filter_map(|(ty, alias)| match ty {
            TypeRef::Path(path) => Some((
                Mention::new(&path.name(), Uses::NAMED | Uses::APPLIED),
                alias,
            )),
            _ => None,
        });
        let mut stand_ins: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (word, other) in of_macros.chain(of_imports).chain(of_aliases) {
            stand_ins
                .entry(word.word())
                .or_default()
                .push((word, other));
        }
        stand_ins.values_mut().for_each(|all| {
            all.sort_unstable();
            all.dedup();
        });
        let runs = names.functions.par_chunks(FUNCTIONS_PER_PART).enumerate();
        let parts = runs
            .map(|(index, run)| Buckets::new(names, index * FUNCTIONS_PER_PART, run))
            .collect();
        Self { stand_ins, parts }
    }
}

/// A set of words, with every macro and rename that can stand for one.
pub struct Words(Mentions);

impl Words {
    /// Every one of them, but only where it is used in one of these ways.
    pub fn only(&self, uses: Uses) -> Self {
        Self(self.0.all().iter().map(|word| word.with(uses)).collect())
    }

    pub fn are_in(&self, function: &Function) -> bool {
        self.0.meet(&function.facts.mentions)
    }
}

impl CallGraph {
    /// The words, each used in one of these ways.
    pub fn words<'w>(&self, words: impl IntoIterator<Item = &'w str>, uses: Uses) -> Words {
        let mut pending: Vec<_> = words
            .into_iter()
            .map(|word| Mention::new(word, uses))
            .collect();
        let mut all = FxHashSet::default();
        while let Some(word) = pending.pop() {
            if all.insert(word) {
                let stand_ins = self
                    .mentions
                    .stand_ins
                    .get(&word.word())
                    .into_iter()
                    .flatten();
                pending.extend(
                    stand_ins
                        .filter(|(uses, _)| uses.meets(word))
                        .map(|&(_, other)| other),
                );
            }
        }
        Words(all.into_iter().collect())
    }

    /// The functions that may use `word` in one of these ways, in order.
    pub fn mentioning(&self, word: &str, uses: Uses) -> Vec<FnId> {
        let mut found = Vec::new();
        for &word in self.words([word], uses).0.all() {
            for part in &self.mentions.parts {
                found.extend(part.mentioning(word));
            }
        }
        // The list of each word is in order already, which this sort makes use of.
        found.sort();
        found.dedup();
        found
    }

    /// How many entries a search for `word` has to look at.
    pub fn frequency(&self, word: &str) -> usize {
        let parts = self.mentions.parts.iter();
        parts.map(|part| part.around(Mention::of(word)).len()).sum()
    }

    /// The functions that may use the type's name in one of these ways, as `Self` or otherwise.
    pub fn naming(&self, adt: AdtId, uses: Uses) -> Vec<FnId> {
        let (types, names) = (&self.program.types, self.program.names());
        let mut functions = self.mentioning(&names[adt].name, uses);
        let as_self = self.words(["Self"], uses);
        let own = types
            .impls_for(&Kind::Adt(adt).into())
            .iter()
            .flat_map(|&id| &names[id].functions);
        functions.extend(
            own.map(|&(_, function)| function)
                .filter(|&id| as_self.are_in(&names[id])),
        );
        functions.sort();
        functions.dedup();
        functions
    }
}
