#!/usr/bin/env bash
# dist_archive.sh [NAME...]: builds a CMake project around the drop-in archive, with a game's flags and
# its own zstd and LMDB, under gcc, clang and mingw. clang-cl has a script of its own.
# shellcheck source=tests/install/dist_common.sh
source "$(dirname "$0")/dist_common.sh"
archive=$products/logctl-$version-drop-in.tar.gz
flags='-O2 -march=haswell -ffast-math'

# As objects, all of their names are in each program.
own_copies="file(GLOB own \"$sources/libzstd/lib/*com*/*.c\" \"$sources/lmdb/libraries/liblmdb/mdb.c\"
  \"$sources/lmdb/libraries/liblmdb/midl.c\")
add_library(own OBJECT \${own})
target_compile_options(own PRIVATE -O0 -w -DZSTD_DISABLE_ASM)
link_libraries(own)"

(($# > 0)) || set -- gcc clang mingw clang-cl
for name in "$@"; do
    if [[ $name == clang-cl ]]; then
        "$root/tests/install/clang_cl.sh"
        continue
    fi
    new_folder "$work/game-$name"
    cd "$work/game-$name"
    if [[ $name == mingw ]]; then
        options=("-DCMAKE_C_COMPILER=$mingw-gcc" -DCMAKE_SYSTEM_NAME=Windows
            -DCMAKE_EXE_LINKER_FLAGS=-static)
        run=(.exe "$wine")
        tar -x -f "$archive"
        write_game "add_subdirectory(logctl-$version-drop-in)
$own_copies"
    else
        options=("-DCMAKE_C_COMPILER=$name") run=('')
        write_game "FetchContent_Declare(logctl URL \"$archive\")
FetchContent_MakeAvailable(logctl)
$own_copies"
    fi
    quietly cmake -B build -G Ninja "-DCMAKE_C_FLAGS=$flags" "${options[@]}"
    quietly cmake --build build
    try_game "${run[@]}"
    llvm-objdump -d "build/pond${run[0]}" | grep -c %zmm >/dev/null ||
        fail "$name left out the kernels for AVX-512"
    echo "dist: $name $flags gives the same hashes, with vector kernels, beside another zstd"
done
