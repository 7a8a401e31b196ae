#!/usr/bin/env bash
# Remakes viewer.png from the two runs of physics.md. Run ./dev test first: it builds
# logctl, and installs LAMMPS and Chromium.
set -euo pipefail
docs=$(realpath "$(dirname "$0")")
PATH=$docs/../build/cli:$PATH
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

lmp -in "$docs/melt.in" -screen none -var name a -var nudge 0
lmp -in "$docs/melt.in" -screen none -var name b -var nudge 1e-14
logctl append a.log a.dump
logctl append b.log b.dump

/usr/bin/python3 -B "$docs/../tests/e2e/screenshot.py" "$docs/viewer.png" 1360 820 \
    '#tick=1560&rid=17&theme=dark' a.log b.log
