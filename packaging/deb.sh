#!/usr/bin/env bash
# Makes a Debian package of a configured build, for the release that this machine runs.
#
#   deb.sh BUILD DIST
#
# DEBFULLNAME and DEBEMAIL name its maintainer.
set -euo pipefail
umask 022

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/engram # where dpkg-shlibdeps expects it
mkdir -p "$root/DEBIAN" "$2"

"$here/stage.sh" "$1" "$root/usr"
share=$root/usr/share
gzip -9n "$share/man/man1/engram.1"
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
cat "$share"/doc/engram/LICENSE* >"$share/doc/engram/copyright"
rm "$share"/doc/engram/LICENSE*
find "$root/usr/lib" -type f -exec chmod 644 {} +

version=$("$root/usr/bin/engram" --version | cut -d' ' -f2)
printf "%s 0 engram (>= $version)\n" libengram libengram_vec >"$root/DEBIAN/shlibs"
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
(cd "$root" && find usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)

printf 'Source: engram\n\nPackage: engram\nArchitecture: any\n' >"$work/debian/control"
depends=$(cd "$work" && find "$root/usr" -type f \( -name '*.so*' -o -path '*/bin/*' \) \
    -exec dpkg-shlibdeps -O -xengram --warnings=0 {} +)

control=$(<"$here/control")
control=${control/@VERSION@/$version}
control=${control/@ARCHITECTURE@/$(dpkg --print-architecture)}
control=${control/@MAINTAINER@/"${DEBFULLNAME:-Engram}${DEBEMAIL:+ <$DEBEMAIL>}"}
control=${control/@SIZE@/$(du -sk "$root/usr" | cut -f1)}
echo "${control/@DEPENDS@/${depends#shlibs:Depends=}}" >"$root/DEBIAN/control"

dpkg-deb --root-owner-group --build "$root" "$2"
