#!/usr/bin/env bash
# usage: run.sh PYTHON [PYTEST ARGUMENTS]
# Installs the package outside the checkout, from a wheel and from git, and tests what was installed.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
python=$("$1" -c 'import sys; print(sys.executable)')
PATH=$(dirname "$python"):$PATH
export PYTHONDONTWRITEBYTECODE=1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# quietly COMMAND...: its output is shown only if it fails.
quietly() {
    "$@" >output 2>&1 || {
        cat output >&2
        return 1
    }
}

pip_install() {
    quietly "$python" -m pip install --no-index --no-deps --no-build-isolation "$@"
}

run_pytest() {
    PYTHONPATH=$work/$1 "$python" -m pytest -q -p no:cacheprovider --basetemp=tmp "${@:2}"
}

# try_command COMMAND...: records two runs, reads one back and compares them.
try_command() (
    cd "$(mktemp -d -p "$work")"
    printf 'tick,rid,x\n0,1,5\n1,1,6\n' | quietly "$@" append a.log
    printf 'tick,rid,x\n0,1,5\n1,1,7\n' | quietly "$@" append b.log
    "$@" materialize a.log | diff - <(printf 'tick,rid,x\n0,1,5\n1,1,6\n')
    local status=0
    "$@" bisect a.log b.log >verdict || status=$?
    if ((status != 1)) || ! grep -q 'first differ at tick 1' verdict; then
        echo "$* bisect exited with $status, and did not find tick 1" >&2
        exit 1
    fi
)

try_commands() {
    try_command "$work/$1/bin/logctl"
    PYTHONPATH=$work/$1 try_command "$python" -m logctl
}

echo "== from a wheel"
quietly "$python" -m build --wheel --no-isolation -Cbuild-dir="$root/build-python" -o dist "$root"
pip_install --target from-wheel dist/logctl-*.whl
try_commands from-wheel
run_pytest from-wheel "$root/bindings/python/tests" "${@:2}"

if (($# > 1)) || [[ ! -e $root/.git ]]; then
    echo "== from git: skipped, as there are pytest arguments or this is no git checkout"
    exit
fi
echo "== from git, at the last commit"
# A repository of our own, since git will not clone one that belongs to another user.
git -c safe.directory="$root" -C "$root" archive --prefix=repository/ HEAD | tar -x
git -C repository init -q
git -C repository add -A
git -C repository -c user.name=test -c user.email= commit -q -m Test
# Unoptimised, to save time: the wheel has tested the optimised code.
pip_install --target from-git -Csetup-args=-Doptimization=0 "git+file://$work/repository"
try_commands from-git
run_pytest from-git repository/bindings/python/tests/test_manual.py
