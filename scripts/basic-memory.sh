#!/usr/bin/env bash
# Installs basic-memory, a peer in the benchmarks, outside the repository, once, and prints its
# program. It needs Python 3.12, which comes from conda-forge.
set -euo pipefail

readonly version=0.24.1
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/engram/build/basic-memory-$version-$(uname -m)
"$(dirname "$0")/conda-forge.sh" "$prefix" python=3.12 pip >/dev/null
if [ ! -x "$prefix/bin/basic-memory" ]; then
    echo "Installing basic-memory in $prefix (once)" >&2
    "$prefix/bin/pip" install --quiet "basic-memory==$version" >&2
    # Without this it goes by words alone, and neither fetches nor runs an embedding model.
    "$prefix/bin/pip" uninstall --quiet --yes sqlite-vec >&2
fi
echo "$prefix/bin/basic-memory"
