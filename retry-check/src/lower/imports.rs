//! Lowers `use` items. They are a quarter of a workspace's items, and hold only names and braces.

use std::ops::Range;

use super::facts::{Item, ItemKind, Path, Visibility};
use super::items::Splitter;
use super::{Fault, Name};

impl Splitter<'_> {
    /// Adds an item for each leaf of the tree that lies between `use` and `;`.
    pub(super) fn imports(
        &self,
        tree: Range<usize>,
        visibility: &Visibility,
        out: &mut Vec<Item>,
    ) -> Result<(), Fault> {
        let pos = self.outline.pos(tree.start - 1);
        let mut add = |names: &[Name], global, leaf: Leaf| {
            let path = Path {
                global,
                ..Path::of(names.iter().copied(), pos)
            };
            let (name, kind) = match leaf {
                Leaf::Glob => (path.name(), ItemKind::Glob(path)),
                Leaf::Name(rename) => (rename.unwrap_or(path.name()), ItemKind::Import(path)),
            };
            out.push(Item {
                name,
                visibility: visibility.clone(),
                pos,
                kind,
            });
        };
        self.import_tree(tree, &mut Vec::with_capacity(8), false, &mut add)
    }

    fn import_tree(
        &self,
        tree: Range<usize>,
        names: &mut Vec<Name>,
        global: bool,
        add: &mut impl FnMut(&[Name], bool, Leaf),
    ) -> Result<(), Fault> {
        let (outline, inherited) = (self.outline, names.len());
        let starts_with_colons = outline.is_colons(tree.start);
        let (mut index, global) = (
            tree.start + 2 * usize::from(starts_with_colons),
            global || starts_with_colons,
        );
        while outline.is_name(index) && outline.is_colons(index + 1) {
            names.push(self.name(index));
            index += 3;
        }
        let end = match outline.word(index) {
            "*" => {
                add(names, global, Leaf::Glob);
                index + 1
            }
            "{" => {
                let inside = outline.inside(index);
                let mut start = inside.start;
                let commas = outline
                    .trees(inside.clone())
                    .filter(|&at| outline.is_punct(at, b','));
                for end in commas.chain([inside.end]) {
                    if start < inside.end {
                        self.import_tree(start..end, names, global, add)?;
                    }
                    start = end + 1;
                }
                outline.after(index)
            }
            word if outline.is_name(index) => {
                let is_renamed = outline.word(index + 1) == "as" && outline.is_name(index + 2);
                names.extend((word != "self" || names.is_empty()).then(|| self.name(index)));
                add(
                    names,
                    global,
                    Leaf::Name(is_renamed.then(|| self.name(index + 2))),
                );
                index + if is_renamed { 3 } else { 1 }
            }
            _ => return outline.expected("a name, `*` or `{`", index),
        };
        names.truncate(inherited);
        if end == tree.end {
            Ok(())
        } else {
            outline.expected("the import to end", end)
        }
    }
}

enum Leaf {
    Glob,
    /// With the other name that it is given.
    Name(Option<Name>),
}
