#!/usr/bin/env bash
# Installs conda-forge's SeaweedFS, an S3 service, outside the repository, once, and prints where.
set -euo pipefail

readonly version=4.18
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/engram/build/seaweedfs-$version-$(uname -m)
exec "$(dirname "$0")/conda-forge.sh" "$prefix" "seaweedfs=$version"
