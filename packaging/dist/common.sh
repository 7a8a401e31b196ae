# shellcheck shell=bash disable=SC2034
# What the scripts of ./dev dist share. Products go in $products, and all else in $work.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
products=$root/build-dist
work=$products/work
sources=$work/sources
version=$(sed -n "s/^  version: '\(.*\)',$/\1/p" "$root/meson.build")
tools=$work/conda
launcher=$(command -v ccache || true)
export CMAKE_C_COMPILER_LAUNCHER=$launcher
mingw=x86_64-w64-mingw32
mkdir -p "$work"

fail() {
    echo "dist: $*" >&2
    exit 1
}

# quietly COMMAND...: its output is shown only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$* failed:"$'\n'"$output"
}

fetch_sources() {
    [[ -d $sources/zlib ]] ||
        "$root/packaging/debian_sources.sh" "$sources" lmdb libzstd xxhash utf8proc zlib
}

# A compiler for glibc 2.17, and a Python that can build and check a wheel.
fetch_tools() {
    [[ -x $tools/bin/auditwheel ]] ||
        micromamba create -y -q -p "$tools" -c conda-forge sysroot_linux-64=2.17 gcc_linux-64=12 \
            gxx_linux-64=12 auditwheel meson-python numpy pip wheel
}

# new_folder PATH: makes it empty.
new_folder() {
    rm -rf "$1"
    mkdir -p "$1"
}

# copy_licences FOLDER: those of what is compiled into the library.
copy_licences() {
    mkdir -p "$1"
    cat "$sources"/lmdb/libraries/liblmdb/{COPYRIGHT,LICENSE} >"$1/lmdb.txt"
    cp "$sources/libzstd/LICENSE" "$1/zstd.txt"
    cp "$sources/xxhash/LICENSE" "$1/xxhash.txt"
    cp "$root/LICENSE" "$1/logctl.txt"
}

# copy_command_licences FOLDER: those of what is compiled into the command.
copy_command_licences() {
    copy_licences "$1"
    cp "$sources/utf8proc/LICENSE.md" "$1/utf8proc.txt"
    sed '/\*\//q' "$sources/zlib/zlib.h" >"$1/zlib.txt"
    cp /usr/share/doc/libfast-float-dev/copyright "$1/fast_float.txt"
    cp /usr/share/doc/libdragonbox-dev/copyright "$1/dragonbox.txt"
}
