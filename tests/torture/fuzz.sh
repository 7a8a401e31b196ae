#!/usr/bin/env bash
# Runs every libFuzzer target under ASan and UBSan, side by side, for FUZZ_SECONDS (600) each.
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

runs=()
for target in "${targets[@]}"; do
    corpus=build-fuzz/corpus/$target
    mkdir -p "$corpus"
    if [[ $target == segment || $target == stream ]]; then
        for seed in {0..23}; do
            "$1/tests/write-scenario" "$seed" >"$corpus/scenario-$seed"
        done
    fi
    "build-fuzz/tests/fuzz/fuzz-$target" "$corpus" "tests/fuzz/seeds/$target" -max_len=16384 \
        -max_total_time="${FUZZ_SECONDS:-600}" -timeout=120 -close_fd_mask=3 \
        -artifact_prefix="build-fuzz/$target-" 2>"build-fuzz/$target.txt" &
    runs+=($!)
done
failed=0
for i in "${!targets[@]}"; do
    wait "${runs[i]}" || failed=1
    echo "fuzz ${targets[i]}: $(tail -n 1 "build-fuzz/${targets[i]}.txt")"
done
exit $failed
