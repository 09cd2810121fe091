#!/usr/bin/env bash
# Prints the families of CPUs that a package has back ends for, by llama.cpp's names.
#
#   list-cpus.sh all     every one that is worth having
#   list-cpus.sh few     the oldest, and the best that this machine runs
set -euo pipefail

# Oldest first, each with the compiler's macros for what it adds. llama.cpp has more, which differ
# only in instructions that it hardly uses, or in AMX, which GCC before 14 miscompiles.
case $(uname -sm) in
"Linux x86_64")
    native=-march=native
    families=(x64 "sse42 SSE4_2" "sandybridge AVX" "haswell AVX2 FMA F16C BMI2" "alderlake AVXVNNI"
        "skylakex AVX512BW AVX512VL" "cascadelake AVX512VNNI" "zen4 AVX512VBMI AVX512BF16")
    ;;
"Linux aarch64")
    native=-mcpu=native
    families=(armv8.0_1 "armv8.2_2 ARM_FEATURE_DOTPROD ARM_FEATURE_FP16_VECTOR_ARITHMETIC"
        "armv8.6_1 ARM_FEATURE_SVE ARM_FEATURE_MATMUL_INT8")
    ;;
*)
    echo "Packages are for Linux on x86-64 and Arm. Elsewhere, use \`make install\`." >&2
    exit 1
    ;;
esac

runs_here() {
    local macros feature
    macros=$("${CC:-cc}" "$native" -dM -E -x c /dev/null)
    for feature; do
        grep -Eq "^#define __$feature(__)? " <<<"$macros" || return
    done
}

case ${1:-} in
all) printf '%s\n' "${families[@]%% *}" ;;
few)
    for family in "${families[@]}"; do
        read -ra words <<<"$family"
        if runs_here "${words[@]:1}"; then best=${words[0]}; fi
    done
    printf '%s\n' "${families[0]}" "$best" | uniq
    ;;
*)
    echo "The CPUs of a package are \"all\" or \"few\", not \"${1:-}\"." >&2
    exit 2
    ;;
esac
