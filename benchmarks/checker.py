#!/usr/bin/env python3
"""Times `cargo retry-check`, and prints Markdown tables.

Usage: cargo build --release -p retry-check && python3 benchmarks/checker.py [TREE ...]

It times a small workspace, each TREE (a directory with a Cargo.toml) in turn with one pattern of
ast-grep (`pip install ast-grep-cli`), and generated workspaces at two sizes a factor of ten apart.
Needs GNU time at /usr/bin/time for the memory figures.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

CHECKER = Path(__file__).resolve().parents[1] / "target/release/cargo-retry-check"
MANIFEST = """[package]
name = "app"
version = "0.1.0"
edition = "2024"

[dependencies]
aws-sdk-s3 = "1"
retry-runtime = "0.1"
tokio = "1"

[workspace]
"""
POLICY = """[policy.two]
max_attempts = 2
base_delay = "1ms"
attempt_timeout = "none"
deadline = "none"
idempotent = true
"""
RETRY = '#[retry_runtime::retry(policy = "two")]'
PRELUDE = f"""pub type R = Result<(), std::io::Error>;
pub async fn send() -> R {{ tokio::fs::remove_file("x").await }}
{RETRY} pub async fn leaf() -> R {{ send().await }}
pub async fn again<F: AsyncFn() -> R>(limit: u32, operation: F) -> R {{
    let mut made = 0;
    loop {{
        made += 1;
        match operation().await {{
            Err(_) if made < limit => continue,
            result => return result,
        }}
    }}
}}
"""
LOOP = "let mut left = 3; while send().await.is_err() && left > 0 { left -= 1; }"


def each(count: int, line: Callable[[int], str]) -> str:
    return "\n".join(map(line, range(count))) + "\n"


def top(body: str) -> str:
    return f"{RETRY} pub async fn top() -> R {{\n{body}\n}}\n"


def call_all(count: int) -> str:
    return top(each(count, lambda i: f"f{i}().await?;") + "Ok(())")


def code(count: int) -> str:
    def module(i: int) -> str:
        return (
            f"pub mod m{i} {{ pub struct S{i} {{ total: u32 }}\n"
            f"impl S{i} {{ pub fn add(&mut self, all: &[u32]) -> u32 {{\n"
            "for one in all { self.total += one; }\nself.total } } }"
        )

    return each(count, module) + top("leaf().await")


def depth(count: int) -> str:
    chain = each(count, lambda i: f"async fn f{i}() -> R {{ f{i + 1}().await }}")
    return chain + f"async fn f{count}() -> R {{ leaf().await }}\n"


def diamonds(count: int) -> str:
    """Twenty layers, in which each function calls three of the next."""

    def function(index: int) -> str:
        layer, at = divmod(index, count)
        calls = (f"f{(layer + 1) * count + (at + step) % count}().await?;" for step in range(3))
        return f"async fn f{index}() -> R {{ {' '.join(calls) if layer < 19 else 'leaf().await?;'} Ok(()) }}"

    return each(20 * count, function) + call_all(count)


def impls(count: int) -> str:
    def one(i: int) -> str:
        return f"pub struct S{i}; impl Store for S{i} {{ async fn get(&self) -> R {{ leaf().await }} }}"

    return "pub trait Store { async fn get(&self) -> R; }\n" + each(count, one)


def globs(count: int, inside: str) -> str:
    def module(i: int) -> str:
        return f"pub use m{i}::*; mod m{i} {{ use {inside}; pub async fn f{i}() -> R {{ leaf().await }} }}"

    return each(count, module) + call_all(count)


# What grows, the smaller count, and the source for a count.
SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "Code without owners": (5000, code),
    "Attributes": (
        2000,
        lambda n: each(n, lambda i: f"{RETRY} async fn f{i}() -> R {{ leaf().await }}"),
    ),
    "Attributes in a chain": (
        2000,
        lambda n: each(n, lambda i: f"{RETRY} async fn f{i}() -> R {{ f{i + 1}().await }}"),
    ),
    "Attributes above shared code": (
        1000,
        lambda n: each(n, lambda i: f"{RETRY} async fn g{i}() -> R {{ hub().await }}")
        + each(n, lambda i: f"async fn f{i}() -> R {{ leaf().await }}")
        + "async fn hub() -> R {\n"
        + each(n, lambda i: f"f{i}().await?;")
        + "Ok(()) }",
    ),
    "Loops": (
        2000,
        lambda n: each(n, lambda i: f"async fn f{i}() -> R {{ {LOOP} Ok(()) }}") + call_all(n),
    ),
    "Calls of a helper": (
        2000,
        lambda n: each(n, lambda i: f"async fn f{i}() -> R {{ again(3, async || leaf().await).await }}"),
    ),
    "Calls of a client": (
        2000,
        lambda n: "pub struct Api { s3: aws_sdk_s3::Client }\n"
        "impl Api { pub fn new(config: &Config) -> Self { Self { s3: aws_sdk_s3::Client::new(config) } }\n"
        + each(n, lambda i: f"{RETRY} async fn f{i}(&self) -> R {{ self.s3.get_object().send().await }}")
        + "}",
    ),
    "Depth of calls": (2000, lambda n: depth(n) + top("f0().await")),
    "Width of diamonds": (100, diamonds),
    "Impls behind one `dyn`": (
        2000,
        lambda n: impls(n) + f"{RETRY} async fn top(store: &dyn Store) -> R {{ store.get().await }}",
    ),
    "Impls, each called": (
        2000,
        lambda n: impls(n) + top(each(n, lambda i: f"S{i}.get().await?;") + "Ok(())"),
    ),
    "Glob imports": (1000, lambda n: globs(n, "crate::{R, leaf}")),
    "Glob imports in a cycle": (1000, lambda n: globs(n, "super::*")),
    "Macro calls in one function": (
        2000,
        lambda n: "macro_rules! go { () => { let done = leaf().await; done?; } }\n"
        + top(each(n, lambda _: "go!();") + "Ok(())"),
    ),
    "Loops in one function": (1000, lambda n: top(each(n, lambda _: LOOP) + "Ok(())")),
    "Spawns in one function": (
        1000,
        lambda n: top(
            each(n, lambda i: f"let h{i} = tokio::spawn(async {{ leaf().await }}); h{i}.await?;") + "Ok(())"
        ),
    ),
    "Closures in one function": (
        1000,
        lambda n: top(each(n, lambda i: f"let c{i} = async || leaf().await; c{i}().await?;") + "Ok(())"),
    ),
    "Locals in one function": (
        1000,
        lambda n: top(
            each(n, lambda i: f"let mut n{i} = 2; n{i} = 3; again(n{i}, async || send().await).await?;")
            + "Ok(())"
        ),
    ),
}


class Sample(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


def sample(command: list[str]) -> Sample:
    # A process forked from this one would count the generated source in its own peak.
    with tempfile.NamedTemporaryFile("r") as report:
        before, start = os.times(), time.perf_counter()
        run = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", report.name, *command], stdout=subprocess.DEVNULL, check=False
        )
        wall, after = time.perf_counter() - start, os.times()
        # Both tools exit with 1 for a verdict: findings, or no match.
        if run.returncode not in (0, 1):
            raise SystemExit(f"{' '.join(command)} exited with {run.returncode}")
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return Sample(wall, cpu, int(report.read().split()[-1]) / 1024)


def interleaved(commands: list[list[str]], runs: int) -> list[Sample]:
    """The median times and the highest peak of each command, after a round that warms the cache."""
    rounds = [[sample(command) for command in commands] for _ in range(runs + 1)][1:]
    return [
        Sample(
            statistics.median(one.wall for one in samples),
            statistics.median(one.cpu for one in samples),
            max(one.mebibytes for one in samples),
        )
        for samples in zip(*rounds)
    ]


def check(checker: str, root: Path, *arguments: str) -> list[str]:
    return [checker, "--manifest-path", str(root / "Cargo.toml"), *arguments]


def generate(root: Path, source: str) -> Path:
    (root / "src").mkdir(parents=True)
    (root / "Cargo.toml").write_text(MANIFEST)
    (root / "retry.toml").write_text(POLICY)
    (root / "src/lib.rs").write_text(PRELUDE + source)
    return root


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*("---" for _ in cells))


def compare(checker: str, ast_grep: str, trees: list[Path], runs: int) -> None:
    heading("Tree", "Lines of Rust", "Checker: wall, CPU, peak", "ast-grep: wall, CPU, peak", "Ratio: wall, CPU")
    for tree in trees:
        files = (path for path in tree.rglob("*.rs") if path.is_file() and "target" not in path.relative_to(tree).parts)
        lines = sum(path.read_bytes().count(b"\n") for path in files)
        pattern = [ast_grep, "run", "-l", "rust", "-p", "$A.retry($B)", str(tree)]
        ours, theirs = interleaved([check(checker, tree), pattern], runs)
        figures = (f"{it.wall:.2f} s, {it.cpu:.2f} s, {it.mebibytes:.0f} MiB" for it in (ours, theirs))
        ratios = f"{theirs.wall / ours.wall:.1f}×, {theirs.cpu / max(ours.cpu, 0.01):.1f}×"
        row(tree.name, f"{lines:,}", *figures, ratios)


def scale(checker: str, names: Iterable[str], directory: Path, runs: int) -> None:
    heading("What grows", "Count", "Findings", "Wall", "Growth", "Peak", "Growth")
    for index, name in enumerate(names):
        count, source = SHAPES[name]
        roots = [generate(directory / f"{index}-{size}", source(size)) for size in (count, 10 * count)]
        commands = [check(checker, root, "--format", "json") for root in roots]
        reports = (subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout for command in commands)
        findings = [json.loads(report)["findings"] for report in reports]
        if any(finding["rule"] == "unread-code" for found in findings for finding in found):
            raise SystemExit(f"{name}: some code was not read, so the time would mean nothing")
        small, large = interleaved(commands, runs)
        row(
            name,
            f"{count:,} → {10 * count:,}",
            " → ".join(f"{len(found):,}" for found in findings),
            f"{small.wall * 1000:.0f} → {large.wall * 1000:.0f} ms",
            f"{large.wall / small.wall:.1f}×",
            f"{small.mebibytes:.0f} → {large.mebibytes:.0f} MiB",
            f"{large.mebibytes / small.mebibytes:.1f}×",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trees", nargs="*", type=Path, metavar="TREE")
    parser.add_argument("--checker", default=str(CHECKER))
    parser.add_argument("--ast-grep", default=shutil.which("ast-grep"))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--shape", action="append", choices=SHAPES, help="time only this generated workspace")
    parser.add_argument("--no-scaling", action="store_true", help="leave out the generated workspaces")
    options = parser.parse_args()
    if options.trees and not options.ast_grep:
        parser.error("ast-grep is not on PATH; install it or pass --ast-grep")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        source = code(250) + depth(20)
        [small] = interleaved([check(options.checker, generate(directory / "small", source))], options.runs)
        lines = len((PRELUDE + source).splitlines())
        print(f"A workspace of {lines:,} lines: {small.wall * 1000:.0f} ms, {small.mebibytes:.0f} MiB")
        if options.trees:
            compare(options.checker, options.ast_grep, options.trees, options.runs)
        if not options.no_scaling:
            scale(options.checker, options.shape or SHAPES, directory, options.runs)


if __name__ == "__main__":
    main()
