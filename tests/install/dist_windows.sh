#!/usr/bin/env bash
# Runs the DLL and the command under Wine, with nothing beside them.
# shellcheck source=tests/install/dist_common.sh
source "$(dirname "$0")/dist_common.sh"
name=logctl-$version-windows-x86_64

new_folder "$work/windows-user"
cd "$work/windows-user"
cmake -E tar xf "$products/$name.zip"
cd "$name/bin"
strangers=$("$mingw-objdump" -p ./* | sed -n 's/.*DLL Name: //p' |
    sed -E '/^(kernel32|advapi32|msvcrt|shlwapi|api-ms-win-core-synch-l1-2-0)\.dll$/Id')
[[ -z $strangers ]] || fail "the DLL or the command needs $strangers"

example | "$mingw-gcc" -x c - -I../include -o pond.exe -L../lib -l:liblogctl.dll.a
quietly "$wine" pond.exe
holds_pond pond.log
quietly "$wine" logctl.exe verify pond.log
"$mingw-gcc" -ffp-contract=off "$root/tests/support/write_scene.c" -I../include -o write-scene.exe \
    ../lib/liblogctl.dll.a
records "$wine" write-scene.exe

# Compiled and linked as MSVC would, with no C runtime at all, so its stream goes to a callback.
printf 'EXPORTS\nExitProcess\nGetStdHandle\nWriteFile\n' >kernel32.def
llvm-dlltool -m i386:x86-64 -d kernel32.def -D kernel32.dll -l kernel32.lib
clang --target=x86_64-pc-windows-msvc -ffreestanding -O1 -I../include -DLOGCTL_BUILD=NULL -c \
    -o bare.obj "$root/tests/windows/bare.c"
lld-link /entry:start /subsystem:console /nodefaultlib bare.obj ../lib/logctl.lib kernel32.lib
"$wine" bare.exe >bare.stream
quietly "$wine" logctl.exe append bare.log bare.stream
[[ $("$logctl" materialize bare.log) == $'tick,rid,x\n0,7,42' ]] || fail "bare.log is wrong"
echo "dist: the DLL and the command run under Wine alone, with both import libraries"
