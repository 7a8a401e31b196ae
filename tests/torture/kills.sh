#!/bin/sh
# 1,000 kills at random moments. KILL_SEED picks another thousand.
KILLS=${KILLS:-1000} exec "$1/tests/torture/kills"
