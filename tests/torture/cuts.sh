#!/bin/sh
# Cuts each text format at 200 random bytes, as a killed producer would, and resumes.
CUTS=${CUTS:-200} LOGCTL=$1/cli/logctl exec /usr/bin/python3 -B -m pytest -q -p no:cacheprovider \
    "$(dirname "$0")/../e2e/test_append_cut.py::test_a_producer_killed_at_any_byte"
