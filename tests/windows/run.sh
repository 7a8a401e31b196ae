#!/usr/bin/env bash
# run.sh [quick] [PYTEST ARGUMENTS]: tests build-windows/ under Wine, and against build/.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$PWD/build-windows
export WINEPREFIX=$build/wine

# The tests of tests/e2e that need nothing of Linux from the command.
reused=(tests/e2e/test_golden.py)
if [[ ${1:-} == quick ]]; then
    shift
    export MODEL_SEED=3 MODEL_SEEDS=1 # which reopens its log, and copies it
    reused=(tests/e2e/test_golden.py::test_logctl_verifies_it_and_gives_its_hashes)
    export SUITES='model|kills|live|held'
else
    export KILLS=${KILLS:-200}
fi

# Each program gets a script, so that a test can start it like one of Linux.
for program in cli/logctl sim/ecosim tests/write-{scenario,scene} tests/windows/{suite,crash}; do
    printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$PWD/tests/windows/wine.sh" "$build/$program.exe" \
        >"$build/$program"
    chmod +x "$build/$program"
done

# Wine's own processes start here, or they would hold the pipes of the first test open.
mkdir -p "$WINEPREFIX"
TMPDIR=$(mktemp -d) # also where Debian's Wine looks for its server
export TMPDIR
trap 'wineserver --kill; rm -rf "$TMPDIR"' EXIT
wineserver --persistent
tests/windows/wine.sh wineboot >"$build/wineboot.txt" 2>&1 </dev/null

LOGCTL=$build/cli/logctl ECOSIM=$build/sim/ecosim WRITE_SCENARIO=$build/tests/write-scenario \
    WRITE_SCENE=$build/tests/write-scene /usr/bin/python3 -B -m pytest -q -p no:cacheprovider \
    tests/e2e/under_wine.py "${reused[@]}" "$@"
