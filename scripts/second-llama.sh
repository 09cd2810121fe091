#!/usr/bin/env bash
# Installs a second llama.cpp outside the repository, once, and prints where it is. It is
# conda-forge's b9222: older than the pinned one, built by others, and with llama-server.
set -euo pipefail

readonly build=9222
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/engram/build/conda-b$build-$(uname -m)

find_installer() {
    for name in micromamba mamba conda; do
        command -v "$name" && return
    done
    echo "The tests need conda-forge's llama.cpp b$build. Put micromamba, mamba or conda on the" \
        "PATH (\`brew install micromamba\`, or see its manual), and run them again." >&2
    return 1
}

# An environment cannot be moved into place, so a file says that it is whole.
if [ ! -f "$prefix/.installed" ]; then
    installer=$(find_installer)
    echo "Installing llama.cpp b$build in $prefix (once)" >&2
    rm -rf "$prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge \
        "llama.cpp=$build=cpu_*" >&2
    touch "$prefix/.installed"
fi
echo "$prefix"
