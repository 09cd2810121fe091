#!/usr/bin/env bash
# Runs each fuzzer of a sanitized build for a while.
#
#   fuzz.sh BUILD [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/.."

for source in fuzz/fuzz_*.c; do
    name=$(basename "$source" .c)
    corpus=$1/corpus/$name
    seeds=fuzz/seeds/${name#fuzz_}
    mkdir -p "$corpus"
    cp tests/golden/*.bin "$corpus"
    [ "$name" != fuzz_vec_file ] || cp tests/golden/vec-*/* "$corpus"
    [ ! -d "$seeds" ] || cp "$seeds"/* "$corpus"
    "$1/fuzz/$name" -max_total_time="${2:-5}" -timeout=20 -artifact_prefix="$1/" "$corpus" \
        >"$1/fuzz.log" 2>&1 || {
        tail -n 60 "$1/fuzz.log"
        exit 1
    }
    echo "$name: $(tail -n 1 "$1/fuzz.log")"
done
