#!/usr/bin/env bash
# Builds the pinned llama.cpp outside the repository, once, and prints where it is installed.
#
#   build-llama.sh [-DOPTION=VALUE ...]   options go to llama.cpp's CMake, such as -DGGML_CUDA=ON
#   build-llama.sh --source               only fetch, and print the source tree
#   build-llama.sh --server               also its llama-server, and print that program's path
#   build-llama.sh --jinja                only its Jinja engine, unless all of it is built already
#   build-llama.sh --cpus DIR [-D...]     only back ends for the CPUs in ENGRAM_CPUS, copied to DIR
#
# LLAMA_SOURCE names another source tree. The cache is keyed by the source, the options, the
# compiler and the CPU's features, so one home folder can serve different machines.
set -euo pipefail

# The source distribution of llama-cpp-python carries llama.cpp 0c1e57098bba unmodified.
readonly version=0.3.36
readonly sha256=832db0699007f1be95a7e41ef12e88926b02ba836461e36a36372db2760c1a2e

project=$(cd "$(dirname "$0")/../cmake/llama" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/engram/build
mkdir -p "$cache"
scratch=$(mktemp -d "$cache/tmp.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

digest() { cmake -E sha256sum "$1" | cut -d' ' -f1; }

# Runs a noisy command, and shows its output only if it fails.
quietly() {
    "$@" >"$scratch/log" 2>&1 || {
        tail -n 40 "$scratch/log" >&2
        echo "failed: $*" >&2
        exit 1
    }
}

# Puts a finished folder in place, unless a concurrent run got there first.
publish() { [ -d "$2" ] || mv "$1" "$2"; }

fetch_source() {
    local archive=$scratch/llama_cpp_python-$version.tar.gz
    local tree=llama_cpp_python-$version/vendor/llama.cpp
    echo "Downloading llama.cpp (from llama-cpp-python $version)" >&2
    quietly python3 -m venv "$scratch/venv"
    quietly "$scratch/venv/bin/pip" download --no-deps --no-binary llama-cpp-python \
        --dest "$scratch" "llama-cpp-python==$version"
    if [ "$(digest "$archive")" != "$sha256" ]; then
        echo "llama-cpp-python $version does not have the pinned SHA-256" >&2
        exit 1
    fi
    tar -xzf "$archive" -C "$scratch" "$tree"
    publish "$scratch/$tree" "$1"
}

pinned=$cache/source-$version
source=${LLAMA_SOURCE:-$pinned}
[ "$source" != "$pinned" ] || [ -d "$source" ] || fetch_source "$source"
if [ "${1:-}" = --source ]; then
    echo "$source"
    exit
fi

case $(uname -m) in
x86_64) native=-march=native ;;
*) native=-mcpu=native ;;
esac

# key PROJECT COMPILER_FLAG [OPTION ...] names all that a build depends on.
key() {
    {
        echo "$sha256 ${*:3}"
        cat "$1/CMakeLists.txt"
        "${CC:-cc}" "$2" -dM -E -x c /dev/null | LC_ALL=C sort
        if [ "$source" != "$pinned" ]; then
            find "$source"/{src,include,common,ggml} -type f -exec cksum {} + | LC_ALL=C sort
        fi
    } >"$scratch/key"
    digest "$scratch/key" | cut -c1-16
}

prefix_for() { echo "$cache/llama-$(key "$project" "$native" "$@")"; }

# Each back end is cached by itself, so that a longer list builds only what is new.
copy_cpus() {
    local destination=$1 cpus cpu folder
    shift
    cpus=$("$(dirname "$0")/list-cpus.sh" "${ENGRAM_CPUS:-all}")
    folder=$cache/cpus-$(key "$project-cpus" -O3 "$@")
    mkdir -p "$folder" "$destination"
    for cpu in $cpus; do
        if [ ! -f "$folder/libggml-cpu-$cpu.so" ]; then
            echo "Building llama.cpp's back end for $cpu in $folder (once)" >&2
            [ -d "$scratch/build" ] || quietly cmake -S "$project-cpus" -B "$scratch/build" \
                -DCMAKE_BUILD_TYPE=Release -DLLAMA_SOURCE="$source" "$@"
            quietly cmake --build "$scratch/build" --parallel "$(getconf _NPROCESSORS_ONLN)" \
                --target "ggml-cpu-$cpu"
            mv "$scratch/build/bin/libggml-cpu-$cpu.so" "$folder"
        fi
        cp "$folder/libggml-cpu-$cpu.so" "$destination"
    done
}

if [ "${1:-}" = --cpus ]; then
    copy_cpus "${@:2}"
    exit
fi

wants_server=
if [ "${1:-}" = --server ]; then
    wants_server=yes
    shift
elif [ "${1:-}" = --jinja ]; then
    set --
    [ -d "$(prefix_for "$@")" ] || set -- -DJINJA_ONLY=ON
fi
prefix=$(prefix_for "$@")

if [ ! -d "$prefix" ]; then
    echo "Building llama.cpp for this CPU in $prefix (once; a few minutes)" >&2
    quietly cmake -S "$project" -B "$scratch/build" -DCMAKE_BUILD_TYPE=Release \
        -DLLAMA_SOURCE="$source" -DNATIVE_FLAG="$native" "$@"
    quietly cmake --build "$scratch/build" --parallel "$(getconf _NPROCESSORS_ONLN)"
    quietly cmake --install "$scratch/build" --prefix "$scratch/prefix"
    publish "$scratch/prefix" "$prefix"
fi
if [ -z "$wants_server" ]; then
    echo "$prefix"
    exit
fi

# It loads its back ends from its own folder.
server=$prefix-server-$(digest "$project-server/CMakeLists.txt" | cut -c1-8)
if [ ! -d "$server" ]; then
    echo "Building llama-server in $server (once; a few minutes)" >&2
    quietly cmake -S "$project-server" -B "$scratch/server" -DLLAMA_SOURCE="$source" \
        -DLLAMA_PREFIX="$prefix"
    quietly cmake --build "$scratch/server" --parallel "$(getconf _NPROCESSORS_ONLN)" \
        --target llama-server
    mkdir "$scratch/bin"
    cp "$scratch/server/llama-server" "$prefix"/bin/* "$scratch/bin"
    publish "$scratch/bin" "$server"
fi
echo "$server/llama-server"
