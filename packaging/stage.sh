#!/usr/bin/env bash
# Installs a configured build in a folder, as a package holds it: stripped, and with a back end for
# each family of CPUs in place of this machine's own.
#
#   stage.sh BUILD FOLDER
#
# ENGRAM_CPUS=few builds just two of them; see scripts/list-cpus.sh.
set -euo pipefail

build=$1 folder=$2

rm -rf "$build/cpus"
MAKEFLAGS=--no-print-directory cmake --build "$build" --target packageable \
    --parallel "${JOBS:-$(getconf _NPROCESSORS_ONLN)}"
cmake --install "$build" --prefix "$folder" >/dev/null

native=$(find "$folder" -name libggml-cpu.so)
cp "$build"/cpus/*.so "$(dirname "$native")"
rm "$native"
find "$folder"/{bin,lib*} -type f \( -name '*.so*' -o -name engram \) \
    -exec strip --strip-unneeded {} +
