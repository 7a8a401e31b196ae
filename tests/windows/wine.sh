#!/usr/bin/env bash
# wine.sh PROGRAM [ARGUMENTS]: runs a program of build-windows/ under Wine.
build=$(cd "$(dirname "$0")/../.." && pwd)/build-windows
export WINEPREFIX=${WINEPREFIX:-$build/wine} WINEPATH="$build/dependencies/bin;$build"
export WINEDEBUG=${WINEDEBUG:--all} WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
export LC_ALL=C.UTF-8
# A randomly placed heap can cover an address that Wine needs, and it then exits without a word.
exec setarch "$(uname -m)" -R wine "$@"
