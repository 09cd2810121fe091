#!/usr/bin/env bash
# Installs packages from conda-forge in a folder of their own, once, and prints where that is.
#
#   conda-forge.sh PREFIX PACKAGE...
set -euo pipefail

prefix=$1
shift

find_installer() {
    for name in micromamba mamba conda; do
        command -v "$name" && return
    done
    echo "The tests need conda-forge's $*. Put micromamba, mamba or conda on the PATH" \
        "(\`brew install micromamba\`, or see its manual), and run them again." >&2
    return 1
}

# An environment cannot be moved into place, so a file says that it is whole.
if [ ! -f "$prefix/.installed" ]; then
    installer=$(find_installer "$@")
    echo "Installing $* in $prefix (once)" >&2
    rm -rf "$prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@" >&2
    touch "$prefix/.installed"
fi
echo "$prefix"
