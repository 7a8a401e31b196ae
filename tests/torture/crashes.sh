#!/bin/sh
# 1,400 ends at random moments, of which a quarter are by exit. CRASH_SEED picks others.
exec "$1/tests/torture/crashes" "$1/crashes.log" "${CRASH_SEED:-0}" "${CRASHES:-1400}"
