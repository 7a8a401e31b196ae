#!/usr/bin/env bash
# Compiles the drop-in archive with clang-cl /fp:fast, and runs it under Wine. MinGW's headers and C
# runtime stand in for Microsoft's.
# shellcheck source=tests/install/dist_common.sh
source "$(dirname "$0")/dist_common.sh"

# These make MinGW's headers agree with clang-cl's own.
headers=(/clang:-idirafter/usr/share/mingw-w64/include /clang:-fgnuc-version=12 /GS- -D_TIME_H_
    -D_INC_SETJMP -Djmp_buf=int -D__INTRINSIC_DEFINED___{stos,movs}{b,w,d,q})

# program NAME ARGUMENT...
program() {
    quietly clang "--target=$mingw" -fuse-ld=lld -ffp-contract=off -I"$root"/{include,codec/base,codec/kernels} \
        -o "build/$1.exe" "${@:2}" build/logctl.lib -static -pthread -lsynchronization \
        -L"$(dirname "$("$mingw-gcc" -print-libgcc-file-name)")" -L. \
        -Wl,-Xlink=-alternatename:{__chkstk=___chkstk_ms,_fltused=main}
}

unset CMAKE_C_COMPILER_LAUNCHER # with ccache 4.7, these flags give no object file
new_folder "$work/game-clang-cl"
cd "$work/game-clang-cl"
tar -x -f "$products/logctl-$version-drop-in.tar.gz"
write_game ''
ln -s "$(command -v clang)" clang-cl
llvm-ar rc liboldnames.a
quietly cmake -S "logctl-$version-drop-in" -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY \
    -DCMAKE_C_COMPILER="$PWD/clang-cl" -DCMAKE_RC_COMPILER=llvm-rc -DCMAKE_AR="$(command -v llvm-lib)" \
    "-DCMAKE_C_FLAGS=/fp:fast ${headers[*]}"
quietly cmake --build build
program pond pond.c
program kernels kernels.c
program write-scene "$root/tests/support/write_scene.c"
try_game .exe "$wine"
echo "dist: clang-cl /fp:fast gives the same hashes, with vector kernels"
