#!/usr/bin/env bash
# Remakes the golden files of format 2 with the programs in build/. Once a release has written that
# format, they are frozen like those of format 1, and this script must go.
set -euo pipefail
cd "$(dirname "$0")"
PATH=$PWD/../../../build/cli:$PWD/../../../build/tests:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for scene in example bodies crowd colony growth; do
    write-scene "$scene" >"$scene.stream"
done
# Any seed will do whose run has every type, string rids and events; test_golden.py checks that.
write-scenario 21 >types.stream
for stream in *.stream; do
    logctl append "$scratch/$stream.log" "$stream"
    logctl hash "$scratch/$stream.log" >"${stream%.stream}.hashes"
done

# Format 1 up to one of its keyframes, and then the same run in format 2.
cp ../pruned.log mixed.log
cp ../pruned.hashes mixed.hashes
logctl truncate mixed.log --after 200
logctl dump ../pruned.log --from 201 | logctl append mixed.log

# A flight recorder that keeps the hashes of its uneven ticks, and has a cosmetic key.
rm -f recorder.log
seq 0 599 |
    awk 'BEGIN { print "tick,id,x,tint" }
         { print $1 + 3 * int($1 / 50) ",1," $1 "," $1 % 7 }' |
    logctl append recorder.log --cosmetic tint --keep-ticks 20 --keep-hashes
logctl hash recorder.log >recorder.hashes

# The fuzzers start from the streams, but only a log has a record of kept hashes.
python3 - <<'END' >../../fuzz/seeds/segment/kept-hashes
import sys
log = open("recorder.log", "rb").read()
at = log.index(b"\x89LGC\x02\x00P")
sys.stdout.buffer.write(log[at:at + int.from_bytes(log[at + 16:at + 20], "little")])
END
