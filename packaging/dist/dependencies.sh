#!/usr/bin/env bash
# dependencies.sh SOURCES FOLDER AR COMPILER...: compiles what the library and the command link to,
# as static libraries in FOLDER, and puts there the headers of what the command loads late.
set -euo pipefail
sources=$1 prefix=$2 archiver=$3 compiler=("${@:4}")
mkdir -p "$prefix"/{include,lib/pkgconfig}

# describe NAME VERSION [LIBRARY [FLAGS]]
describe() {
    printf 'Name: %s\nDescription: %s\nVersion: %s\nLibs: %s\nCflags: %s\n' \
        "$1" "$1" "$2" "${3:+-L$prefix/lib -l$3}" "${4:-}" >"$prefix/lib/pkgconfig/$1.pc"
}

# compile NAME ARGUMENT...
compile() {
    "${compiler[@]}" -O2 -w -fPIC -fvisibility=hidden -DNDEBUG -r -nostdlib -o "$prefix/$1.o" "${@:2}"
    "$archiver" rcs "$prefix/lib/lib$1.a" "$prefix/$1.o"
    rm "$prefix/$1.o"
}

cd "$sources"
compile zstd -DZSTD_TRACE=0 libzstd/lib/{common,compress,decompress}/*.[cS] &
compile lmdb lmdb/libraries/liblmdb/{mdb,midl}.c
compile xxhash xxhash/xxhash.c
compile utf8proc -DUTF8PROC_STATIC utf8proc/utf8proc.c
compile z zlib/{adler32,crc32,deflate,inffast,inflate,inftrees,trees,zutil,compress,uncompr}.c
wait $!
cp -r libzstd/lib/zstd{,_errors}.h lmdb/libraries/liblmdb/lmdb.h xxhash/xxhash.h utf8proc/utf8proc.h \
    zlib/{zlib,zconf}.h /usr/include/{fast_float,dragonbox-*/dragonbox} \
    /usr/include/{sqlite3,zip,zipconf,microhttpd,netcdf*}.h "$prefix/include"
describe libzstd 1 zstd
describe lmdb 0.9 lmdb
describe libxxhash 0.8.1 xxhash
describe libutf8proc 2 utf8proc -DUTF8PROC_STATIC
describe zlib 1 z
for name in sqlite3 libzip libmicrohttpd netcdf; do
    describe "$name" "$(pkg-config --modversion "$name")"
done
touch "$prefix/done"
