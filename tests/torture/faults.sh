#!/usr/bin/env bash
# Fails every allocation, write, sync and read of a short run in turn, and cuts the power.
set -euo pipefail
"$1/tests/torture/faults" 1 1
"$1/tests/torture/faults" 3 1
"$1/tests/torture/power-loss" 4 16
