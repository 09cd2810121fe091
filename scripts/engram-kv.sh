#!/usr/bin/env bash
# Unpacks the package engram-kv outside the repository, once, and prints its folder. The tests check
# Engram's files against it. Its dependencies, which include PyTorch, are left out.
set -euo pipefail

version=1.0.0
sha256=c168892f418a2c7eda83f193ce87b945a2b5397ba6a06ae8a6ed96e279a065af
folder=${XDG_CACHE_HOME:-$HOME/.cache}/engram/build/engram-kv-$version

if [ ! -e "$folder/complete" ]; then
    echo "Installing engram-kv in $folder" >&2
    tools=$("$(dirname "$0")/python-tools.sh")
    rm -rf "$folder"
    mkdir -p "$folder"
    echo "engram-kv==$version --hash=sha256:$sha256" >"$folder/requirements.txt"
    "$tools/pip" install --quiet --no-deps --ignore-requires-python --target "$folder" \
        --requirement "$folder/requirements.txt" >&2
    touch "$folder/complete"
fi
echo "$folder"
