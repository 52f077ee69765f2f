//! Every owner, and who wraps whom.

use std::io::{self, Write};

use serde::Serialize;

use super::{json, write_json};
use crate::analysis::{Analysis, Nesting, Owner, OwnerId};
use crate::rules::wording::{self, count, printable};
use crate::workspace::{PackageId, Workspace};

/// Below this depth a branch starts again at the margin, so that output grows linearly.
const MAX_DEPTH: usize = 16;

/// The formats of the list of owners.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A tree of who wraps whom
    #[default]
    Human,
    /// The owners and the nestings between them
    Json,
    /// A Mermaid flowchart
    Mermaid,
}

/// The owners of `packages` (of all, if none is given), what they reach, and their nestings.
pub fn narrow(analysis: Analysis, packages: &[PackageId], only_nested: bool) -> Analysis {
    let Analysis {
        owners,
        mut nestings,
        ..
    } = analysis;
    let mut inners = vec![Vec::new(); owners.len()];
    for nesting in &nestings {
        inners[nesting.outer.0].push(nesting.inner.0);
    }
    let is_start = |&id: &usize| {
        (packages.is_empty() || packages.contains(&owners[id].package))
            && !(only_nested && inners[id].is_empty())
    };
    let mut pending: Vec<_> = (0..owners.len()).filter(is_start).collect();
    let mut is_kept = vec![false; owners.len()];
    while let Some(id) = pending.pop() {
        is_kept[id] = true;
        pending.append(&mut inners[id]);
    }
    let (mut kept, mut new_ids) = (Vec::new(), Vec::new());
    for (owner, &is_kept) in owners.into_iter().zip(&is_kept) {
        new_ids.push(OwnerId(kept.len()));
        kept.extend(is_kept.then_some(owner));
    }
    nestings.retain(|nesting| is_kept[nesting.outer.0]);
    for nesting in &mut nestings {
        (nesting.outer, nesting.inner) = (new_ids[nesting.outer.0], new_ids[nesting.inner.0]);
    }
    Analysis {
        owners: kept,
        nestings,
        ..Analysis::default()
    }
}

/// Writes the owners of a workspace.
pub fn write(
    workspace: &Workspace,
    analysis: &Analysis,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        Format::Human => tree(analysis, out),
        Format::Json => as_json(workspace, analysis, out),
        Format::Mermaid => mermaid(analysis, out),
    }
}

fn tree(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let total = analysis.owners.len();
    let mut tree = Tree {
        analysis,
        children: vec![Vec::new(); total],
        is_listed: vec![false; total],
    };
    let mut is_wrapped = vec![false; total];
    for nesting in &analysis.nestings {
        tree.children[nesting.outer.0].push(nesting);
        is_wrapped[nesting.inner.0] = true;
    }
    // Trees come first, then cycles that no tree leads into, then owners that stand alone.
    let mut starts: Vec<_> = (0..total).collect();
    starts.sort_by_key(|&id| (tree.children[id].is_empty(), is_wrapped[id]));
    for start in starts {
        let mut cut_off = vec![OwnerId(start)];
        while let Some(root) = cut_off.pop() {
            if !tree.is_listed[root.0] {
                tree.write_from(root, &mut cut_off, out)?;
            }
        }
    }
    writeln!(
        out,
        "{}, {}",
        count(total, "retry owner"),
        count(analysis.nestings.len(), "nesting")
    )
}

struct Tree<'a> {
    analysis: &'a Analysis,
    children: Vec<Vec<&'a Nesting>>,
    is_listed: Vec<bool>,
}

impl Tree<'_> {
    fn write_from(
        &mut self,
        root: OwnerId,
        cut_off: &mut Vec<OwnerId>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        self.is_listed[root.0] = true;
        write!(out, "{}", heading(&self.analysis.owners[root.0]))?;
        self.write_below(root, "", cut_off, out)?;
        writeln!(out)
    }

    /// Ends an owner's heading, and writes its evidence and what it wraps. Each is expanded once.
    fn write_below(
        &mut self,
        id: OwnerId,
        indent: &str,
        cut_off: &mut Vec<OwnerId>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let owner = &self.analysis.owners[id.0];
        let children = std::mem::take(&mut self.children[id.0]);
        let totals = children
            .iter()
            .map(|nesting| json::number(nesting.total_attempts).filter(|&total| total < u64::MAX));
        match totals
            .collect::<Option<Vec<_>>>()
            .into_iter()
            .flatten()
            .max()
        {
            Some(total) => writeln!(out, ", up to {total} in all")?,
            None => writeln!(out)?,
        }
        let rail = if children.is_empty() { "  " } else { "│ " };
        if let Some(evidence) = wording::evidence(owner) {
            writeln!(out, "{indent}{rail}{}", printable(&evidence))?;
        }
        for place in &owner.via {
            let line = format!(
                "via {} ({}:{})",
                wording::item(&place.function),
                place.file,
                place.line
            );
            writeln!(out, "{indent}{rail}{}", printable(&line))?;
        }
        for (index, nesting) in children.iter().enumerate() {
            let (branch, below) = if index + 1 == children.len() {
                ("└── ", "    ")
            } else {
                ("├── ", "│   ")
            };
            let inner = nesting.inner;
            let doubt = if nesting.doubts.is_empty() {
                ""
            } else {
                "possibly "
            };
            write!(
                out,
                "{indent}{branch}{doubt}{}",
                heading(&self.analysis.owners[inner.0])
            )?;

            if self.is_listed[inner.0] {
                writeln!(out, ", listed above")?;
            } else if indent.chars().count() >= MAX_DEPTH * below.chars().count() {
                writeln!(out, ", listed below")?;
                cut_off.push(inner);
            } else {
                self.is_listed[inner.0] = true;
                self.write_below(inner, &format!("{indent}{below}"), cut_off, out)?;
            }
        }
        Ok(())
    }
}

fn heading(owner: &Owner) -> String {
    let heading = format!(
        "{} ({} at {}:{}): {}",
        owner.place.function,
        wording::kind(owner.kind),
        owner.place.file,
        owner.place.line,
        wording::owner(owner)
    );
    printable(&heading).into_owned()
}

fn as_json(workspace: &Workspace, analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<'a> {
        version: u32,
        owners: Vec<json::Owner<'a>>,
        nestings: Vec<Edge<'a>>,
    }
    #[derive(Serialize)]
    struct Edge<'a> {
        outer: usize,
        inner: usize,
        total_attempts: Option<u64>,
        path: Vec<json::Place<'a>>,
        doubts: Vec<&'a str>,
    }
    let nestings = analysis.nestings.iter().map(|nesting| Edge {
        outer: nesting.outer.0,
        inner: nesting.inner.0,
        total_attempts: json::number(nesting.total_attempts),
        path: json::steps(&nesting.path),
        doubts: nesting
            .doubts
            .iter()
            .map(|doubt| doubt.reason.as_str())
            .collect(),
    });
    let owners = json::owners(workspace, analysis);
    write_json(
        &Document {
            version: json::VERSION,
            owners,
            nestings: nestings.collect(),
        },
        out,
    )
}

fn mermaid(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "flowchart LR")?;
    for (
        id,
        Owner {
            place,
            kind,
            attempts,
            ..
        },
    ) in analysis.owners.iter().enumerate()
    {
        let lines = [
            wording::item(&place.function).to_owned(),
            format!("{}, {}", wording::kind(*kind), wording::attempts(*attempts)),
            format!("{}:{}", place.file, place.line),
        ];
        writeln!(
            out,
            "    o{id}[\"{}\"]",
            lines.map(|line| mermaid_text(&line)).join("<br>")
        )?;
    }
    for nesting in &analysis.nestings {
        let arrow = if nesting.doubts.is_empty() {
            "-->"
        } else {
            "-.->"
        };
        let total = wording::factor(nesting.total_attempts);
        writeln!(
            out,
            "    o{} {arrow}|{total}| o{}",
            nesting.outer.0, nesting.inner.0
        )?;
    }
    Ok(())
}

/// Writes as an entity code whatever Mermaid, HTML or Markdown could take for syntax.
fn mermaid_text(text: &str) -> String {
    let mut plain = String::new();
    for character in printable(text).chars() {
        // Only at the start of a word can an underscore open emphasis.
        let is_in_word = character == '_' && plain.ends_with(char::is_alphanumeric);
        if character.is_alphanumeric() || is_in_word || " :/.,-".contains(character) {
            plain.push(character);
        } else {
            plain += &format!("#{};", u32::from(character));
        }
    }
    plain
}
