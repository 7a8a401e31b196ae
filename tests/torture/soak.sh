#!/bin/sh
# A million ticks through a flight recorder of 10,000, beside two readers.
exec "$1/tests/torture/soak" "$1/soak.log" 1000000 10000
