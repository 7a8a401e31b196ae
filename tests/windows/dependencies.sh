#!/usr/bin/env bash
# dependencies.sh FOLDER: puts the libraries for 64-bit Windows in FOLDER's bin, include and lib, and
# names it for mingw.ini in FOLDER/paths.ini.
set -euo pipefail
fetch_sources=$(realpath "$(dirname "$0")/../../packaging/debian_sources.sh")
mkdir -p "$1"/{bin,include,lib/pkgconfig,work}
cd "$1"
prefix=$PWD
cd work

# describe NAME VERSION LIBRARIES [FLAGS]
describe() {
    printf 'Name: %s\nDescription: %s\nVersion: %s\nLibs: -L%s %s\nCflags: %s\n' \
        "$1" "$1" "$2" "$prefix/lib" "$3" "${4:-}" >"$prefix/lib/pkgconfig/$1.pc"
}

# compile NAME ARGUMENTS...: a static library.
compile() {
    x86_64-w64-mingw32-gcc-posix -O2 -w -r -nostdlib -o "$1.o" "${@:2}"
    x86_64-w64-mingw32-ar rcs "$prefix/lib/lib$1.a" "$1.o"
}

from_sources() {
    "$fetch_sources" . lmdb utf8proc
    compile lmdb lmdb/libraries/liblmdb/{mdb,midl}.c
    compile utf8proc -DUTF8PROC_STATIC utf8proc/utf8proc.c
    cp lmdb/libraries/liblmdb/lmdb.h utf8proc/utf8proc.h "$prefix/include"
    describe lmdb 0.9 -llmdb
    describe libutf8proc 2 -lutf8proc -DUTF8PROC_STATIC
}

from_conda_forge() {
    CONDA_OVERRIDE_WIN=10 micromamba create -y -q -p "$PWD/conda" --platform win-64 --no-deps \
        -c conda-forge zstd libsqlite >/dev/null
    cp conda/Library/bin/{zstd,sqlite3}.dll "$prefix/bin"
    cp conda/Library/include/{zstd,zstd_errors,sqlite3}.h "$prefix/include"
    for name in zstd sqlite3; do
        cp "conda/Library/lib/$name.lib" "$prefix/lib/lib$name.a"
    done
    describe libzstd 1 -lzstd
    describe sqlite3 3 -lsqlite3
}

# These come as headers, the same on every system. MinGW has its own zlib.
from_this_machine() {
    cp -r /usr/include/{xxhash.h,fast_float,dragonbox-*/dragonbox} "$prefix/include"
    compile xxhash -DXXH_STATIC_LINKING_ONLY -DXXH_IMPLEMENTATION -x c /usr/include/xxhash.h
    describe libxxhash "$(pkg-config --modversion libxxhash)" -lxxhash
    cp /usr/x86_64-w64-mingw32/lib/libz.a "$prefix/lib"
    describe zlib 1 -lz
}

from_conda_forge &
from_sources
from_this_machine
wait $!
rm -r "$prefix/work"
cat >"$prefix/paths.ini" <<END
[constants]
dependencies = '$prefix'
launcher = [$(command -v ccache >/dev/null && echo "'ccache'")]
END
