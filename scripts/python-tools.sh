#!/usr/bin/env bash
# Installs requirements-dev.txt or requirements-bench.txt in a virtual environment outside the
# repository, once, and prints the folder of its programs.
#
#   python-tools.sh [dev|bench]
set -euo pipefail

requirements=$(dirname "$0")/../requirements-${1:-dev}.txt
key=$({ cat "$requirements" && python3 --version; } | cksum | cut -d' ' -f1)
venv=${XDG_CACHE_HOME:-$HOME/.cache}/engram/build/python-$key

if [ ! -e "$venv/complete" ]; then
    echo "Installing $(basename "$requirements") in $venv" >&2
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --requirement "$requirements" >&2
    touch "$venv/complete"
fi
echo "$venv/bin"
