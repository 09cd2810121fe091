#!/usr/bin/env bash
# Installs a second llama.cpp outside the repository, once, and prints where it is. It is
# conda-forge's b9222: older than the pinned one, built by others, and with llama-server.
set -euo pipefail

readonly build=9222
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/engram/build/conda-b$build-$(uname -m)

exec "$(dirname "$0")/conda-forge.sh" "$prefix" "llama.cpp=$build=cpu_*"
