#!/usr/bin/env bash
# run.sh [NAME...]: builds the library as users might, in build-cross/, and checks that each build
# reads and writes the same bits as the one in build/.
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

# program NAME SOURCE...: the test's own data must not depend on the user's flags.
program() {
    local path=$folder/$1 runner=
    [[ $name != aarch64 ]] || runner=qemu-aarch64
    "$compiler" -O1 -ffp-contract=off -D_GNU_SOURCE -Iinclude -Icodec/kernels -o "$path.elf" \
        "${@:2}" "$folder/liblogctl.a" -llmdb -lzstd -lxxhash -lm -pthread
    printf '#!/bin/sh\nexec %s "%s" "$@"\n' "$runner" "$path.elf" >"$path"
    chmod +x "$path"
}

(($# > 0)) || set -- "${!builds[@]}"
status=0
for name in "$@"; do
    read -r compiler flags <<<"${builds[$name]:?"choose among: ${!builds[*]}"}"
    folder=$PWD/build-cross/$name
    options=(-Dtools=false -Db_ndebug=false "-Dc_args=$flags")
    echo "==== $compiler $flags"
    if [[ $name == aarch64 ]]; then
        [[ -f $folder/build.ninja ]] ||
            meson setup "$folder" "${options[@]}" --cross-file tests/cross/aarch64.ini >/dev/null
    else
        [[ -f $folder/build.ninja ]] || CC=$compiler meson setup "$folder" "${options[@]}" >/dev/null
    fi
    ninja --quiet -C "$folder" liblogctl.a
    program write-scene tests/write_scene.c
    program replay-hashes tests/replay_hashes.c
    program write-scenario tests/{write_scenario,scenario,series,model}.c
    OTHER_BUILD=$folder LOGCTL_TEST_SEEDS=${LOGCTL_TEST_SEEDS:-12} /usr/bin/python3 -B -m pytest \
        -q --tb=line -p no:cacheprovider tests/e2e/test_same_bits.py || status=1
done
exit "$status"
