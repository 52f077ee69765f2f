#!/bin/sh
# Runs the shop against a flaky server, then shows the checker catching its unsafe variant.
set -eu
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"
example=examples/flaky-http/Cargo.toml

check() {
    cargo run --quiet -p retry-check -- retry-check --manifest-path "$example" -p "$1"
}

cargo build --manifest-path "$example"
cargo build -p retry-check

printf '\n== The shop recovers from a flaky server\n'
cargo run --quiet --manifest-path "$example" -p shop

printf '\n== cargo retry-check -p shop\n'
check shop

printf '\n== The unsafe shop retries around the retries, while the server is down\n'
cargo run --quiet --manifest-path "$example" -p unsafe-shop

printf '\n== cargo retry-check -p unsafe-shop\n'
status=0
check unsafe-shop || status=$?
printf '\nThe checker exited with %s; 1 means that it would fail CI.\n' "$status"
test "$status" -eq 1
