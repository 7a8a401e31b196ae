#!/usr/bin/env bash
# The drop-in archive: the library as one C file, with the sources of its dependencies.
# shellcheck source=packaging/dist/common.sh
source "$(dirname "$0")/common.sh"
name=logctl-$version-drop-in

# symbols COMPILER NM: those that LMDB and zstd define for that system.
symbols() {
    "$1" -w "${zstd_options[@]}" -r -nostdlib -o "$work/others.o" third_party/lmdb/*.c \
        third_party/zstd/*/*.c
    "$2" --extern-only --defined-only "$work/others.o" | awk '$3 ~ /^[A-Za-z]/ { print $3 }'
}

fetch_sources
new_folder "$work/$name"
cd "$work/$name"
python3 "$root/packaging/amalgamate.py" logctl.c
cp "$root"/{CMakeLists.txt,include/logctl.h} .
copy_licences licences
mkdir -p third_party/{lmdb,xxhash,zstd}
cp "$sources"/lmdb/libraries/liblmdb/{lmdb.h,mdb.c,midl.c,midl.h} third_party/lmdb
cp "$sources/xxhash/xxhash.h" third_party/xxhash
cp -r "$sources"/libzstd/lib/{common,compress,decompress,zstd.h,zstd_errors.h} third_party/zstd
rm third_party/zstd/*/*.S

# Tracing would call the hooks that a program defines for its own zstd.
zstd_options=(-DZSTD_DISABLE_ASM=1 -DZSTD_TRACE=0)
{
    echo "/* Included before every source, so that these copies cannot clash with a program's own. */"
    printf '%s\n' "${zstd_options[@]}" | sed 's/-D\(.*\)=/#define \1 /'
    { symbols gcc nm && symbols "$mingw-gcc-posix" "$mingw-nm"; } | LC_ALL=C sort -u |
        sed 's/.*/#define & lc_&/'
} >third_party/prefix.h
# zstd has a macro of this name, which it ends before it defines the function.
sed -i 's/^#undef ZSTD_isError.*/&\n#define ZSTD_isError lc_ZSTD_isError/' \
    third_party/zstd/common/zstd_common.c
tar -c -z -f "$products/$name.tar.gz" --owner 0 --group 0 -C "$work" "$name"
