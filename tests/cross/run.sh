#!/usr/bin/env bash
# run.sh [NAME...]: builds the library as users might, in build-cross/, and checks that each build
# reads and writes the same bits as the one in build/. The build for aarch64 also has the command
# and ecosim, and runs the golden and model tests.
set -euo pipefail
cd "$(dirname "$0")/../.."

# The compiler and the user's CFLAGS.
declare -A builds=(
    [gcc-fma]='gcc -march=native -ffp-contract=fast'
    [gcc-fast-math]='gcc -march=native -ffast-math'
    [clang-fma]='clang -march=native -ffp-contract=fast'
    [clang-fast-math]='clang -march=native -ffast-math'
    [aarch64]='aarch64-linux-gnu-gcc -ffp-contract=fast'
)

scenario=(tests/support/{scenario*,series,swarm,model}.c)

# launcher NAME PROGRAM: makes $folder/NAME, which runs the program on this machine.
launcher() {
    local runner=
    [[ $name != aarch64 ]] || runner=qemu-aarch64
    printf '#!/bin/sh\nexec %s "%s" "$@"\n' "$runner" "$2" >"$folder/$1"
    chmod +x "$folder/$1"
}

# program NAME ARGUMENT...: the test's own data must not depend on the user's flags.
program() {
    "$compiler" -O1 -ffp-contract=off -D_GNU_SOURCE -Iinclude -Icodec/{base,kernels} -o "$folder/$1.elf" \
        "${@:2}" "$folder/liblogctl.a" -llmdb -lzstd -lxxhash -lm -pthread
    launcher "$1" "$folder/$1.elf"
}

run_pytest() {
    /usr/bin/python3 -B -m pytest -q --tb=line -p no:cacheprovider "$@"
}

golden_and_model() {
    ninja --quiet -C "$folder" cli/logctl sim/ecosim
    launcher logctl "$folder/cli/logctl"
    launcher ecosim "$folder/sim/ecosim"
    LOGCTL=$folder/logctl ECOSIM=$folder/ecosim WRITE_SCENARIO=$folder/write-scenario \
        run_pytest tests/e2e/test_golden.py || status=1
    program suite -Itests/support{,/runner} "-DGOLDEN=\"$PWD/tests/golden\"" tests/support/runner/runner.c \
        tests/codec/test_{model,format_1}.c tests/support/{model_check*,scratch}.c "${scenario[@]}"
    # Three seeds of each shape reach a log, a reopened log, a stream and a copy.
    MODEL_SEEDS=${MODEL_SEEDS:-3} "$folder/suite" || status=1
}

(($# > 0)) || set -- "${!builds[@]}"
status=0
for name in "$@"; do
    read -r compiler flags <<<"${builds[$name]:?"choose among: ${!builds[*]}"}"
    folder=$PWD/build-cross/$name
    options=(-Dtests=false -Db_ndebug=false "-Dc_args=$flags")
    echo "==== $compiler $flags"
    if [[ $name == aarch64 ]]; then
        [[ -f $folder/build.ninja ]] ||
            meson setup "$folder" "${options[@]}" --cross-file tests/cross/aarch64.ini \
                --pkg-config-path "$PWD/tests/cross/pkgconfig" --auto-features disabled >/dev/null
    else
        [[ -f $folder/build.ninja ]] ||
            CC=$compiler meson setup "$folder" "${options[@]}" -Dtools=false >/dev/null
    fi
    ninja --quiet -C "$folder" liblogctl.a
    program write-scene tests/support/write_scene.c
    program replay-hashes tests/support/replay_hashes.c
    program write-scenario tests/support/write_scenario.c "${scenario[@]}"
    OTHER_BUILD=$folder LOGCTL_TEST_SEEDS=${LOGCTL_TEST_SEEDS:-12} \
        run_pytest tests/e2e/test_same_bits.py || status=1
    [[ $name != aarch64 ]] || golden_and_model
done
exit "$status"
