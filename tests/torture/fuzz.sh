#!/usr/bin/env bash
# Runs every libFuzzer target under ASan and UBSan, for FUZZ_SECONDS (600) on a core each.
# FUZZ_TARGETS narrows them. A finding is left in build-fuzz/; once fixed, add it to its seeds/.
set -euo pipefail
cd "$(dirname "$0")/../.."

# A small limit on records lets the fuzzer reach the refusal instead of running out of memory.
flags='-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -DFUZZ_RECORD_BYTES=4000000'
[[ -f build-fuzz/build.ninja ]] ||
    CC=clang CXX=clang++ CFLAGS=$flags CXXFLAGS=$flags LDFLAGS=-fsanitize=address,undefined \
        meson setup build-fuzz -Dfuzz=true -Db_lundef=false -Doptimization=1 -Ddebug=true
read -ra targets <<<"${FUZZ_TARGETS:-$(cd tests/fuzz/seeds && echo *)}"
ninja -C build-fuzz "${targets[@]/#/tests/fuzz/fuzz-}"

# fuzz BUILD TARGET
fuzz() {
    local corpus=build-fuzz/corpus/$2 status=0
    mkdir -p "$corpus"
    if [[ $2 == segment || $2 == stream ]]; then
        for seed in {0..23}; do
            "$1/tests/write-scenario" "$seed" >"$corpus/scenario-$seed" || return
        done
        for seed in tests/golden/{,2/,3/}*.stream; do
            cp "$seed" "$corpus/${seed//\//-}" || return
        done
    fi
    "build-fuzz/tests/fuzz/fuzz-$2" "$corpus" "tests/fuzz/seeds/$2" -max_len=16384 \
        -max_total_time="${FUZZ_SECONDS:-600}" -timeout=120 -close_fd_mask=3 \
        -artifact_prefix="build-fuzz/$2-" 2>"build-fuzz/$2.txt" || status=1
    echo "fuzz $2: $(tail -n 1 "build-fuzz/$2.txt")"
    return $status
}
export -f fuzz
printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -n 1 bash -c 'fuzz "$@"' fuzz "$1"
