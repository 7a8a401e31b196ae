#!/usr/bin/env bash
# Remakes viewer.png and report.png from the two runs of files.md. Run ./dev test first: it builds
# logctl, and installs LAMMPS and Chromium.
set -euo pipefail
docs=$(realpath "$(dirname "$0")")
PATH=$docs/../build/cli:$PATH
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

screenshot() {
    /usr/bin/python3 -B "$docs/../tests/e2e/screenshot.py" "$@"
}

lmp -in "$docs/melt.in" -screen none -var name a -var nudge 0
lmp -in "$docs/melt.in" -screen none -var name b -var nudge 1e-14
logctl append a.log a.dump
logctl append b.log b.dump

screenshot "$docs/viewer.png" 1360 820 view '#tick=1560&rid=17&theme=dark' a.log b.log

logctl diff a.log b.log --html report.html >/dev/null || (($? == 1))
screenshot "$docs/report.png" 1060 495 page report.html
