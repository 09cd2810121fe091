#!/usr/bin/env bash
# Checks the whole tree, or formats it.
#
#   lint.sh BUILD | --format
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$(scripts/python-tools.sh)
sources() { find include src app tests fuzz bench -name "$1" -print0; }
all_c() { sources '*.[ch]' && sources '*.cpp'; }

if [ "$1" = --format ]; then
    all_c | xargs -0 clang-format -i
    exec "$tools/ruff" format --quiet
fi

all_c | xargs -0 clang-format --dry-run --Werror
shellcheck .ci/run scripts/*.sh packaging/*.{sh,bash}
"$tools/ruff" format --check --quiet
"$tools/ruff" check
"$tools/mypy"
"$tools/python" scripts/check_layers.py

# Each run would also count, on stderr, the warnings that it ignored in system headers.
{ sources '*.c' && sources '*.cpp'; } | grep --null-data -v '_neon\.c$' |
    xargs -0 -n 8 -P "$(getconf _NPROCESSORS_ONLN)" \
        clang-tidy -p "$1" --quiet --extra-arg=-fno-caret-diagnostics
# NEON is in no build for x86, so it is checked against the cross compiler's headers.
target=aarch64-linux-gnu
[ "$(uname)" != Darwin ] || target=arm64-apple-macos
clang-tidy --quiet src/vec/*_neon.c -- --target="$target" -std=c11 -Iinclude -Isrc \
    -fno-caret-diagnostics
echo "lint: clean"
