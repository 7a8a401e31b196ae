#!/usr/bin/env bash
# Bit flips and truncations: damage.sh BUILD [TRIALS [FIRST]]
set -euo pipefail
build=$(realpath "$1")
# Durability is not the subject here, so memory is used where it can be: syncs cost nothing there.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$build/tests/torture/damage" "$build/cli/logctl" "${3:-0}" "${2:-10000}" 100
