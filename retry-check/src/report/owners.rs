//! Every owner, and who wraps whom.

use std::io::{self, Write};

use serde::Serialize;

use super::{json, write_json};
use crate::analysis::{Analysis, Nesting, Owner, OwnerId};
use crate::rules::wording::{self, count, printable};
use crate::workspace::Workspace;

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
        writeln!(out, "{}", heading(&self.analysis.owners[root.0]))?;
        self.write_below(root, "", cut_off, out)?;
        writeln!(out)
    }

    /// Writes an owner's evidence and what it wraps. Each owner is expanded once.
    fn write_below(
        &mut self,
        id: OwnerId,
        indent: &str,
        cut_off: &mut Vec<OwnerId>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let owner = &self.analysis.owners[id.0];
        let children = std::mem::take(&mut self.children[id.0]);
        let rail = if children.is_empty() { "  " } else { "│ " };
        writeln!(out, "{indent}{rail}{}", printable(&wording::owner(owner)))?;
        for place in &owner.via {
            let line = format!("via {} ({}:{})", place.function, place.file, place.line);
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
                writeln!(out)?;
                self.is_listed[inner.0] = true;
                self.write_below(inner, &format!("{indent}{below}"), cut_off, out)?;
            }
        }
        Ok(())
    }
}

fn heading(Owner { place, kind, .. }: &Owner) -> String {
    let heading = format!(
        "{} ({} at {}:{})",
        place.function,
        wording::kind(*kind),
        place.file,
        place.line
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
            place.function.to_string(),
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
        if character.is_alphanumeric() || " _:/.,-".contains(character) {
            plain.push(character);
        } else {
            plain += &format!("#{};", u32::from(character));
        }
    }
    plain
}
