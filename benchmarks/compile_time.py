#!/usr/bin/env python3
"""Prints the compile-time tables of docs/performance.md.

Times are CPU seconds of `cargo build` and everything it starts, which other work on the machine
disturbs less than wall time. Needs a Unix and access to crates.io.
"""

import json
import resource
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

RUNTIME = Path(__file__).resolve().parent.parent / "retry-runtime"
ROUNDS = 3

OURS = f"retry-runtime.path = {json.dumps(str(RUNTIME), ensure_ascii=False)}"
BACKON = 'backon = "1"\nbackon-macros = "1"'
TOKIO = 'tokio = { version = "1", features = ["macros", "rt-multi-thread", "time"] }'

POLICY = """[policy.p{index}]
max_attempts = 4
base_delay = "100ms"
attempt_timeout = "1s"
deadline = "10s"
idempotent = true
"""
# One caller each: a single future that awaits them all would dominate the build.
FUNCTION = """{attribute}
async fn f{index}(id: u64) -> std::io::Result<u64> {{
    tokio::task::yield_now().await;
    Ok(id + {index})
}}
fn call{index}() -> Call {{ Box::pin(f{index}(1)) }}
"""
# Code that is generic over the return type alone is compiled again for each of these.
FUNCTION_WITH_OWN_TYPE = """struct Value{index}(u64);
{attribute}
async fn f{index}(id: u64) -> std::io::Result<Value{index}> {{
    tokio::task::yield_now().await;
    Ok(Value{index}(id))
}}
fn call{index}() -> Call {{ Box::pin(async {{ Ok(f{index}(1).await?.0) }}) }}
"""


class Project:
    """A binary that declares annotated functions and calls each."""

    def __init__(self, directory: Path, dependencies: str, attribute: str) -> None:
        self.directory = directory
        self.attribute = attribute
        (directory / "src").mkdir(parents=True)
        manifest = f'[package]\nname = "app"\nedition = "2024"\n[dependencies]\n{TOKIO}\n'
        (directory / "Cargo.toml").write_text(f"{manifest}{dependencies}\n[workspace]\n")
        self.write(functions=1, policies=1)
        self.cargo("fetch")

    def write(self, functions: int, policies: int, template: str = FUNCTION) -> None:
        declared = (POLICY.format(index=index) for index in range(policies))
        (self.directory / "retry.toml").write_text("\n".join(declared))
        source = ""
        for index in range(functions):
            attribute = self.attribute.replace("POLICY", f"p{index % policies}")
            source += template.format(attribute=attribute, index=index)
        calls = ", ".join(f"call{index}" for index in range(functions))
        source += "type Call = std::pin::Pin<Box<dyn Future<Output = std::io::Result<u64>>>>;\n"
        source += f"#[tokio::main]\nasync fn main() {{ for call in [{calls}] "
        source += "{ call().await.unwrap(); } }\n"
        (self.directory / "src/main.rs").write_text(source)

    def cargo(self, *arguments: str) -> float:
        def cpu_seconds() -> float:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime

        before = cpu_seconds()
        subprocess.run(["cargo", "--quiet", *arguments], cwd=self.directory, check=True)
        return cpu_seconds() - before

    def build(self) -> float:
        return self.cargo("build", "--target-dir=target", "--config=build.incremental=false")

    def clean_build(self) -> float:
        shutil.rmtree(self.directory / "target", ignore_errors=True)
        return self.build()

    def rebuild(self, functions: int, policies: int, template: str = FUNCTION) -> float:
        self.write(functions, policies, template)
        return self.build()


def print_row(name: str, rounds: list[tuple[float, float]]) -> None:
    ours, backon = (statistics.median(times) for times in zip(*rounds))
    print(f"| {name} | {ours:.2f} | {backon:.2f} | {ours / backon:.2f} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        ours = Project(Path(directory, "ours"), OURS, '#[retry_runtime::retry(policy = "POLICY")]')
        backon = Project(Path(directory, "backon"), BACKON, "#[backon_macros::backon]")
        print("| CPU seconds | `#[retry]` | backon-macros | Ratio |\n|---|---|---|---|")
        rounds = [(ours.clean_build(), backon.clean_build()) for _ in range(ROUNDS)]
        print_row("Clean build, one function", rounds)
        for size in [(100, 1), (1000, 1), (1000, 1000)]:
            rounds = [(ours.rebuild(*size), backon.rebuild(*size)) for _ in range(ROUNDS)]
            print_row("The crate alone; functions: {:,}, policies: {:,}".format(*size), rounds)
        typed = (1000, 1, FUNCTION_WITH_OWN_TYPE)
        rounds = [(ours.rebuild(*typed), backon.rebuild(*typed)) for _ in range(ROUNDS)]
        print_row("The crate alone; functions: 1,000, each with its own return type", rounds)


if __name__ == "__main__":
    main()
