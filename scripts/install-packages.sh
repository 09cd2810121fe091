#!/usr/bin/env bash
# Installs the system packages that are missing for a job, and says so.
#
#   install-packages.sh build|test|lint|sanitize|arm|package|browser
set -euo pipefail

case ${1:-} in
build)
    apt=(build-essential cmake pkgconf python3 python3-venv ca-certificates libsqlite3-dev
        libcurl4-openssl-dev libjansson-dev libxxhash-dev libssl-dev libutf8proc-dev
        libmicrohttpd-dev libedit-dev libpq-dev libxml2-dev libzip-dev)
    brew=(cmake pkgconf python sqlite curl jansson xxhash openssl utf8proc libmicrohttpd libedit
        libpq libzip)
    ;;
test)
    apt=(libcmocka-dev libsimde-dev faketime sqlite3 openssl procps poppler-utils)
    brew=(cmocka simde libfaketime poppler)
    ;;
lint)
    apt=(clang-format clang-tidy shellcheck git)
    brew=(llvm shellcheck)
    ;;
sanitize)
    apt=(clang)
    # Ubuntu 22.04 has the sanitizers' runtime in clang's own packages.
    grep -qs jammy /etc/os-release || apt+=(libclang-rt-dev)
    brew=(llvm)
    ;;
arm)
    # To build and run the NEON kernels, which an Arm machine does by itself.
    [ "$(uname -sm)" = "Linux x86_64" ] || exit 0
    apt=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
    brew=()
    ;;
package)
    apt=(git man-db qemu-user zsh)
    brew=()
    ;;
browser)
    apt=(chromium chromium-driver)
    brew=()
    ;;
*)
    echo "usage: $0 build|test|lint|sanitize|arm|package|browser" >&2
    exit 2
    ;;
esac

# Another package may provide a name, as pkg-config does pkgconf.
is_installed() {
    case $1 in
    cmake | python3) command -v "$1" >/dev/null && return ;;
    pkgconf) command -v pkg-config >/dev/null && return ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null && return ;;
    libcurl4-*) pkg-config --exists libcurl 2>/dev/null && return ;;
    esac
    [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

missing=()
if command -v apt-get >/dev/null; then
    for package in "${apt[@]}"; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || exit 0
    echo "Installing with apt: ${missing[*]}" >&2
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
elif command -v brew >/dev/null; then
    for package in "${brew[@]}"; do
        [ -d "$(brew --prefix "$package")" ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || exit 0
    echo "Installing with Homebrew: ${missing[*]}" >&2
    brew install "${missing[@]}"
else
    echo "With neither apt nor Homebrew, this needs your system's versions of: ${apt[*]}" >&2
fi
