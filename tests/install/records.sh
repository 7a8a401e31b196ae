#!/usr/bin/env bash
# records.sh LOGCTL WRITE_SCENE OTHER...: the command OTHER is write-scene with another build of the
# library. With each set of kernels, what it writes verifies and has WRITE_SCENE's hashes.
set -euo pipefail
logctl=$1 write_scene=$2 other=("${@:3}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for scene in bodies crowd; do
    "$write_scene" "$scene" | "$logctl" append "$work/$scene.log" >/dev/null
    "$logctl" hash "$work/$scene.log" >"$work/expected"
    for kernels in best avx2 off; do
        log=$work/$scene-$kernels.log
        LOGCTL_SIMD=$kernels "${other[@]}" "$scene" >"$work/stream"
        "$logctl" append "$log" <"$work/stream" >/dev/null
        "$logctl" verify "$log" >/dev/null
        "$logctl" hash "$log" | diff "$work/expected" -
    done
done
