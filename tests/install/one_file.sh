#!/usr/bin/env bash
# one_file.sh LOGCTL WRITE_SCENE: the generated logctl.c compiles against the system's libraries, and
# records right, with GNU C and without. To be quick it is not optimised; ./dev dist tests that.
set -euo pipefail
logctl=$(realpath "$1") write_scene=$(realpath "$2")
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$root"

# try COMPILER...
try() {
    "$1" -std=c11 -Wall -Werror "${@:2}" -Iinclude -c -o "$work/logctl.o" "$work/logctl.c"
    program write-scene tests/support/write_scene.c
    tests/install/records.sh "$logctl" "$write_scene" "$work/write-scene"
}

# program NAME ARGUMENT...
program() {
    cc -ffp-contract=off -D_GNU_SOURCE -Iinclude -o "$work/$1" "${@:2}" "$work/logctl.o" -llmdb -lzstd \
        -lxxhash -lm -pthread
}

python3 packaging/amalgamate.py "$work/logctl.c"
try cc -ffast-math

# Without these macros Clang passes for an unknown compiler, and takes compiler.h's plain path.
# It would warn of glibc's macros, and of the headers' functions that only the command uses.
try clang -fgnuc-version=0 -U__clang__ -pedantic-errors -Wno-literal-range -Wno-gnu-statement-expression \
    -Wno-unused-function -DXXH_VECTOR=0
program suite -Itests/support{,/runner} -Icodec/{base,kernels} tests/support/runner/runner.c \
    tests/codec/test_model.c tests/support/{model_check*,scratch,scenario*,series,swarm,model}.c
MODEL_SEEDS=1 "$work/suite"
