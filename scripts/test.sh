#!/usr/bin/env bash
# Runs the tests of a finished build.
#
#   test.sh BUILD                 the C tests, and the end-to-end tests that are not slow
#   test.sh BUILD --slow          the slow end-to-end tests, but for the proxy's
#   test.sh BUILD --proxy [WHICH] those, or the ones that a pytest expression picks
#   test.sh BUILD --postgres      the end-to-end tests of stores again, in PostgreSQL
#   test.sh BUILD --install       those of installing it, and its packages
#   test.sh BUILD --tiny          the first, less the tests that need the real model or Python's binding
#   test.sh BUILD --state OTHER   the C tests of llama.cpp's states, as built in OTHER
#   test.sh BUILD --stress        the tests of faults and stress, with every case
#   test.sh BUILD --races [WHICH] those of all that has threads, for a build with ThreadSanitizer
set -euo pipefail
cd "$(dirname "$0")/.."

build=$(cd "$1" && pwd)
tools=$(scripts/python-tools.sh)
LLAMA_SOURCE=$(scripts/build-llama.sh --source)
export LLAMA_SOURCE ENGRAM_BIN=$build/engram ENGRAM_TINY_MODELS=$build/tiny-models

# A tiny model takes one core, so those tests run side by side. The real one takes them all.
cores=$(getconf _NPROCESSORS_ONLN)
in_parallel=("$tools/pytest" -q -rsfE --numprocesses "$((cores < 8 ? cores : 8))" --dist worksteal)
in_turn=("$tools/pytest" -q -rsfE)

if [ "${2:-}" = --stress ]; then
    exec "${in_parallel[@]}" --exhaustive tests/e2e/test_{faults,outages,stress,cramped,failures}.py
fi
if [ "${2:-}" = --races ]; then
    scripts/build-llama.sh --server >/dev/null
    # Reports go to files, since not every test sees all that its processes print.
    reports=$build/races
    rm -rf "$reports" && mkdir "$reports"
    status=0
    TSAN_OPTIONS="log_path=$reports/report" "${in_parallel[@]}" -m "not real" \
        -k "not b9222${3:+ and ($3)}" \
        tests/e2e/test_{serve,serve_limits,serve_engram_kv,mcp,mcp_wire,watch,proxy_trouble}.py \
        tests/e2e/test_chat.py::test_{lines_are_edited_and_remembered,ctrl_c_stops_only_the_reply} \
        tests/e2e/test_platforms.py::test_threads_do_not_race \
        tests/e2e/test_stress.py::test_a_crowd_of_clients || status=$?
    ! grep --recursive "" "$reports" || status=1
    exit "$status"
fi

for model in smollm2-135m all-minilm-l6-v2 all-minilm-l6-v2:f16; do
    "$ENGRAM_BIN" pull "$model" >/dev/null
done

if [ "${2:-}" = --slow ]; then
    "$tools/python" tests/e2e/tiny.py "$ENGRAM_TINY_MODELS"
    "${in_parallel[@]}" -m "slow and not real" -k "not test_proxy"
    exec "${in_turn[@]}" -m "slow and real" -k "not test_proxy"
fi
if [ "${2:-}" = --install ]; then
    ENGRAM_PACKAGES=$build/trial exec "${in_turn[@]}" --numprocesses 2 --dist loadfile \
        tests/e2e/test_install*.py
fi
if [ "${2:-}" = --postgres ]; then
    scripts/postgresql.sh >/dev/null
    exec "${in_parallel[@]}" --postgres -m "not (slow or real or folder)" \
        tests/e2e/test_{add,ask,candidates,chat,codecs,embedder,feedback,fingerprints,read}.py \
        tests/e2e/test_{check,remember,serve,serve_engram_kv}.py \
        tests/e2e/test_{search,sessions,sharing,slots,stages,tiers,trust,upkeep,values}.py
fi
if [ "${2:-}" = --proxy ]; then
    scripts/second-llama.sh >/dev/null
    scripts/build-llama.sh --server >/dev/null
    # They spend much of their time waiting for the proxy to go idle.
    exec "$tools/pytest" -q -rsfE -m slow -k "${3:-}" --numprocesses 5 --dist worksteal \
        tests/e2e/test_proxy_*.py
fi

"$tools/python" tests/e2e/tiny.py "$ENGRAM_TINY_MODELS"
c_tests=(ctest --parallel "$cores" --output-on-failure --no-tests=error)
if [ "${2:-}" = --state ]; then
    exec "${c_tests[@]}" --test-dir "$3" --label-regex state
fi
"${c_tests[@]}" --test-dir "$build"
if [ "${2:-}" = --tiny ]; then
    # Python cannot load a sanitized library.
    exec "${in_parallel[@]}" -m "not (slow or install or real)" --ignore-glob '*/test_python_*'
fi
"${in_parallel[@]}" -m "not (slow or install or real)"
"${in_turn[@]}" -m "not slow and real"
