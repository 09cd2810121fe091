#!/usr/bin/env bash
# Makes a manylinux wheel of a configured build. Unlike the one that `pip install .` makes, it holds
# the system's libraries that it needs, and their licences, which it takes from dpkg.
#
#   wheel.sh BUILD DIST
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$1" && pwd)
PATH=$("$root/scripts/python-tools.sh"):$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$2"

(cd "$root" && ENGRAM_BUILD=$build hatchling build --target wheel --directory "$work/plain")
auditwheel repair --zip-compression-level 0 --wheel-dir "$work/whole" "$work"/plain/*.whl \
    2>"$work/log" || {
    cat "$work/log" >&2
    exit 1
}

wheel unpack --dest "$work/unpacked" "$work"/whole/*.whl >/dev/null
tree=$(echo "$work"/unpacked/*)
# Each library has had a hash put in its name.
find "$tree"/*.libs -type f -printf "*/lib/$(cc -dumpmachine)/%f\n" | sed -E 's/-[0-9a-f]{8}\././' |
    xargs dpkg-query --search | cut -d: -f1 | sort -u |
    xargs -I{} cp /usr/share/doc/{}/copyright "$tree/engram/licences/{}"
wheel pack --dest-dir "$2" "$tree"
