#!/usr/bin/env bash
# Runs each fuzzer of a sanitized build for a while, or those that are named, such as text_html.
#
#   fuzz.sh BUILD [SECONDS [NAME...]]
set -euo pipefail
cd "$(dirname "$0")/.."

fuzz() {
    local build=$1 seconds=$2 name
    name=$(basename "$3" .c)
    local corpus=$build/corpus/$name seeds=fuzz/seeds/${name#fuzz_} log=$build/$name.log
    mkdir -p "$corpus"
    cp tests/golden/*.bin "$corpus"
    [ "$name" != fuzz_vec_file ] || cp tests/golden/vec-*/* "$corpus"
    [ ! -d "$seeds" ] || cp "$seeds"/* "$corpus"
    "$build/fuzz/$name" -max_total_time="$seconds" -timeout=20 -artifact_prefix="$build/" \
        "$corpus" >"$log" 2>&1 || {
        tail -n 60 "$log"
        return 1
    }
    echo "$name: $(tail -n 1 "$log")"
}
export -f fuzz

names=(fuzz/fuzz_*.c)
if [ $# -gt 2 ]; then
    names=("${@:3}")
    names=("${names[@]/#/fuzz_}")
fi
printf '%s\0' "${names[@]}" |
    xargs -0 -n 1 -P "$(getconf _NPROCESSORS_ONLN)" bash -ec 'fuzz "$@"' bash "$1" "${2:-4}"
