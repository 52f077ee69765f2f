#!/usr/bin/env python3
"""Times `cargo retry-check plan` on generated inputs, and prints a Markdown table.

Usage: cargo build --release -p retry-check && python3 benchmarks/planner.py

Needs GNU time at /usr/bin/time for the memory figures.
"""

import json
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

CHECKER = Path(__file__).resolve().parents[1] / "target/release/cargo-retry-check"
RUNS = 7
POLICY = "--base-delay 15s --max-retries 6 --jitter equal"
CASES = {
    "A schedule": POLICY,
    "An outage, 16 calls, 1,000 clients and the picture": f"{POLICY} --outage 10m --fan-out 16 --svg plan.svg",
    "An outage under four billion retries": "--delays 1ms --max-retries 4000000000 --outage 23d",
    "A million clients": f"{POLICY} --clients 1000000",
    "100 incidents and a target": f"{POLICY} --incidents 100.csv --target 99%",
    "A million incidents and a target": f"{POLICY} --incidents 1000000.csv --target 99%",
    "A log of a million calls and a target": f"{POLICY} --incidents calls.jsonl --target 99%",
}


def incidents(count: int) -> Iterator[str]:
    rng = random.Random(0)
    yield "id,start,end\n"
    for index in range(count):
        start = datetime(2020, 1, 1) + timedelta(minutes=index)
        yield f"{index},{start},{start + timedelta(seconds=int(rng.lognormvariate(5, 1.2)))}\n"


def calls(count: int) -> Iterator[str]:
    """Twenty functions, each call with a label and a cost; one attempt in ten fails."""
    rng = random.Random(0)
    for index in range(count):
        failures = next((made for made in range(5) if rng.random() > 0.1), 5)
        labels = {"model": rng.choice(["large", "small"])}
        attempts = [
            {
                "start_ms": made * 1000.0,
                "latency_ms": round(rng.expovariate(1 / 80), 3),
                "class": "unavailable" if made < failures else None,
                "numbers": {"cost": 0.25},
                "labels": labels,
            }
            for made in range(min(failures + 1, 5))
        ]
        call = {
            "version": 1,
            "started_at_ms": 1_800_000_000_000 + index * 50,
            "function": f"app::client::call_{rng.randrange(20)}",
            "policy": "fetch",
            "stop": "success" if failures < 5 else "exhausted",
            "elapsed_ms": attempts[-1]["start_ms"] + attempts[-1]["latency_ms"],
            "attempt_count": len(attempts),
            "attempts": attempts,
            "numbers": {"cost": 0.25 * len(attempts)},
            "labels": labels,
        }
        yield json.dumps(call, separators=(",", ":")) + "\n"


def measure(flags: str, directory: str) -> tuple[float, int]:
    """The wall time in milliseconds and the peak memory in KiB of one run."""
    command = ["/usr/bin/time", "--format=%M", str(CHECKER), "plan", *flags.split()]
    start = time.perf_counter()
    run = subprocess.run(command, cwd=directory, check=True, capture_output=True)
    return (time.perf_counter() - start) * 1000, int(run.stderr)


def main() -> None:
    inputs = {"100.csv": incidents(100), "1000000.csv": incidents(10**6), "calls.jsonl": calls(10**6)}
    with tempfile.TemporaryDirectory() as directory:
        for name, lines in inputs.items():
            path = Path(directory, name)
            with path.open("w") as file:
                file.writelines(lines)
            print(f"{name}: {path.stat().st_size / 1e6:.0f} MB")
        # The cases take turns, so that a busy moment falls on all of them.
        rounds = [[measure(flags, directory) for flags in CASES.values()] for _ in range(RUNS)]
    print("\n| Plan | Time | Memory |\n|---|---|---|")
    for name, samples in zip(CASES, zip(*rounds)):
        milliseconds, kibibytes = map(statistics.median, zip(*samples))
        print(f"| {name} | {milliseconds:,.0f} ms | {kibibytes / 1024:.0f} MiB |")


if __name__ == "__main__":
    main()
