# shellcheck shell=bash disable=SC2034
# What the tests of ./dev dist's products share. The build in build/ is their reference.
# shellcheck source=packaging/dist/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../packaging/dist/common.sh"
logctl=$root/build/cli/logctl
wine=$root/tests/windows/wine.sh
export WINEPREFIX=${WINEPREFIX:-$work/wine}

# example: prints the manual's program, which writes pond.log.
example() {
    awk '/^```/ { inside = /^```c$/; next } inside' "$root/docs/instrumenting.md"
}

holds_pond() {
    quietly "$logctl" verify "$1"
    [[ $("$logctl" materialize "$1" --table left --at 39) == $'tick,rid,frog\n39,0,13' ]] ||
        fail "$1 does not hold the pond"
}

# write_game LINES: a CMake project, in which those lines bring in logctl.
write_game() {
    example >pond.c
    cat >kernels.c <<END
#include "kernels.h"
#include <stdio.h>
int main(void) { return puts(lc_choose_kernels()->name) < 0; }
END
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.16)
project(game C)
include(FetchContent)
$1
link_libraries(logctl::logctl)
add_executable(pond pond.c)
add_executable(kernels kernels.c)
target_include_directories(kernels PRIVATE "$root/codec/base" "$root/codec/kernels")
add_executable(write-scene "$root/tests/support/write_scene.c")
# The scene's own values must not depend on the flags.
target_compile_options(write-scene PRIVATE -fno-fast-math -ffp-contract=off)
target_link_options(write-scene PRIVATE -fno-fast-math)
END
}

# try_game SUFFIX [RUNNER]: that project, built in build/, has vector kernels and records right.
try_game() {
    local kernels strangers
    # Any other name could clash with one of the game's.
    strangers=$(find build -name liblogctl.a -exec llvm-nm --extern-only --defined-only '{}' + |
        awk 'NF == 3 && $3 !~ /^(lc_|logctl_|\.refptr\.|__emutls_[vt]\.lc_)/ { print $3 }')
    [[ -z $strangers ]] || fail "the library defines $strangers"
    kernels=$("${@:2}" "build/kernels$1")
    [[ $kernels == avx* ]] || fail "the kernels are $kernels"
    quietly "${@:2}" "build/pond$1"
    holds_pond pond.log
    records "${@:2}" "build/write-scene$1"
}

# records COMMAND...: it is write-scene, and gives the reference's hashes.
records() {
    quietly "$root/tests/install/records.sh" "$logctl" "$root/build/tests/write-scene" "$@"
}
