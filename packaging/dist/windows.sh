#!/usr/bin/env bash
# The DLL, its import libraries and the command, which need only what Windows comes with.
# shellcheck source=packaging/dist/common.sh
source "$(dirname "$0")/common.sh"
dependencies=$work/windows-dependencies build=$work/windows

fetch_sources
[[ -f $dependencies/done ]] ||
    "$root/packaging/dist/dependencies.sh" "$sources" "$dependencies" "$mingw-ar" "$mingw-gcc-posix"
printf "[constants]\ndependencies = '%s'\nlauncher = [%s]\n" "$dependencies" \
    "${launcher:+${launcher@Q}}" >"$dependencies/paths.ini"
[[ -f $build/build.ninja ]] ||
    quietly meson setup "$build" "$root" --cross-file "$dependencies/paths.ini" \
        --cross-file "$root/tests/windows/mingw.ini" --auto-features disabled -Dtests=false
quietly ninja -C "$build" liblogctl-1.dll cli/logctl.exe

name=logctl-$version-windows-x86_64
new_folder "$work/$name"
cd "$work/$name"
mkdir bin include lib
cp "$build"/{liblogctl-1.dll,cli/logctl.exe} bin
"$mingw-strip" bin/*
cp "$build/liblogctl.dll.a" lib
llvm-dlltool -m i386:x86-64 -d "$build/store/os/exports.def" -D liblogctl-1.dll -l lib/logctl.lib
cp "$root/include/logctl.h" include
copy_command_licences licences
cp /usr/share/doc/mingw-w64-common/copyright licences/mingw-w64.txt
cd "$work"
cmake -E tar cf "$products/$name.zip" --format=zip "$name"
