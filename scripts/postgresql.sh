#!/usr/bin/env bash
# Installs conda-forge's PostgreSQL with pgvector outside the repository, once, and prints where.
set -euo pipefail

readonly major=18
cache=${XDG_CACHE_HOME:-$HOME/.cache}
# PostgreSQL refuses to run as root, and no other user can reach root's home.
[ "$(id -u)" != 0 ] || cache=/var/cache

umask 022
exec "$(dirname "$0")/conda-forge.sh" "$cache/engram/build/postgresql-$major-$(uname -m)" \
    "postgresql=$major" pgvector
