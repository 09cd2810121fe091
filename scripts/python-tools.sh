#!/usr/bin/env bash
# Installs requirements-dev.txt in a virtual environment outside the repository, once, and prints
# the folder of its programs.
set -euo pipefail

requirements=$(dirname "$0")/../requirements-dev.txt
key=$({ cat "$requirements" && python3 --version; } | cksum | cut -d' ' -f1)
venv=${XDG_CACHE_HOME:-$HOME/.cache}/engram/build/python-$key

if [ ! -e "$venv/complete" ]; then
    echo "Installing the Python test tools in $venv" >&2
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --requirement "$requirements" >&2
    touch "$venv/complete"
fi
echo "$venv/bin"
