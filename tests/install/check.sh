#!/usr/bin/env bash
# Makes a release tarball of the files as they are now, and uses it outside the checkout in each way
# that docs/install.md describes. The programs and build files are those that the manual shows.
set -euo pipefail
cd "$(dirname "$0")/../.."
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix

fail() {
    echo "install-check: $*" >&2
    exit 1
}

quietly() {
    "$@" >"$work/output" 2>&1 || fail "$* failed:"$'\n'"$(cat "$work/output")"
}

# block PAGE LANGUAGE: the page's code in that language.
block() {
    awk -v fence="\`\`\`$2" '/^```/ { inside = $0 == fence; next } inside' "$checkout/docs/$1"
}

# project NAME: enters a new directory that holds the example program.
project() {
    echo "install-check: $1"
    mkdir "$work/$1"
    cd "$work/$1"
    block instrumenting.md c >pond.c
}

# records PROGRAM...: it records the pond, and the installed command replays that.
records() {
    "$@"
    [[ $(logctl materialize pond.log --table left --at 39) == $'tick,rid,frog\n39,0,13' ]] ||
        fail "$PWD/pond.log does not hold the pond"
    quietly logctl bisect pond.log "$work/shared/pond.log"
}

loads_library() {
    [[ $(readelf --dynamic "$1") == *'[liblogctl.so.1]'* ]]
}

# meson dist packs a commit, so the working files get a repository of their own.
make_tarball() {
    echo "install-check: tarball"
    mkdir "$work/repository"
    git -c safe.directory="$checkout" ls-files -z --cached --others --exclude-standard |
        tar -c --null --ignore-failed-read -T - | tar -x -C "$work/repository"
    cd "$work/repository"
    quietly git init
    quietly git add --all
    quietly git -c user.name=check -c user.email= -c commit.gpgsign=false commit -m Release
    quietly meson setup build -Dtools=false
    quietly meson dist -C build --no-tests --formats gztar
    mv build/meson-dist/logctl-*.tar.gz "$work/logctl.tar.gz"
    cd "$work"
    rm -rf repository
}

unpack() {
    mkdir -p "$1"
    tar -x -f "$work/logctl.tar.gz" --strip-components 1 -C "$1"
}

install_tarball() {
    echo "install-check: install"
    unpack source
    quietly meson setup source/build source --buildtype plain -Dtests=false \
        --prefix "$prefix" --libdir lib
    quietly meson install -C source/build
    rm -rf source
    export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig
}

check_pkg_config() {
    local flags
    project shared
    read -ra flags < <(pkg-config --cflags --libs logctl)
    quietly cc pond.c -o pond "${flags[@]}"
    loads_library pond || fail "pkg-config did not give the shared library"
    records env LD_LIBRARY_PATH="$prefix/lib" ./pond

    project static
    read -ra flags < <(pkg-config --static --cflags --libs logctl)
    quietly cc -static pond.c -o pond "${flags[@]}"
    records ./pond
}

# Configures with a pkg-config that only fails, and with the installation moved elsewhere.
configure_cmake() {
    rm -rf build
    env -u PKG_CONFIG_PATH PATH="$work/broken:$PATH" PKG_CONFIG=false \
        cmake -B build -G Ninja -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON \
        -DCMAKE_PREFIX_PATH="$prefix-moved"
}

# refuses REQUEST WORDS: find_package(logctl REQUEST) fails, and says so in those words.
refuses() {
    block install.md cmake | sed "s/(logctl .*REQUIRED/(logctl $1 REQUIRED/" >CMakeLists.txt
    ! configure_cmake >"$work/output" 2>&1 || fail "find_package took logctl $1"
    grep -qF "$2" "$work/output" || fail "\"$2\" is not in: $(cat "$work/output")"
}

check_cmake() {
    mkdir "$work/broken"
    ln -s "$(type -P false)" "$work/broken/pkg-config"
    mv "$prefix" "$prefix-moved"
    local PATH=$prefix-moved/bin:$PATH

    project cmake
    block install.md cmake >CMakeLists.txt
    quietly configure_cmake
    quietly cmake --build build
    loads_library build/pond || fail "logctl::logctl is not the shared library"
    records build/pond

    # It asks for an earlier release, which a later one must satisfy.
    project cmake-static
    block install.md cmake | sed -e 's/logctl::logctl/logctl::static/' \
        -e 's/(logctl .*REQUIRED/(logctl 1.0 REQUIRED COMPONENTS static/' >CMakeLists.txt
    quietly configure_cmake
    quietly cmake --build build
    ! loads_library build/pond || fail "logctl::static is not the static library"
    records build/pond

    refuses 99 'requested version "99"'
    refuses '1...<2' 'requested version range'
    refuses 'COMPONENTS shard' 'no component "shard"'
    mv "$prefix-moved" "$prefix"
}

check_subproject() {
    project subproject
    block install.md meson >meson.build
    unpack subprojects/logctl
    # With no C++ compiler, the set-up fails if the tools or tests are on.
    quietly env CXX=false meson setup build --buildtype plain --force-fallback-for logctl
    quietly meson compile -C build pond
    ! loads_library build/pond || fail "the subproject was not linked in"
    records build/pond
}

# completes WORD... EXPECTED: what bash offers for the last word.
completes() {
    local expected=${*: -1} COMP_WORDS=(logctl "${@:1:$#-1}") COMP_CWORD=$(($# - 1)) COMPREPLY
    _logctl logctl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    [[ ${COMPREPLY[*]} == "$expected" ]] ||
        fail "${COMP_WORDS[*]} completes to \"${COMPREPLY[*]}\", not \"$expected\""
}

check_help() {
    echo "install-check: man page and completion"
    local page command word
    page=$(groff -man -ww -Tascii -P-cbou "$prefix/share/man/man1/logctl.1" 2>"$work/warnings")
    [[ ! -s $work/warnings ]] || fail "$(cat "$work/warnings")"
    for command in append materialize bisect prune; do
        for word in "logctl $command " $(logctl "$command" --help | grep -oE -- '--[a-z-]+'); do
            [[ $page == *"$word"* ]] || fail "the man page lacks $word"
        done
    done

    # shellcheck source=/dev/null
    source "$prefix/share/bash-completion/completions/logctl"
    completes mat materialize
    completes bisect --commo --common-ticks
    completes materialize run.log --outp --output
    completes materialize run.log --format np npz
    completes append run.log --mode '' 'frame delta event'
    completes check --skip h 'heap hash-seed'
    completes materialize run ''
}

make_tarball
install_tarball
check_pkg_config
check_cmake
check_subproject
check_help
